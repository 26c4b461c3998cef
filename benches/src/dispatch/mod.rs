//! The cost of one call, JSON text to text, and the size of the schemas.

mod with_rig;
mod with_rmcp;
mod with_serde;
mod with_tool_core;

use std::hint::black_box;

use anyhow::{Result, ensure};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};
use tool_core::{Approval, Context, DynTool, Registry, ToolCall};

use crate::measure::{Contender, duration, race, seconds, table};

#[derive(Deserialize, JsonSchema)]
pub struct Item {
    #[schemars(length(min = 1, max = 20))]
    sku: String,
    #[schemars(range(min = 1, max = 99))]
    qty: u32,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Speed {
    Standard,
    Express,
}

fn weigh(customer: &str, items: &[Item], priority: u8, speed: Option<&Speed>) -> usize {
    let goods: usize = items.iter().map(|item| item.sku.len() * item.qty as usize).sum();
    customer.len() + goods + usize::from(priority) + usize::from(speed.is_some())
}

const ROUNDS: usize = 101;
const ADD: &str = r#"{"a":1200,"b":34}"#;

pub fn run() -> Result<()> {
    let items: Vec<Value> =
        (1..=5).map(|n| json!({"sku": format!("SKU-{n:04}"), "qty": n})).collect();
    let order = json!({"customer": "Ada", "items": items, "priority": 5, "speed": "express"});
    let content =
        "    let total = items.iter().map(|item| item.price(\"EUR\")).sum();\n".repeat(16_000);
    let save = json!({"path": "a.rs", "content": content});
    compare("add", ADD, 20_000)?;
    compare("order", &order.to_string(), 2_000)?;
    compare("save", &save.to_string(), 5)?;
    slower_calls()?;
    scale()?;
    schema_bytes();
    Ok(())
}

fn runtime() -> Result<Runtime> {
    Ok(Builder::new_current_thread().enable_time().build()?)
}

/// Times `calls` calls, each of which must give `expected`.
fn contender<'a>(
    runtime: &'a Runtime,
    calls: u32,
    expected: &'a str,
    mut call: impl AsyncFnMut(&str) -> bool + 'a,
) -> Contender<'a> {
    Box::new(move || {
        let all = async {
            for _ in 0..calls {
                ensure!(call(black_box(expected)).await, "a contender did not answer {expected}");
            }
            Ok(())
        };
        Ok(seconds(|| runtime.block_on(all))? / f64::from(calls))
    })
}

fn compare(name: &'static str, arguments: &str, calls: u32) -> Result<()> {
    let runtime = runtime()?;
    let by_hand = with_serde::function(name);
    let expected = by_hand(arguments)?;
    let (registry, cx) = (with_tool_core::registry()?, Context::new());
    let mut with_hook = registry.clone();
    with_hook.add_approval_hook(|call| async move {
        if call.name() == "forbidden" { Approval::Deny("no".into()) } else { Approval::Allow }
    });
    let answers = async |registry: &Registry, expected: &str| {
        registry.execute_with(&ToolCall::new(name, black_box(arguments)), &cx).await.text()
            == expected
    };
    let (rmcp, rig) = (runtime.block_on(async { with_rmcp::Server::new() }), with_rig::tool_set());
    let (labels, mut contenders): (Vec<_>, Vec<_>) = [
        (
            "Hand-written serde",
            contender(&runtime, calls, &expected, async |expected| {
                by_hand(black_box(arguments)).is_ok_and(|text| text == expected)
            }),
        ),
        (
            "`ToolCall::new` and `execute_with`",
            contender(&runtime, calls, &expected, async |expected| {
                answers(&registry, expected).await
            }),
        ),
        (
            "The same with an approval hook",
            contender(&runtime, calls, &expected, async |expected| {
                answers(&with_hook, expected).await
            }),
        ),
        (
            "rig, one tool and no lookup",
            contender(&runtime, calls, &expected, async |expected| {
                with_rig::direct(name, black_box(arguments)).await == expected
            }),
        ),
        (
            "rig, `ToolSet`",
            contender(&runtime, calls, &expected, async |expected| {
                with_rig::through(&rig, name, black_box(arguments)).await == expected
            }),
        ),
        (
            "rmcp, cached router",
            contender(&runtime, calls, &expected, async |expected| {
                rmcp.answers(name, black_box(arguments), expected).await
            }),
        ),
    ]
    .into_iter()
    .unzip();
    let times = race(ROUNDS, &mut contenders)?;
    table(&[
        &format!("`{name}`, {} bytes", arguments.len()),
        "A call",
        "Against serde",
        "Against rmcp",
    ]);
    let rmcp = times[times.len() - 1];
    for (label, time) in labels.iter().zip(&times) {
        println!(
            "| {label} | {} | {:.2}x | {:.2}x |",
            duration(*time),
            time / times[0],
            time / rmcp
        );
    }
    Ok(())
}

