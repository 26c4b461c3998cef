//! Getting to one place in a long page: `find`, fragments and the outline.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::server::{Server, ok, redirect};
use crate::{Fetcher, allowing, assert_says};

const SECTIONS: usize = 120;

/// A reference page, with a sidebar and a table of contents before its text.
fn manual(main: &str) -> String {
    let (mut sidebar, mut contents, mut body) = (String::new(), String::new(), String::new());
    for n in 0..SECTIONS {
        write!(sidebar, "<li><a href=/other{n}>Other {n}</a>").unwrap();
        write!(contents, "<li><a href=#call{n}>io.call{n}()</a>").unwrap();
        if n % 40 == 0 {
            write!(body, "<h2>Part {}</h2>", n / 40).unwrap();
        }
        write!(
            body,
            "<h3><code>io.call{n}(path)</code><a id=call{n} href=#call{n}>#</a></h3>\
             <p>Déjà vu: like <a href=#call7>io.call7()</a>.{}<p id=limit{n}>Its default limit is {}.\
             <pre># not a heading</pre>",
            "<p>It reads the file at the path, and returns what it holds.".repeat(25),
            n * 1000 + 1
        )
        .unwrap();
    }
    format!(
        "<title>Manual</title><ul>{sidebar}</ul><{main}><h1>The io module</h1>\
         <p>This module has all the functions that a program needs to read and to write its files.\
         <ul>{contents}</ul>{body}<h2>Settings</h2><dl><dt id='größe'>page_size<dd>Four kilobytes.</dl>\
         <p>Those are the last words.</{main}><p>Footer"
    )
}

struct Site {
    server: Server,
    fetcher: Fetcher,
}

impl Site {
    fn new(content_type: &str, body: &str) -> Self {
        let server = Server::of([("/", ok(content_type, body)), ("/old", redirect("/#call9"))]);
        Self { fetcher: Fetcher::new(allowing(&server)), server }
    }

    fn manual() -> Self {
        Self::new("text/html", &manual("main"))
    }

    async fn get(&self, path: &str, mut arguments: Value) -> String {
        arguments["url"] = self.server.url(path).into();
        let result = self.fetcher.call(arguments).await;
        assert_says(&result, None, &[]);
        result.text().to_owned()
    }

    async fn open(&self, path: &str) -> String {
        self.get(path, json!({})).await
    }

    async fn find(&self, query: &str) -> String {
        self.get("/", json!({"find": query})).await
    }

    async fn at(&self, offset: &str) -> String {
        self.get("/", json!({"offset": offset.parse::<usize>().unwrap()})).await
    }
}

#[track_caller]
fn assert_starts(text: &str, start: &str) {
    assert!(text.starts_with(start), "{text:.600}");
}

#[tokio::test]
async fn find_gives_a_fact_with_its_headings_and_offset_in_under_5_kb() {
    let site = Site::manual();
    for query in ["io.call7 default limit", "What is the limit of `CALL7`?", "7001"] {
        let found = site.find(query).await;
        let (place, passage) = found.split_once("]\n").unwrap();
        let (offset, titles) = place.strip_prefix("[Offset ").unwrap().split_once(": ").unwrap();
        assert_eq!(titles, "The io module > Part 0 > io.call7(path)", "{query}");
        assert!(found.contains("Its default limit is 7001.") && found.len() < 5000, "{found}");
        assert_starts(&site.at(offset).await, &passage[..40]);
    }
    let common = site.find("reads the file").await;
    assert!(common.len() < 5000 && common.contains("more matched"), "{common}");
}

#[tokio::test]
async fn a_term_of_a_definition_list_heads_its_definition_alone() {
    let site = Site::manual();
    assert!(site.find("kilobytes").await.contains("> Settings > page_size]\npage_size"));
    assert!(site.find("last words").await.contains("> Settings]\nThose are"));
}

