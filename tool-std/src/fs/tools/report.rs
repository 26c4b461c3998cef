//! The result of a tool that changes files, as text for a model and as data for a program.

use std::fmt::Display;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use serde_json::json;
use tool_core::{Context, DynTool, ToolOutput};

use crate::fs::error::Result;
use crate::fs::store::{Store, Transaction};

// A doc comment here would become the description of every output schema.
#[derive(Serialize, JsonSchema)]
struct WithNote<T> {
    #[serde(flatten)]
    result: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

/// Runs `work` under the write lock, and reports its result and notes.
pub(super) async fn change<T: Display + Serialize>(
    store: &Store,
    cx: &Context,
    work: impl FnOnce(Transaction<'_>) -> Result<(T, Vec<String>)> + Send + 'static,
) -> Result<ToolOutput> {
    store
        .change(cx, move |change| {
            let (result, notes) = work(change)?;
            let note = (!notes.is_empty()).then(|| notes.join(" "));
            let text = match &note {
                Some(note) => format!("{result}\n[{note}]"),
                None => result.to_string(),
            };
            Ok(ToolOutput::new(text).with_data(json!(WithNote { result, note })))
        })
        .await
}

/// Gives `tool` the schema of its data.
pub(super) fn reporting<T: JsonSchema>(tool: DynTool) -> DynTool {
    let generator = SchemaSettings::draft2020_12().for_serialize().into_generator();
    tool.with_output_schema(generator.into_root_schema_for::<WithNote<T>>())
}
