//! The changing calls that have run, which a failed script reports.

use std::collections::BTreeMap;

use crate::tool::wording::clip;
use crate::{ToolError, ToolResult};

/// How many calls are listed at each end of a long report. Those between are counted.
const LISTED_AT_EACH_END: usize = 25;

/// The codes of calls whose tool never started.
const NOT_RUN: [&str; 5] = [
    ToolError::UNKNOWN_TOOL,
    ToolError::INVALID_INPUT,
    ToolError::DENIED,
    ToolError::SKIPPED,
    ToolError::MISSING_CONTEXT,
];

#[derive(Default)]
pub(super) struct Changes(Vec<Change>);

struct Change {
    name: String,
    arguments: String,
    outcome: String,
}

impl Changes {
    /// Notes a changing call, unless its tool never started.
    pub fn note(&mut self, arguments: &str, result: &ToolResult) {
        let outcome = result.error().map_or("ok", ToolError::code);
        if !NOT_RUN.contains(&outcome) {
            let (name, arguments) = (result.name().into(), clip(arguments).into());
            self.0.push(Change { name, arguments, outcome: outcome.into() });
        }
    }

    pub fn report(&self) -> String {
        if self.0.is_empty() {
            return "No call that changes anything had run.".into();
        }
        let (first, rest) = self.0.split_at(self.0.len().min(LISTED_AT_EACH_END));
        let (middle, last) = rest.split_at(rest.len().saturating_sub(LISTED_AT_EACH_END));
        let mut counts = BTreeMap::<_, usize>::new();
        for change in middle {
            *counts.entry((&change.name, &change.outcome)).or_default() += 1;
        }
        let counted = counts
            .into_iter()
            .map(|((name, outcome), count)| format!("\n- … {count} more of {name}: {outcome}"));
        let listed = |Change { name, arguments, outcome }: &Change| {
            format!("\n- {name}({arguments}): {outcome}")
        };
        let lines: String =
            first.iter().map(listed).chain(counted).chain(last.iter().map(listed)).collect();
        format!("These calls ran before the failure, and their changes are not undone:{lines}")
    }
}
