//! Scripts that do not stop by themselves, or reach for what they do not have.

use std::time::Duration;

use serde_json::json;
use tool_core::{Context, DynTool, ToolError};

use crate::{assert_fails, giving, registry, registry_with, run, script};

const SHORT: Duration = Duration::from_millis(100);

const ENDLESS_LOOPS: [&str; 11] = [
    "while (true) {}",
    "while (true) try { while (true) {} } catch {} finally { continue }",
    "while (true) await 0",
    "const again = () => Promise.resolve().then(again); again(); return 1",
    "while (true) new Promise(() => { while (true) {} })",
    "while (true) await (async () => { while (true) {} })().catch(() => {})",
    "return {toJSON() { while (true) {} }}",
    "throw {get message() { while (true) {} }}",
    "while (true) try { /(a+)+b/.test('a'.repeat(60)) } catch {}",
    "while (true) (async function* () { while (true) {} })().next()",
    "while (true) console.log('x'.repeat(1000))",
];

#[tokio::test]
async fn endless_loops_end() {
    let (tools, _) = registry_with(|limits| limits.max_compute_time = SHORT);
    let between_calls = "while (true) { await tools.add({a: 1, b: 1}); for (const end = Date.now() + 20; Date.now() < end;); }";
    for code in ENDLESS_LOOPS.into_iter().chain([between_calls]) {
        assert_fails(&run(&tools, code).await, "timeout", &["computed for more than 100ms"]);
    }
}

#[tokio::test]
async fn endless_allocation_ends() {
    let (tools, _) = registry_with(|limits| limits.max_memory_bytes = 2 << 20);
    for code in [
        "const all = []; while (true) all.push('x'.repeat(1000))",
        "let list; while (true) list = {list}",
        "const all = new Map(); for (let i = 0; ; i++) all.set(i, await [i])",
        "new ArrayBuffer(1e9)",
        "try { new ArrayBuffer(1e9) } catch {} return 1",
        "const all = []; while (true) (async function* () { while (true) all.push([1]) })().next()",
        "while (true) Promise.reject(1)",
        "const note = 'x'.repeat(1e5); while (true) tools.save({note})",
    ] {
        assert_fails(&run(&tools, code).await, "script_failed", &["2097152 bytes of memory"]);
    }
    let code = "for (let i = 0; i < 100; i++) [new ArrayBuffer(1e6), 'x'.repeat(1e5)]; return 1";
    assert_eq!(run(&tools, code).await.text(), "1");
}

#[tokio::test]
async fn a_heap_too_small_for_the_engine_is_named() {
    for bytes in [0, 1000, 50_000] {
        let (tools, _) = registry_with(|limits| limits.max_memory_bytes = bytes);
        assert_fails(&run(&tools, "return 1").await, "script_failed", &["bytes of memory"]);
    }
}

#[tokio::test]
async fn results_that_wait_for_a_script_count_as_its_memory() {
    let (mut tools, saved) = registry_with(|limits| limits.max_memory_bytes = 2 << 20);
    tools.register_tool(giving("page", "x".repeat(100_000))).unwrap();
    let code = "for (let i = 0; i < 30; i++) tools.page(); await tools.save({note: 'a'})";
    assert_fails(&run(&tools, code).await, "script_failed", &["bytes of memory"]);
    assert!(saved.all().is_empty());
    let code = "for (let i = 0; i < 30; i++) await tools.page(); return 1";
    assert_eq!(run(&tools, code).await.text(), "1");
}

#[tokio::test]
async fn deep_recursion_ends() {
    let (tools, _) = registry();
    for code in [
        "const f = () => f() + 1; f()",
        "const f = async () => await f(); await f()",
        "const a = {get b() { return this.b }}; a.b",
        "JSON.parse('['.repeat(1e6))",
        "let a = []; for (let i = 0; i < 1e5; i++) a = [a]; a.flat(Infinity)",
        &"(".repeat(100_000),
    ] {
        assert_fails(&run(&tools, code).await, "script_failed", &["call stack size"]);
    }
    let result = run(&tools, "let a = 1; for (let i = 0; i < 500; i++) a = [a]; return a").await;
    assert_eq!((result.text().len(), result.data()), (1001, None));
}

#[tokio::test]
async fn a_promise_that_never_settles_ends_at_once() {
    let (tools, _) = registry_with(|limits| limits.max_compute_time = Duration::MAX);
    let result = run(&tools, "await tools.save({note: 'a'}); await new Promise(() => {})").await;
    assert_fails(&result, "script_failed", &["nothing can settle", "- save("]);
}

#[tokio::test]
async fn calls_are_counted_and_timed() {
    let (tools, saved) = registry_with(|limits| limits.max_calls = 3);
    let result = run(&tools, "while (true) try { await tools.save({note: 'a'}) } catch {}").await;
    assert_fails(&result, "script_failed", &["line 1", "limit of 3 calls"]);
    assert_eq!(saved.all().len(), 3);

    let (tools, saved) = registry_with(|limits| limits.max_tool_time = Duration::from_mins(1));
    let result = run(&tools, "for (const note of 'abc') tools.save({note, wait_ms: 61e3})").await;
    assert_fails(&result, "timeout", &["calls took more than 60s", "- save("]);
    assert_eq!(saved.all(), ["a"]);
}

#[tokio::test]
async fn output_is_cut() {
    let (mut tools, _) = registry();
    tools.limits_mut().max_result_bytes = 1000;
    let result =
        run(&tools, "for (let i = 0; i < 1000; i++) console.log('éé'); return 'end'").await;
    assert!(result.text().ends_with("4500 more bytes were logged; log less …]\nend"));
    let result = run(&tools, "return Array(1000).fill(1)").await;
    assert!(result.text().len() <= 1000 && result.text().contains("of 1000 items"));
}

#[tokio::test]
async fn cancellation_stops_a_script_and_its_call() {
    let (mut tools, saved) = registry();
    let cx = Context::new();
    let host = cx.clone();
    let stop = DynTool::from_fn("stop", "Cancels.", json!({"type": "object"}), move |_, cx| {
        host.cancel();
        async move {
            cx.cancelled().await;
            Err(ToolError::new(ToolError::CANCELLED, "it was cancelled"))
        }
    });
    tools.register_tool(stop).unwrap();
    let code = "await tools.stop().catch(() => {}); tools.save({note: 'a'})";
    let result = tools.execute_with(&script(code), &cx).await;
    assert_fails(&result, "cancelled", &["- stop({}): cancelled"]);
    assert!(saved.all().is_empty());
}

#[tokio::test]
async fn a_script_has_only_its_tools() {
    let (tools, _) = registry();
    let code = "return [typeof require, typeof process, typeof fetch, typeof std, typeof os, typeof setTimeout]";
    assert_eq!(run(&tools, code).await.data(), Some(json!(vec!["undefined"; 6])));
    assert_fails(&run(&tools, "await import('os')").await, "script_failed", &["module"]);
    let result = run(&tools, "await tools.run_script({code: 'return 1'})").await;
    assert_fails(&result, "script_failed", &["cannot start another"]);

    run(&tools, "globalThis.left = 1").await;
    assert_eq!(run(&tools, "return typeof left").await.text(), "undefined");
}