#[tokio::test]
async fn find_says_what_it_did_not_find() {
    let site = Site::manual();
    let nothing = site.find("zebra").await;
    assert_starts(&nothing, "[Nothing matches `zebra`");
    assert!(nothing.contains("## Part 2"));
    assert!(site.find("zebra kilobytes").await.contains("[Not found: zebra.]"));
    let later = site.get("/", json!({"find": "program", "offset": 100_000})).await;
    assert_starts(&later, "[Nothing after that offset");
}

#[tokio::test]
async fn find_works_in_any_text() {
    let json = format!("[{0}{{\"needle\":42}},{0}0]", "{\"hay\":1},".repeat(5000));
    let found = Site::new("application/json", &json).find("needle").await;
    assert!(found.contains("\"needle\":42") && found.len() < 5000);

    let site =
        Site::new("text/plain", &format!("{}默认端口是八十。a ** b", "这是一句话。".repeat(9000)));
    for query in ["默认端口", "**"] {
        assert!(site.find(query).await.contains("是八十"), "{query}");
    }
}

#[tokio::test]
async fn a_fragment_starts_at_its_place_and_a_long_page_ends_with_that_section() {
    let site = Site::manual();
    let section = site.open("/#call90").await;
    assert_starts(&section, "### `io.call90(path)`\n\nDéjà vu: like [io.call7()](#call7).");
    assert!(section.contains("90001") && !section.contains("call91"), "{section}");
    let next = section.rsplit_once("offset=").unwrap().1.trim_end_matches(".]");
    assert_starts(
        &site.get("/#call90", json!({"offset": next.parse::<usize>().unwrap()})).await,
        "### `io.call91",
    );

    for (path, start) in [
        ("/#limit3", "Its default limit is 3001."),
        ("/#größe", "page_size"),
        ("/#part-1", "## Part 1"),
        ("/old", "### `io.call9(path)`"),
    ] {
        assert_starts(&site.open(path).await, start);
    }
    assert_starts(&site.get("/#gr%C3%B6%C3%9Fe", json!({"raw": true})).await, "<dt id='größe'>");
    let missing = site.open("/#gone").await;
    assert!(missing.starts_with("Manual") && missing.contains("[The page has no `#gone`"));
}

#[tokio::test]
async fn a_short_page_and_markdown_take_fragments_too() {
    let site = Site::new("text/html", "<p>one<a name=b></a><p>two");
    assert_eq!(site.open("/#b").await, "two\n\n[Characters 5 to 8 of 8: the end.]");
    let site = Site::new("text/markdown", "# A\n```\n# Use it!\n```\n## Use it!\nSo.");
    assert_starts(&site.open("/#use-it").await, "## Use it!\nSo.");
}

#[tokio::test]
async fn a_long_page_begins_with_its_main_content_and_an_outline_and_loses_nothing() {
    for main in ["main", "div"] {
        let site = Site::new("text/html", &manual(main));
        let mut page = site.open("/").await;
        assert_starts(&page, "Manual\n\n# The io module\n\nThis module has");
        assert!(page[..200].contains("## Part 0"));

        let outline = page.split_once("\n\n[Outline").unwrap().1.split_once(']').unwrap().0;
        assert!(outline.lines().count() > 5 && !outline.contains("not a heading"));
        for entry in outline.lines().skip(1) {
            let (offset, heading) = entry.split_once(' ').unwrap();
            assert_starts(&site.at(offset).await, heading);
        }

        let mut whole = String::new();
        while let Some((text, next)) = page.rsplit_once("offset=") {
            whole +=
                text.split_once("\n\n[Outline").or(text.split_once("\n\n[Characters")).unwrap().0;
            page = site.at(next.trim_end_matches(".]")).await;
        }
        whole += &page;
        for n in 0..SECTIONS {
            let parts = [
                format!("[Other {n}]"),
                format!("- [io.call{n}()]"),
                format!(" {}.", n * 1000 + 1),
            ];
            assert!(parts.iter().all(|part| whole.matches(part).count() == 1), "{n}");
        }
        assert!(whole.contains("Footer\n\n# Navigation, moved here"));
    }
}

