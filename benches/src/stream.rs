//! How the time to read a stream grows with it.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tool_core::Format;

use crate::measure::{Contender, duration, race, seconds, table};

pub fn run() -> Result<()> {
    table(&["A call's arguments in 5-byte events", "100 KB", "1 MB", "Ratio"]);
    for format in [Format::Anthropic, Format::OpenAiChat, Format::OpenAiResponses] {
        let mut contenders = [100_000, 1_000_000].map(|size| -> Contender<'_> {
            let arguments = json!({"text": "x".repeat(size)}).to_string();
            let body = stream(format, &arguments);
            Box::new(move || seconds(|| read(format, &body, &arguments)))
        });
        let times = race(5, &mut contenders)?;
        println!(
            "| `{format}` | {} | {} | {:.1}x |",
            duration(times[0]),
            duration(times[1]),
            times[1] / times[0]
        );
    }
    Ok(())
}

/// The body arrives in 5-byte pieces too.
fn read(format: Format, body: &str, arguments: &str) -> Result<()> {
    let mut reader = format.stream_reader();
    let events: usize = body.as_bytes().chunks(5).map(|piece| reader.push(piece).len()).sum();
    ensure!(events > arguments.len() / 5 && reader.finish()?.calls()[0].arguments() == arguments);
    Ok(())
}

fn stream(format: Format, arguments: &str) -> String {
    let (start, delta, end): (_, fn(&str) -> Value, _) = match format {
        Format::Anthropic => (
            json!({"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "id": "a", "name": "f"}}),
            |piece| json!({"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": piece}}),
            vec![
                json!({"type": "message_delta", "delta": {"stop_reason": "tool_use"}}),
                json!({"type": "message_stop"}),
            ],
        ),
        Format::OpenAiChat => (
            json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "id": "a", "function": {"name": "f"}}]}}]}),
            |piece| json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "function": {"arguments": piece}}]}}]}),
            vec![json!({"choices": [{"finish_reason": "tool_calls"}]})],
        ),
        _ => (
            json!({"type": "response.output_item.added", "output_index": 0, "item": {"type": "function_call", "name": "f"}}),
            |piece| json!({"type": "response.function_call_arguments.delta", "output_index": 0, "delta": piece}),
            vec![
                json!({"type": "response.completed", "response": {"output": [{"type": "function_call", "name": "f", "arguments": arguments}]}}),
            ],
        ),
    };
    let deltas = arguments.as_bytes().chunks(5).map(|piece| delta(&String::from_utf8_lossy(piece)));
    let events: Vec<String> = [start]
        .into_iter()
        .chain(deltas)
        .chain(end)
        .map(|event| format!("data: {event}\n\n"))
        .collect();
    events.concat()
}
