//! Prints what each format sends, for `.ci/interop/providers.py` to check.

#[expect(dead_code, reason = "the tests use the rest")]
mod gallery;
mod replies;

use serde_json::{Map, json};
use tool_core::{Format, anyhow};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let (cases, mut samples) = (gallery::cases(), Map::new());
    for &format in Format::ALL {
        // A request for each case, so that no budget makes one non-strict.
        let tools: Vec<_> = cases.iter().map(|case| case.tools.definitions(format)).collect();
        let turn = format.read_turn(&replies::with_calls(format))?;
        let mut history = vec![format.user_message("Look, then halve 4 and 3.")];
        history.extend(turn.reply(&replies::tools().execute_all(turn.calls()).await));
        samples.insert(format.to_string(), json!({"tools": tools, "history": history}));
    }
    println!("{}", json!(samples));
    Ok(())
}