#[tokio::test]
async fn an_outline_of_thousands_of_headings_stays_small() {
    let page = Site::new("text/markdown", &"# A heading\ntext\n".repeat(9000)).open("/").await;
    assert!(page.len() < 33_300 && page.contains(" of 9000), each after its offset."));
}

#[tokio::test]
async fn find_takes_a_query_as_a_model_words_it() {
    let site = Site::new(
        "text/html",
        "<h1>Advice</h1><p>How do I know? I do what a manual says, which costs $5 or $6.\
         <h1>Removal</h1><p>Deletes one directory, and will retry.\
         <h1>Status</h1><p>See $? for it.<h1>Arguments</h1><p>All are in $* here.\
         <h1>端口</h1><p>服务器的默认端口是八十。<h1>時間</h1><p>デフォルトのタイムアウトは30秒です。",
    );
    for (query, title) in [
        ("How do I delete a directory?", "Removal"),
        ("retries", "Removal"),
        ("deleting directories", "Removal"),
        ("how do I", "Advice"),
        ("$?", "Status"),
        ("`$*`", "Arguments"),
        ("默认端口是什么？", "端口"),
        ("タイムアウトのデフォルト値", "時間"),
    ] {
        let found = site.find(query).await;
        assert!(
            found.lines().next().unwrap().ends_with(&format!(": {title}]")),
            "{query}: {found}"
        );
        assert!(!found.contains("Not found"), "{query}: {found}");
    }
    assert_starts(&site.find("Wie lösche ich").await, "[Nothing matches");
}

#[tokio::test]
async fn a_title_keeps_the_marks_that_the_page_shows() {
    let page =
        "<h2>char **argv</h2><dl><dt>copy(<em>a</em>, <em>*</em>, <em>**b</em>)<dd>Fast.</dl>";
    let found = Site::new("text/html", page).find("fast").await;
    assert!(found.contains(": char **argv > copy(a, *, **b)]"), "{found}");
}

#[tokio::test]
async fn a_fragment_reaches_images_and_underlined_and_repeated_headings() {
    let site = Site::new("text/html", "<p>one<figure id=f><img src=a alt=Plot></figure><p>two");
    for path in ["/#f", "/#f:~:text=two"] {
        assert_starts(&site.open(path).await, "![Plot](");
    }
    let readme = "---\ntitle: x\n---\n\nTool\n====\n\nUse\r\n---\r\nfirst\n\n## Use\nsecond";
    let site = Site::new("text/markdown", readme);
    assert_starts(&site.open("/#use-1").await, "## Use\nsecond");
    assert_starts(&site.find("first").await, "[Offset 29: Tool > Use]");
}

#[tokio::test]
async fn a_menu_inside_the_main_content_moves_but_a_list_of_links_in_its_text_stays() {
    let list = |name: &str| format!("<ul>{}</ul>", format!("<li><a href=/x>{name}</a>").repeat(30));
    let prose = format!("<p>{}", "Some words of the article. ".repeat(9));
    let (menu, sources, rest) = (list("Language"), list("Source"), prose.repeat(200));
    let html = format!("<main><h1>Tea</h1>{menu}{prose}{sources}{rest}</main>");
    let site = Site::new("text/html", &html);
    let page = site.open("/").await;
    assert_starts(&page, "# Tea\n\nSome words");
    assert_eq!((page.matches("[Source]").count(), page.matches("[Language]").count()), (30, 0));
    assert_eq!(site.at("32768").await.matches("[Language]").count(), 30);
}

#[tokio::test]
async fn main_content_that_starts_with_code_keeps_its_fence_and_its_headings() {
    let menu = "<p><a href=/x>Elsewhere</a>".repeat(15);
    let code = format!("<pre>short\n\n{}</pre>", "a long line of words ".repeat(9));
    for main in ["main", "div"] {
        let html = format!("{menu}<{main}>{code}<h2>After</h2>needle{}", "<p>text".repeat(6000));
        let site = Site::new("text/html", &html);
        assert_starts(&site.open("/").await, "```\nshort\n");
        assert!(site.find("needle").await.contains(": After]"));
    }
}
