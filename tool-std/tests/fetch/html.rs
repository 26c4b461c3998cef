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
}

#[tokio::test]
async fn text_keeps_its_characters_and_its_meaning() {
    for (html, expected) in [
        (r"Vec&lt;T> a[0] 2 * 3 C:\dir", r"Vec<T> a[0] 2 * 3 C:\dir"),
        ("f(<i>a</i>=1)", "f(*a*=1)"),
        ("<p id=a>\u{FDD0} \u{FDD9}0\u{FDD9} \u{FDDA}_", "\u{FDD0} \u{FDD9}0\u{FDD9} \u{FDDA}_"),
        ("<pre>&#xFDD0;</pre>", "```\n\u{FDD0}\n```"),
        ("<pre class=language-\u{FDD0}>a</pre>", "```\u{FDD0}\na\n```"),
        ("10<sup>3</sup> m<sup></sup>", "10^3 m"),
        ("<del>$9 </del>$5", "~~$9~~ $5"),
        ("<title>T</title><body><noscript><p>A post</p></noscript>", "T\n\nA post"),
    ] {
        assert_eq!(markdown(html).await, expected);
    }
}

#[tokio::test]
async fn code_is_fenced_and_exact_however_it_is_highlighted() {
    for html in [
        "<pre><span>if</span> a:\n  <b>b</b></pre>",
        "<pre><code><div>if a:</div><div>  b</div></code></pre>",
        "<pre><code><div>if a:</div>\n<div>  b</div>\n</code></pre>",
        "<pre><button>Copy</button><code><span>if a:<br></span>  b<br></code></pre>",
        "<pre><code>if <a href=/a>a</a>:\n  b\n</code></pre>",
    ] {
        assert_eq!(markdown(html).await, "```\nif a:\n  b\n```", "{html}");
    }
    assert_eq!(markdown("<pre class=language-md>```</pre>").await, "````md\n```\n````");
    let listing = markdown("<pre><a href=http://a.test/f>f</a>  1K</pre>").await;
    assert_eq!(listing, "[f](http://a.test/f)  1K");
}

#[tokio::test]
async fn a_link_is_one_line_and_has_words() {
    for (html, expected) in [
        ("<a href=/c><h3>Card</h3><p>text</p></a>", "[Card text](http://a.test/c)"),
        ("see<a href=/c> this </a>now", "see [this](http://a.test/c) now"),
        ("<h2>Use<a href=#use>¶</a><a href=#use>#</a></h2>", "## Use"),
        ("a<a href=/run><svg></svg></a><a href=/up><div></div></a>", "a"),
        ("a<a href=/gap> </a>b", "a b"),
        ("<a href=#and>&&</a> <a name=n>b</a>", "[&&](http://a.test/#and) b"),
        ("a <code><a href=/t>T</a></code>", "a `[T](http://a.test/t)`"),
    ] {
        assert_eq!(markdown(&format!("<base href=http://a.test>{html}")).await, expected);
    }
}

#[tokio::test]
async fn a_page_without_content_says_where_to_look() {
    let app = markdown("<title>App</title><div id=root></div><script>start()</script>").await;
    assert!(app.starts_with("App") && app.contains("JavaScript"), "{app}");
    let moved = "<meta http-equiv=Refresh content=\"0; URL='http://a.test/new?a=b'\">";
    assert_eq!(markdown(moved).await, "[The page forwards a browser to http://a.test/new?a=b]");
    assert_eq!(markdown("<meta http-equiv=refresh content=60>news").await, "news");
}

#[tokio::test]
async fn xhtml_may_close_a_script_in_its_start_tag() {
    let page = "<html><head><title/><script src='a.js'/></head><body><p>text</p></body></html>";
    assert_eq!(fetch_body("application/xhtml+xml", page).await.text(), "text");
}

#[tokio::test]
async fn xhtml_may_close_any_tag_at_once_and_hold_cdata() {
    let page = "<p><b/>one<br/>two<svg><path/></svg><textarea/></p><pre><![CDATA[a < b]]></pre>";
    let expected = markdown("<p>one<br>two<pre>a &lt; b</pre>").await;
    assert_eq!(fetch_body("application/xhtml+xml", page).await.text(), expected);
}

#[tokio::test]
async fn cells_beside_a_span_stay_under_their_header() {
    let table = "<table><tr><th colspan=2>A<th>B<tr><td rowspan=2>1<td>2<td>3<tr><td>4<td>5\
                 <tr><td>6<td colspan=99999999999 rowspan=-1>7</table>";
    let expected = "| A |  | B |\n| --- | --- | --- |\n| 1 | 2 | 3 |\n|  | 4 | 5 |\n| 6 | 7 |";
    assert_eq!(markdown(table).await, expected);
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
    for tags in
        ["<div>", "<span>", "<b>", "<sup>", "<ol><li>", "<blockquote>", "<table><tr><td>", "<pre>"]
    {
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

#[tokio::test]
async fn a_flood_of_attributes_is_refused_and_one_long_attribute_is_not() {
    // The parser compares each attribute with all before it, which here would take hours.
    let attributes: String =
        (0..1_000_000).flat_map(|n| [" a".to_owned(), n.to_string()]).collect();
    let flood = fetch_body("text/html", format!("<p{attributes}>")).await;
    assert_says(&flood, Some("too_large"), &["`raw: true`"]);
    assert_eq!(markdown(&format!("<p title='{}'>a", &attributes[..200_000])).await, "a");
}

#[tokio::test]
async fn a_table_without_a_header_is_a_table_unless_it_lays_out_the_page() {
    let rows = "<tr><td>a<td><p>one<p>two<tr><td>b<td>c</table>";
    assert_eq!(
        markdown(&format!("<table>{rows}")).await,
        "| a | one<br>two |\n| --- | --- |\n| b | c |"
    );
    assert_eq!(
        markdown(&format!("<table role=presentation>{rows}")).await,
        "a\n\none\n\ntwo\n\nb\n\nc"
    );
    assert_eq!(markdown("<table><tr><td><p>one<p>two</table>").await, "one\n\ntwo");
    assert_eq!(
        markdown("<table><tr><td>1<td><pre>a\nb</pre></table>").await,
        "1\n\n```\na\nb\n```"
    );
    let article = format!("<table><tr><td>menu<td>{}</table>", "<p>A sentence.".repeat(200));
    assert!(markdown(&article).await.starts_with("menu\n\nA sentence.\n\n"));
}

#[tokio::test]
async fn ids_leave_no_trace_in_the_text() {
    let html = "<h2 ID>Use<a ID href=#use>#</a></h2><ol ID><li ID>1. x <b ID>a</b><code ID>b</code></ol>\
                <pre ID><span ID>x</span>\n<span ID>y</span></pre><table ID><tr><th ID><th ID>c</table>\
                <dl><dt ID>term<dd ID><a ID href=http://a.test/>link</a></dl><p ID># d<i ID></i>";
    let with_ids: String = html
        .split("ID")
        .enumerate()
        .flat_map(|(n, part)| [part.to_owned(), format!("id={n}")])
        .collect();
    let with_ids = &with_ids[..with_ids.rfind("id=").unwrap()];
    assert_eq!(markdown(with_ids).await, markdown(&html.replace("ID", "")).await);
}