/// The calls that leave the usual path: one that needs a thread, and one that needs a repair.
fn slower_calls() -> Result<()> {
    let (runtime, mut registry) = (runtime()?, with_tool_core::registry()?);
    registry.register_tool(with_tool_core::AddBlocking)?;
    let cases = [
        ("`async fn`", "add", ADD),
        ("A plain `fn`", "add_blocking", ADD),
        ("`async fn`, with a number sent as a string", "add", r#"{"a":1200,"b":"34"}"#),
    ];
    let (registry, cx) = (&registry, &Context::new());
    let mut contenders = cases.map(|(_, name, arguments)| {
        contender(&runtime, 1_000, "1234", async move |expected| {
            registry.execute_with(&ToolCall::new(name, arguments), cx).await.text() == expected
        })
    });
    let times = race(ROUNDS, &mut contenders)?;
    table(&["`add`", "A call"]);
    for ((label, ..), time) in cases.iter().zip(times) {
        println!("| {label} | {} |", duration(time));
    }
    Ok(())
}

fn scale() -> Result<()> {
    const CALLS: u32 = 100_000;
    let one = with_tool_core::registry()?.subset(["add"])?;
    let mut thousand = one.clone();
    thousand.register_all(
        (1..1000).map(|n| DynTool::new(with_tool_core::Add).with_name(format!("tool_{n}"))),
    )?;
    let call = ToolCall::new("add", ADD);
    let on_threads = |registry, threads: u32| -> Contender<'_> {
        let call = &call;
        let work = move || {
            let (registry, runtime): (&Registry, _) = (registry, runtime()?);
            contender(&runtime, CALLS, "1234", async |expected| {
                registry.execute(call).await.text() == expected
            })()
        };
        let together = move || {
            std::thread::scope(|scope| {
                let workers: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
                workers
                    .into_iter()
                    .try_for_each(|worker| worker.join().expect("a worker panicked").map(drop))
            })
        };
        Box::new(move || Ok(seconds(together)? / f64::from(CALLS * threads)))
    };
    let times =
        race(ROUNDS, &mut [on_threads(&one, 1), on_threads(&thousand, 1), on_threads(&one, 2)])?;
    table(&["`add` at scale", "Against one tool on one thread"]);
    println!("| 1,000 tools registered | {:.2}x the time |", times[1] / times[0]);
    println!("| Two threads, one registry | {:.2}x the calls a second |", times[0] / times[2]);
    Ok(())
}

fn schema_bytes() {
    table(&["Schemas of `add`, `order` and `save`", "Bytes"]);
    let bytes =
        |schemas: Vec<Value>| schemas.iter().map(|schema| schema.to_string().len()).sum::<usize>();
    println!("| tool-core | {} |", bytes(with_tool_core::schemas()));
    println!("| rmcp | {} |", bytes(with_rmcp::schemas()));
    println!("| rig | {} |", bytes(with_rig::schemas()));
}
