//! What a check found.

use std::fmt;

use serde::Serialize;
use serde_json::Value;

use crate::DynTool;

/// The outcome of a check. It displays as text for a person, and serializes whole.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[must_use = "call `assert_ok` or read the findings"]
#[non_exhaustive]
pub struct Report {
    /// The advice, and then the faults.
    pub findings: Vec<Finding>,
    /// Each tool, in the order of registration.
    pub tools: Vec<ToolSummary>,
}

/// One fact about a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// The tool's name.
    pub tool: String,
    /// The place in its arguments or result, such as `edits[0].path`. Empty for the whole tool.
    pub path: String,
    /// The rule that found it.
    pub kind: FindingKind,
    /// What is so.
    pub message: String,
    /// What to do about it.
    pub fix: String,
    /// For a fault, the smallest arguments that were found to show it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub call: Option<Value>,
}

/// The rules of a check. The first five give advice, and the others find faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FindingKind {
    /// A tool or a parameter has no description.
    NoDescription,
    /// A known client cuts the description.
    LongDescription,
    /// A description names a parameter or a tool that does not exist.
    UnknownName,
    /// A provider's strict mode cannot take the tool.
    NotStrict,
    /// A call can break a keyword of the schema and still run.
    Unenforced,
    /// A valid call panics.
    Panic,
    /// A valid call exceeds the time limit.
    Timeout,
    /// A result does not fit the output schema.
    WrongResult,
    /// A call fits the schema, but not the tool's input type.
    Undecodable,
}

/// The size of a tool's definition, and how far it was tried.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ToolSummary {
    /// The tool's name.
    pub name: String,
    /// The size of its definition in a request to Anthropic.
    pub bytes: usize,
    /// How many generated calls were decoded.
    pub decoded: usize,
    /// How many of those were run.
    pub ran: usize,
    /// How many of those succeeded.
    pub succeeded: usize,
}

impl FindingKind {
    /// Whether this is a fault, as opposed to advice.
    pub fn is_fault(self) -> bool {
        self >= Self::Panic
    }
}

impl Finding {
    pub(super) fn new(tool: &DynTool, kind: FindingKind, message: String, fix: &str) -> Self {
        let (tool, fix) = (tool.name().to_owned(), fix.to_owned());
        Self { tool, path: String::new(), kind, message, fix, call: None }
    }

    pub(super) fn at(self, path: &impl ToString) -> Self {
        Self { path: path.to_string(), ..self }
    }
}

impl Report {
    /// Whether there is no fault. There may be advice.
    pub fn is_ok(&self) -> bool {
        self.findings.iter().all(|finding| !finding.kind.is_fault())
    }

    /// For a test.
    ///
    /// # Panics
    ///
    /// If there is a fault, with the whole report.
    #[track_caller]
    pub fn assert_ok(&self) {
        assert!(self.is_ok(), "the check found a fault:\n{self}");
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { tool, path, kind, message, fix, call } = self;
        let level = if kind.is_fault() { "fault" } else { "advice" };
        let colon = if path.is_empty() { "" } else { ": " };
        write!(f, "{level}: {tool}: {path}{colon}{message}")?;
        call.iter().try_for_each(|call| write!(f, "\n  call: {call}"))?;
        write!(f, "\n  fix: {fix}")
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.findings.iter().try_for_each(|finding| writeln!(f, "{finding}"))?;
        let width = self.tools.iter().map(|tool| tool.name.len()).max().unwrap_or(0).max(6);
        for ToolSummary { name, bytes, decoded, ran, succeeded } in &self.tools {
            write!(f, "{name:width$} {bytes:6} bytes")?;
            match (decoded, ran) {
                (0, _) => writeln!(f)?,
                (_, 0) => writeln!(f, "  calls: {decoded} decoded, none run")?,
                _ => writeln!(f, "  calls: {ran} run, {succeeded} succeeded")?,
            }
        }
        let bytes: usize = self.tools.iter().map(|tool| tool.bytes).sum();
        let faults = self.findings.iter().filter(|finding| finding.kind.is_fault()).count();
        let advice = self.findings.len() - faults;
        write!(f, "{:width$} {bytes:6} bytes  faults: {faults}, advice: {advice}", "in all")
    }
}
