//! How a search ranks tools.

use serde_json::{Value, json};
use tool_core::{Context, DynTool, Registry};

use crate::registry_of;

fn with_schema(name: &str, description: &str, schema: Value) -> DynTool {
    DynTool::from_fn(name, description, schema, |_, _| async { Ok("ok".into()) })
}

fn described(name: &str, description: &str) -> DynTool {
    with_schema(name, description, json!({"type": "object"}))
}

fn found<'a>(tools: &'a Registry, query: &str) -> Vec<&'a str> {
    tools.search(query, 5).into_iter().map(DynTool::name).collect()
}

#[test]
fn each_part_of_a_definition_is_searched() {
    let nested = json!({"type": "object", "properties": {"stops": {"type": "array", "items": {
        "type": "object",
        "properties": {"postcode": {"description": "Where the courier halts.", "enum": ["zebra"]}},
    }}}});
    let tools = registry_of([
        described("getHTMLPage", "One."),
        described("b", "Refunds an order."),
        described("c", "Two.").with_title("Weather"),
        described("d", "Three.").with_tag("billing"),
        with_schema("e", "Four.", nested),
    ]);
    for (query, name) in [
        ("html", "getHTMLPage"),
        ("PAGE", "getHTMLPage"),
        ("gethtmlpage", "getHTMLPage"),
        ("refunding orders", "b"),
        ("weather", "c"),
        ("billing", "d"),
        ("postcode", "e"),
        ("courier", "e"),
        ("zebra", "e"),
    ] {
        assert_eq!(found(&tools, query), [name], "{query}");
    }
}

#[test]
fn a_name_outweighs_a_description_and_an_exact_name_comes_first() {
    let tools = registry_of([
        described("list_all", "Lists each invoice."),
        described("invoice_invoice", "Invoice, invoice."),
        described("invoice", "Does a number of quite different things, at some length."),
    ]);
    assert_eq!(found(&tools, "invoices"), ["invoice_invoice", "invoice", "list_all"]);
    assert_eq!(found(&tools, " invoice "), ["invoice", "invoice_invoice", "list_all"]);
}

#[test]
fn every_tool_that_a_query_names_comes_first() {
    let rivals = (0..9)
        .map(|n| described(&format!("get_issue_list_pull_{n}"), "Get issue, list pull, ping."));
    let named =
        ["git__get_issue", "list_pull", "ping"].map(|name| described(name, "Does a thing."));
    let tools = registry_of(rivals.chain(named));
    for query in ["git__get_issue list_pull ping", "get_issue, list_pull, `ping`"] {
        let mut first = found(&tools, query)[..3].to_vec();
        first.sort_unstable();
        assert_eq!(first, ["git__get_issue", "list_pull", "ping"], "{query}");
    }
    assert_eq!(found(&tools, "get the issue with list_pull")[0], "list_pull");
    assert_ne!(found(&tools, "get an issue and ping")[0], "ping");
}

#[test]
fn other_languages_match_across_inflections_accents_and_missing_spaces() {
    let cases = [
        ("Liefert die Wettervorhersage einer Straße.", ["Vorhersage", "STRASSE"]),
        ("Crée un événement.", ["evenements", "e\u{301}ve\u{301}nement"]),
        ("Отправляет письмо получателю.", ["отправить", "ПИСЬМА"]),
        ("查询火车票的余票信息", ["火车", "我想买火车票"]),
        ("ファイルを削除します", ["削除", "ﾌｧｲﾙ"]),
        ("주식의 가격을 알려줍니다", ["주식", "가격"]),
        ("แปลภาษาอังกฤษ", ["ภาษา", "อังกฤษ"]),
        ("يُرسِل الفاتورة", ["فاتورة", "يرسل"]),
        ("मौसम की जानकारी देता है", ["मौसम", "जानकारियाँ"]),
    ];
    let name = |position| format!("t{position}");
    let numbered = cases.iter().enumerate();
    let tools = registry_of(numbered.clone().map(|(n, (text, _))| described(&name(n), text)));
    for (position, (_, queries)) in numbered {
        for query in queries {
            assert_eq!(found(&tools, query).first(), Some(&&*name(position)), "{query}");
        }
    }
}

#[test]
fn ties_keep_their_order_within_the_limit_and_nothing_matches_nothing() {
    let tools = registry_of((0..9).map(|n| described(&format!("t{n}"), "Pays.")));
    assert_eq!(found(&tools, "pays"), ["t0", "t1", "t2", "t3", "t4"]);
    assert_eq!((tools.search("pays", 0).len(), tools.search("pays", usize::MAX).len()), (0, 9));
    for query in ["", " ?! ", "\u{301}", "\0", "giraffe"] {
        assert!(found(&tools, query).is_empty(), "{query}");
    }
    assert!(found(&Registry::new(), "pays").is_empty());
}

#[test]
fn a_search_follows_changes_and_leaves_clones_alone() {
    let mut tools = registry_of([described("a", "Pays.")]);
    assert_eq!(found(&tools, "pays"), ["a"]);
    let before = tools.clone();
    tools.register_tool(described("b", "Pays.")).unwrap();
    assert_eq!(found(&tools, "pays"), ["a", "b"]);
    tools.retain(|tool| tool.name() == "b");
    assert_eq!((found(&tools, "pays"), found(&before, "pays")), (vec!["b"], vec!["a"]));
}

#[test]
fn a_scorer_adds_to_the_words_and_a_broken_one_is_left_out() {
    let mut tools = registry_of([
        described("a", "Sells a car."),
        described("b", "Sells a cake."),
        described("c", "Repairs an automobile."),
        described("d", "Sings."),
    ]);
    tools.add_scorer(|_, _| panic!("no model")).add_scorer(|_, _| vec![1.0]);
    tools.add_scorer(|_, tools| vec![f32::NAN; tools.len()]);
    assert_eq!(found(&tools, "car"), ["a"]);
    tools.add_scorer(|_, tools| {
        tools.iter().map(|tool| if ["a", "c"].contains(&tool.name()) { 0.8 } else { 0.0 }).collect()
    });
    assert_eq!(found(&tools, "car"), ["a", "c"]);
}

#[test]
fn hidden_tools_take_no_place_and_reach_no_scorer() {
    struct Admin;
    let mut tools = registry_of([described("secret", "Pays."), described("open", "Pays.")]);
    tools.add_visibility_hook(|tool, cx| tool.name() == "open" || cx.value::<Admin>().is_some());
    let admin = Context::new().with_value(Admin);
    assert_eq!(tools.search_for("pays", 1, &admin)[0].name(), "secret");
    assert_eq!(tools.search("pays", 1)[0].name(), "open");
    assert!(found(&tools, "secret").is_empty());
    // With one score, this counts only if it is shown one tool.
    tools.add_scorer(|_, _| vec![1.0]);
    assert_eq!(found(&tools, "secret"), ["open"]);
}
