//! Holds a result to its limit, for whichever model or client gets it.

use serde_json::Value;

use super::DynTool;
use super::shorten::{Shortened, cut_middle, shorten, shorten_page};
use crate::arguments::{Position, parse_checked};
use crate::tool::{ToolError, ToolOutput, ToolResult};

#[inline]
pub(super) fn to_limit(result: &mut ToolResult, tool: Option<&DynTool>, limit: usize) {
    match &mut result.outcome {
        Ok(output) => {
            if output.text().len() > limit
                || output.separate_data().is_some()
                || !output.links().is_empty()
            {
                let schema = tool.and_then(DynTool::output_schema);
                cut_output(output, schema.map(schemars::Schema::as_value), limit);
            }
        }
        Err(error) => cut_error(error, limit),
    }
}

/// Ends a page early, and moves its cursor back to match. `arguments` are those that asked for it.
pub(super) fn end_page_early(output: &mut ToolOutput, arguments: &str, limit: usize) {
    let start: Option<Position> =
        serde_json::from_value(parse_checked(arguments)["cursor"].take()).unwrap_or_default();
    let cursor_after = |count| start.clone().unwrap_or_default().after(count).to_string();
    output.edit_json(|json| {
        (json.len() > limit).then(|| shorten_page(json, limit, &cursor_after)).flatten()
    });
}

fn cut_output(output: &mut ToolOutput, schema: Option<&Value>, limit: usize) {
    let (links, mut link_bytes) = (output.links().len(), 0);
    let shown_links = output.links().iter().take_while(|link| {
        link_bytes += link.to_string().len();
        link_bytes <= limit
    });
    let (shown_links, mut notes) = (shown_links.count(), Vec::new());
    if shown_links < links {
        output.keep_links(shown_links);
        notes.push(format!("[only the first {shown_links} of {links} links are shown]"));
    }

    let is_too_long = output.text().len() > limit;
    let text = is_too_long.then(|| shorten(output.text(), None, limit));
    let data = match output.separate_data() {
        Some(data) => Some(data.to_string()).filter(|json| json.len() > limit),
        None if is_too_long && output.text_is_data() => output.data().map(|data| data.to_string()),
        // A tool that is written by hand can return its data only as text.
        None => (is_too_long && schema.is_some()).then(|| output.text().to_owned()),
    };
    if let Some(json) = data {
        let part = shorten(&json, schema, limit);
        let notice = part.as_ref().map_or("all of it is left out", |part| &part.notice).to_owned();
        if !is_too_long && !part.as_ref().is_some_and(|part| part.holds_notice) {
            notes.push(format!("[the structured data was too large: {notice}]"));
        }
        output.cut_data(part.and_then(Shortened::into_value), notice);
    }
    if let Some(shortened) = text {
        let json = shortened.map(Shortened::with_notice);
        output.set_text(json.unwrap_or_else(|| cut_middle(output.text(), limit)));
    }
    *output = notes.into_iter().fold(std::mem::take(output), ToolOutput::with_text);
}

fn cut_error(error: &mut ToolError, limit: usize) {
    let room = limit.saturating_sub(error.code().len() + ": ".len());
    if error.message().len() > room {
        error.set_message(cut_middle(error.message(), room));
    }
    if let Some(json) = error.data().map(Value::to_string).filter(|json| json.len() > limit) {
        let part = shorten(&json, None, limit).map(Shortened::with_notice);
        *error.data_mut() = part.and_then(|json| serde_json::from_str(&json).ok());
    }
}
