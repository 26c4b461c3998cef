//! HTML as Markdown, from ordinary pages and from monstrous ones.

use std::time::Duration;

use serde_json::json;

use crate::alone::{is_alone, peak_memory};
use crate::server::{Server, ok, redirect};
use crate::{Fetcher, allowing, assert_says, fetch, fetch_body};

async fn markdown(html: &str) -> String {
    fetch_body("text/html", html).await.text().to_owned()
}

#[tokio::test]
async fn a_page_becomes_markdown_without_its_code() {
    let html =
        "<!doctype html><style>p{}</style><script>alert('<p>')</script><h1>Tea &amp; cake</h1>
        <p>Very <b>hot</b>.<!-- unseen --><ul><li>one<li>two</ul><svg><text>icon</text></svg>
        <pre><code class=language-rust>if a &lt; b {\n    go()\n}</code></pre>";
    let expected =
        "# Tea & cake\n\nVery **hot**.\n\n- one\n- two\n\n```rust\nif a < b {\n    go()\n}\n```";
    assert_eq!(markdown(html).await, expected);
    assert_eq!(markdown(r"a_b, $5 <code>\&_$</code>").await, r"a_b, $5 `\&_$`");
    assert_eq!(markdown("<a href='?a_b=1&c=$'>x</a>").await.split('?').nth(1), Some("a_b=1&c=$)"));
    assert!(markdown("<script>start()</script>").await.contains("JavaScript"));
}

#[tokio::test]
async fn raw_keeps_the_html() {
    let server = Server::of([("/", ok("text/html", "<p>a<script>b</script>"))]);
    let result =
        Fetcher::new(allowing(&server)).call(json!({"url": server.url("/"), "raw": true})).await;
    assert_eq!(result.text(), "<p>a<script>b</script>");
}

#[tokio::test]
async fn links_are_absolute_from_where_the_page_was_found() {
    let links = "<a href=next>n</a> <a href='/a b'>t</a> <img alt=i src=../i.png> \
                 <a href='javascript:go()'>js</a><img src='data:image/png;base64,AAAA'>";
    let server = Server::of([
        ("/old", redirect("/docs/page")),
        ("/docs/page", ok("text/html", links)),
        ("/based", ok("text/html", "<base href=/v2/><base href=/v3/><a href=next>n</a>")),
    ]);
    let at = server.url("");
    assert_eq!(
        fetch(&server, "/old").await.text(),
        format!(
            "[n]({at}/docs/next) [t]({at}/a%20b) ![i]({at}/i.png) js\n\n[Redirected to {at}/docs/page]"
        )
    );
    assert_eq!(fetch(&server, "/based").await.text(), format!("[n]({at}/v2/next)"));
}

#[tokio::test]
async fn tables_keep_every_cell() {
    let table = "<table><caption>Sizes</caption><tr><th><th>cm<tr><th>cup<td>8|9<td>extra</table>";
    let expected = "Sizes\n\n|  | cm |  |\n| --- | --- | --- |\n| cup | 8\\|9 | extra |";
    assert_eq!(markdown(table).await, expected);
    assert_eq!(markdown("<table><tr><td><h1>A</h1><p>b<td>c</table>").await, "# A\n\nb\n\nc");
}

#[tokio::test]
async fn any_depth_of_nesting_keeps_the_text() {
    for tags in ["<div>", "<span>", "<b>", "<ol><li>", "<blockquote>", "<table><tr><td>", "<pre>"] {
        let html = format!("{}<script>code</script>needle", tags.repeat(20_000));
        let result = fetch_body("text/html", html).await;
        assert_says(&result, None, &["needle", "nested too deeply"]);
        assert!(!result.text().contains("code"), "{tags}");
    }
}

#[tokio::test]
async fn misnested_tags_cannot_overflow_the_stack() {
    let misnested = "<form><ol></form>";
    assert_says(
        &fetch_body("text/html", misnested.repeat(125) + "needle").await,
        None,
        &["needle"],
    );
    assert_says(
        &fetch_body("text/html", misnested.repeat(9000)).await,
        Some("too_large"),
        &["raw"],
    );
    let result = fetch_body("text/html", format!("needle<svg>{}", "<style>".repeat(9000))).await;
    assert_says(&result, None, &["needle"]);
}

#[tokio::test]
async fn a_long_ordinary_page_is_converted() {
    let server = Server::of([("/", ok("text/html", "<p><i>a</i> <b>b</b></p>".repeat(100_000)))]);
    let patient = Fetcher::new(allowing(&server).fetch_timeout(Duration::from_secs(100)));
    assert_says(&patient.get(&server.url("/")).await, None, &["*a* **b**", "of 1099998"]);
}

#[tokio::test]
async fn a_small_page_cannot_multiply_in_memory() {
    if !is_alone(&[]) {
        return;
    }
    let unclosed: String =
        (0..90).flat_map(|n| ["<b class=".to_owned(), format!("{n}>")]).collect();
    for html in [
        format!("<p>{unclosed}{}", "<p>x".repeat(100_000)),
        format!("{}<pre>{}", "<blockquote>".repeat(190), "x\n".repeat(50_000)),
        format!("<p><a href=/{}>{}", "x".repeat(2000), "<p>x".repeat(50_000)),
    ] {
        let server = Server::of([("/", ok("text/html", html))]);
        let patient = Fetcher::new(allowing(&server).fetch_timeout(Duration::from_secs(100)));
        assert_says(&patient.get(&server.url("/")).await, Some("too_large"), &["`raw: true`"]);
    }
    let wide = format!("<table><tr><th>{}{}", "x".repeat(100_000), "<tr><td>y".repeat(10_000));
    assert_says(&fetch_body("text/html", wide).await, None, &["of 160012"]);
    assert!(peak_memory() < 400, "{} MiB", peak_memory());
}

#[test]
fn a_slow_conversion_stops_at_the_deadline() {
    // The parser compares each attribute with all before it, which here would take hours.
    let attributes: String =
        (0..1_000_000).flat_map(|n| [" a".to_owned(), n.to_string()]).collect();
    let server = Server::of([("/", ok("text/html", format!("<p{attributes}>")))]);
    let fetcher = Fetcher::new(allowing(&server).fetch_timeout(Duration::from_secs(1)));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    assert_says(&runtime.block_on(fetcher.get(&server.url("/"))), Some("timeout"), &[]);
    // This waits for blocking work.
    drop(runtime);
}
