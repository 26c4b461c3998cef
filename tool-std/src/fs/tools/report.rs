//! The result of a tool that changes files, as JSON or as plain text.

use std::fmt::Display;

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::Serialize;
use tool_core::{Context, DynTool, ToolOutput};

use crate::ResultStyle;
use crate::fs::error::Result;
use crate::fs::store::{Store, Transaction};

// A doc comment here would become the description of every output schema.
#[derive(Serialize, JsonSchema)]
struct Report<T> {
    #[serde(flatten)]
    result: T,
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
}

/// Runs `work` under the write lock, and formats its result and notes in the host's style.
pub(super) async fn change<T: Display + Serialize>(
    store: &Store,
    cx: &Context,
    work: impl FnOnce(Transaction<'_>) -> Result<(T, Vec<String>)> + Send + 'static,
) -> Result<ToolOutput> {
    let style = store.settings().results;
    store
        .change(cx, move |change| {
            let (result, notes) = work(change)?;
            let note = (!notes.is_empty()).then(|| notes.join(" "));
            match (style, note) {
                (ResultStyle::Json, note) => ToolOutput::json(&Report { result, note }),
                (ResultStyle::Text, None) => Ok(result.to_string().into()),
                (ResultStyle::Text, Some(note)) => Ok(format!("{result}\n[{note}]").into()),
            }
        })
        .await
}

/// Gives `tool` the schema of its result, unless results are plain text.
pub(super) fn reporting<T: JsonSchema>(tool: DynTool, style: ResultStyle) -> DynTool {
    let generator = || SchemaSettings::draft2020_12().for_serialize().into_generator();
    match style {
        ResultStyle::Json => {
            tool.with_output_schema(generator().into_root_schema_for::<Report<T>>())
        }
        ResultStyle::Text => tool,
    }
}
