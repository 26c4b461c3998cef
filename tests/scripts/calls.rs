//! What goes into a script and what comes out.

use std::sync::{Arc, Mutex};

use serde_json::json;
use tool_core::{Context, Image, ToolOutput};

use crate::{assert_fails, giving, registry, run, script, with_meeting};

#[tokio::test]
async fn only_the_log_and_the_returned_value_come_back() {
    let (tools, _) = registry();
    let result = run(&tools, "return {sum: await tools.add({a: 1, b: '2'})}").await;
    assert_eq!((result.text(), result.data()), (r#"{"sum":3}"#, Some(json!({"sum": 3}))));

    let code = "console.log('a', 1, new Set([2]), new Map([['k', null]])); return 'end' // done";
    let result = run(&tools, code).await;
    assert_eq!((result.text(), result.data()), ("a 1 [2] {\"k\":null}\nend", None));

    let result = run(&tools, "await tools.add({a: 1, b: 2})").await;
    assert!(result.text().starts_with("The script made 1 call, and neither returned nor logged"));
    assert_eq!(run(&tools, "console.table([{a: 1}])").await.text(), r#"[{"a":1}]"#);
    assert_eq!(run(&tools, "return [0 / 0, -1 / 0]").await.text(), r#"["NaN","-Infinity"]"#);
}

#[tokio::test]
async fn code_in_a_fence_or_a_function_of_its_own_runs_once_and_keeps_its_value_and_lines() {
    for wrapper in [
        "```js\nBODY\n```",
        "```javascript\r\nasync () => { BODY }\r\n```\n",
        "async () => {\nBODY\n};",
        "async function run() {\nBODY\n}",
        "async function () {\nBODY\n}",
        "(async () => {\nBODY\n})();\n",
        "await (async function () {\nBODY\n})()",
        "async function main() {\nBODY\n}\n\n// Run it.\nmain();",
        "const main = async () => {\nBODY\n}; await main()",
        "async function main() {\nBODY\n}\nmain(); // Run it.",
        // These only look wrapped.
        "async function unused() { throw 1 }\n{ BODY }",
        "(async () => 1)();\nBODY",
    ] {
        let (tools, saved) = registry();
        let code = wrapper.replace("BODY", "await tools.save({note: 'a'}); return 7");
        assert_eq!(run(&tools, &code).await.text(), "7", "{code}");
        assert_eq!(saved.all(), ["a"], "{code}");
        let result = run(&tools, &wrapper.replace("BODY", "await tools.book()")).await;
        assert_fails(&result, "script_failed", &["line 2", "sold_out"]);
    }
}

#[tokio::test]
async fn a_final_call_that_logs_its_failure_keeps_its_value() {
    let code = "async function main() { return 7 }\nmain().catch(console.error);";
    assert_eq!(run(&registry().0, code).await.text(), "7");
}

#[tokio::test]
async fn a_final_call_in_a_loop_or_a_string_is_left_as_it_is() {
    let (tools, _) = registry();
    for (code, text) in [
        ("const step = () => console.log(1);\nfor (const _ of 'ab')\nstep()", "1\n1"),
        ("return `}\nmain()`", "}\nmain()"),
        ("return 'a; main() // b'", "a; main() // b"),
        ("return '```js\\n```'", "```js\n```"),
    ] {
        assert_eq!(run(&tools, code).await.text(), text);
    }
}

#[tokio::test]
async fn a_long_list_of_changes_keeps_its_ends_and_counts_the_rest() {
    let (tools, _) = registry();
    let code = "for (let i = 0; i < 200; i++) {
            await tools.save({note: `${i}`})
            if (i == 100) await tools.book().catch(() => {})
        }
        throw 1";
    let middle = r#"
- save({"note":"24"}): ok
- … 1 more of book: sold_out
- … 150 more of save: ok
- save({"note":"175"}): ok
"#;
    assert_fails(&run(&tools, code).await, "script_failed", &[r#""0"}"#, middle, r#""199"}"#]);
}

#[tokio::test]
async fn a_call_gives_its_data_or_else_its_whole_text() {
    let (mut tools, _) = registry();
    let rows = ToolOutput::new("2 rows").with_data(json!([1, 2]));
    tools.register_all([giving("rows", rows), giving("get-text", "é".repeat(200_000))]).unwrap();
    let code = "return [await tools.rows(), (await tools['get-text']()).length]";
    assert_eq!(run(&tools, code).await.text(), "[[1,2],200000]");
}

#[tokio::test]
async fn any_name_reaches_its_tool() {
    let (mut tools, _) = registry();
    let names = ["constructor", "__proto__", "toString", "then", "delete", "_2fa-code"];
    tools.register_all(names.map(|name| giving(name, name).with_defer_loading(true))).unwrap();
    let code = format!("return Promise.all({names:?}.map(name => tools[name]()))");
    assert_eq!(run(&tools, &code).await.data(), Some(json!(names)));
}

#[tokio::test]
async fn a_failure_throws_with_its_code() {
    let (tools, _) = registry();
    let code = "try { await tools.book() } catch (e) { return [e.code, e.message, e.data] }";
    assert_eq!(run(&tools, code).await.text(), r#"["sold_out","try another date",{"free":0}]"#);
    let result = run(&tools, "await tools.ad({a: 1, b: 2})").await;
    assert_fails(&result, "script_failed", &["unknown_tool", "did you mean `add`"]);
}

#[tokio::test]
async fn a_failed_script_reports_its_line_its_log_and_its_changes() {
    let (tools, _) = registry();
    let code = "await tools.save({note: 'a'})\r\nconsole.log(await tools.add({a: 1, b: 1}))\r\n\
        await tools.save({}).catch(() => {})\r\n  await tools.book()\r\nawait tools.save({note: 'b'})";
    assert_eq!(
        run(&tools, code).await.text(),
        "script_failed: the script stopped at line 4 (`await tools.book()`): `book` failed with sold_out: try another date
It logged:
2
These calls ran before the failure, and their changes are not undone:
- save({\"note\":\"a\"}): ok
- book({}): sold_out"
    );
    for (code, words) in [
        ("let a = 1\nlet b: number = 2", ["line 2", "without types"]),
        ("await add({a: 1, b: 2})", ["add is not defined", "each tool as `tools["]),
        ("const f = x =>\n  x.y.z\nf({})", ["line 2", "TypeError"]),
        ("if (true) {\n  return 1", ["line 2", "SyntaxError"]),
        ("throw {why: 1}", ["it threw {\"why\":1}", "No call that changes"]),
        ("throw null", ["it threw null", "No call that changes"]),
        ("\nthrow new InternalError('out of memory')", ["line 2", "InternalError: out of memory"]),
        ("\nreturn [tools.add({a: 1, b: 2})]", ["TypeError", "await it"]),
    ] {
        assert_fails(&run(&tools, code).await, "script_failed", &words);
    }
}

#[tokio::test]
async fn changing_calls_keep_their_order_and_others_run_side_by_side() {
    let (tools, saved) = registry();
    let (tools, _) = with_meeting(tools, 2);
    let code = "await Promise.all([
        tools.save({note: 'slow', wait_ms: 30}), tools.save({note: 'quick'}), tools.meet(), tools.meet()
    ])";
    let results =
        tools.execute_all(&[script(code), script("await tools.save({note: 'next'})")]).await;
    assert!(!results[0].is_error(), "{}", results[0].text());
    assert_eq!(saved.all(), ["slow", "quick", "next"]);
}

#[tokio::test]
async fn calls_without_an_await_still_run_and_their_failures_count() {
    let (tools, saved) = registry();
    let code = "['a', 'b'].forEach(async note => { await tools.save({note}) }); return 1";
    assert_eq!(run(&tools, code).await.text(), "1");
    assert_eq!(saved.all(), ["a", "b"]);
    assert_fails(
        &run(&tools, "\ntools.book(); return 1").await,
        "script_failed",
        &["line 2", "sold_out"],
    );
}

#[tokio::test]
async fn hooks_see_each_inner_call() {
    let (mut tools, _) = registry();
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = Arc::clone(&seen);
    tools.register_all([giving("secret", "hunter2"), giving("hidden", "")]).unwrap();
    tools.add_visibility_hook(|tool, cx| tool.name() != "hidden" || cx.value::<u8>().is_some());
    tools.add_result_hook(move |result, _| {
        record.lock().unwrap().push(format!("{} {}", result.id(), result.name()));
        result.rewrite(|text| text.replace("hunter2", "***"));
    });
    let code =
        "return [[...await tools.secret()].join(' '), await tools.hidden().catch(e => e.code)]";
    assert_eq!(run(&tools, code).await.text(), r#"["* * *","unknown_tool"]"#);
    assert_eq!(*seen.lock().unwrap(), ["s#1 secret", "s#2 hidden", "s run_script"]);
    let result = tools.execute_with(&script(code), &Context::new().with_value(1_u8)).await;
    assert_eq!(result.text(), r#"["* * *",""]"#);
}

#[tokio::test]
async fn large_integers_keep_their_digits() {
    let (tools, _) = registry();
    let code = "const id = await tools.add({a: 9007199254740992n, b: 1})
        return [typeof id, await tools.add({a: id, b: 2}), 1.5e300]";
    assert_eq!(run(&tools, code).await.text(), r#"["bigint",9007199254740995,1.5e+300]"#);
    let result = run(&tools, "await tools.add({a: 9007199254740993, b: 0})").await;
    assert_fails(&result, "script_failed", &["`a` is past 2^53", "BigInt"]);
    let result = run(&tools, "await tools.save({note: 'x', wait_ms: 0 / 0})").await;
    assert_fails(&result, "script_failed", &["`wait_ms` is NaN"]);
}

#[tokio::test]
async fn half_a_character_is_replaced() {
    let (tools, _) = registry();
    let result =
        run(&tools, "const half = 'a😀'.slice(0, 2); console.log(half); return half").await;
    assert_eq!(result.text(), "a\u{fffd}\na\u{fffd}");
}

#[tokio::test]
async fn an_image_comes_back_only_if_its_token_does() {
    let (mut tools, _) = registry();
    let [first, second] = [[1], [2]].map(|bytes| Image::new("image/png", bytes));
    let chart = ToolOutput::new("").with_data(json!({"n": 1})).with_image(second.clone());
    tools.register_all([giving("photo", first), giving("chart", chart)]).unwrap();
    let result = run(&tools, "await tools.photo(); return await tools.chart()").await;
    assert_eq!(result.data(), Some(json!({"n": 1, "$media": "[media 2]"})));
    assert_eq!(result.images(), [second]);
}

#[tokio::test]
async fn a_failure_tells_no_secret() {
    /// Signs in.
    #[tool_core::tool(alias = "log_in")]
    async fn sign_in(user: &str, #[arg(secret)] token: &str) -> usize {
        user.len() + token.len()
    }

    let (mut tools, _) = registry();
    tools.register_tool(SignIn).unwrap();
    let signed_in = "const token = 'zq7xkv9w'; await tools.log_in({user: 'ada', token}); console.log(token); throw token";
    let result = run(&tools, signed_in).await;
    assert_fails(&result, "script_failed", &[r#"{"user":"ada","token":"[redacted]"}"#]);
    let broken = run(&tools, "await tools.sign_in({user: 'ada', token: 'zq7xkv9w'}").await;
    assert_fails(&broken, "script_failed", &["line 1"]);
    assert!(![result, broken].iter().any(|result| result.text().contains("zq7x")));
}
