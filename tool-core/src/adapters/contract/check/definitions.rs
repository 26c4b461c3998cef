//! What a tool's definition shows without a call.

use std::collections::HashSet;

use serde_json::Value;

use super::mentions::Vocabulary;
use super::report::{Finding, FindingKind, Report, ToolSummary};
use crate::adapters::contract::schemas::{OTHER_KEY, nodes, target};
use crate::adapters::contract::unenforced::is_unenforced;
use crate::arguments::validator::Step;
use crate::schema::{Origin, list};
use crate::{DynTool, Format, Registry};

/// Claude Code cuts the description of an MCP tool after this many UTF-16 units.
const MAX_DESCRIPTION: usize = 2048;

/// Reads the tools' definitions, and runs nothing. All of its findings are advice.
pub fn check(tools: &Registry) -> Report {
    let (mut report, vocabulary) = (Report::default(), Vocabulary::of(tools));
    for tool in tools.tools() {
        // By itself, a tool is not refused for what the others have used of a request's budget.
        let mut alone = Registry::new();
        let _was_taken_before = alone.register_tool(tool.clone().with_defer_loading(false));
        let mut findings = descriptions(tool);
        findings.extend(vocabulary.unknown_names(tool));
        findings.extend(strict_modes(tool, &alone));
        findings.extend(keywords(tool));
        let mut seen = HashSet::new();
        findings.retain(|it| seen.insert((it.path.clone(), it.message.clone())));
        report.findings.extend(findings);
        let definitions = alone.definitions(Format::Anthropic).into_iter();
        let bytes = definitions.map(|definition| definition.to_string().len()).sum();
        report.tools.push(ToolSummary { name: tool.name().into(), bytes, ..Default::default() });
    }
    report
}

fn descriptions(tool: &DynTool) -> Vec<Finding> {
    let missing = || {
        let fix = "say what it means, in a doc comment or the schema's `description`";
        Finding::new(tool, FindingKind::NoDescription, "it has no description".into(), fix)
    };
    let mut findings = Vec::from_iter(tool.description().trim().is_empty().then(missing));
    let length = tool.description_with_examples().encode_utf16().count();
    if length > MAX_DESCRIPTION {
        let message = format!(
            "its description has {length} characters with the examples, and Claude Code shows only {MAX_DESCRIPTION}"
        );
        let fix = "shorten it, or move details to the parameters that they are about";
        findings.push(Finding::new(tool, FindingKind::LongDescription, message, fix));
    }
    let root = tool.schema().as_value();
    let nodes = nodes(root, root);
    // The tag of a variant says all that there is to say.
    let explained = nodes.iter().filter(|(_, node)| {
        let inherited = || target(root, node.get("$ref")?)?.get("description");
        let text = node.get("description").or_else(inherited).and_then(Value::as_str);
        text.is_some_and(|it| !it.trim().is_empty()) || list(node, "enum").len() == 1
    });
    // The description of a list's items also explains the list.
    let explained: HashSet<String> =
        explained.map(|(place, _)| place.to_string().trim_end_matches("[0]").into()).collect();
    let parameters = nodes
        .iter()
        .filter(|(place, _)| matches!(place.0.last(), Some(Step::Key(key)) if key != OTHER_KEY));
    let unexplained = parameters.filter(|(place, _)| !explained.contains(&place.to_string()));
    findings.extend(unexplained.map(|(place, _)| missing().at(place)));
    findings
}

fn strict_modes(tool: &DynTool, alone: &Registry) -> Vec<Finding> {
    let modes = [("Anthropic", Format::AnthropicStrict), ("OpenAI", Format::OpenAiResponsesStrict)];
    let refusal = |(provider, format)| {
        let definitions = alone.definitions(format);
        let (_, reason) = definitions.non_strict().next()?;
        let message = format!("it cannot be strict for {provider}: {reason}");
        let fix = "change that if you need strict mode; otherwise the tool is sent non-strict";
        Some(Finding::new(tool, FindingKind::NotStrict, message, fix))
    };
    modes.into_iter().filter_map(refusal).collect()
}

fn keywords(tool: &DynTool) -> Vec<Finding> {
    let (raw, exact) = (tool.as_declared().input_schema.as_value(), &tool.input_schema().exact);
    let mut findings = Vec::new();
    // Another server checks its own calls.
    for (place, node) in nodes(raw, raw).iter().filter(|_| exact.origin() != Origin::Forwarded) {
        for keyword in node.keys().filter(|keyword| is_unenforced(raw, exact, node, keyword)) {
            let fix = "check the value in the tool";
            let (message, fix) = match (keyword.as_str(), &node[keyword]) {
                // Serde takes one variant of an enum.
                ("oneOf", _) if exact.origin() == Origin::RustType => continue,
                ("oneOf", _) => (
                    "`oneOf` is checked as `anyOf`, so a value may fit several branches".into(),
                    "give each branch a required tag of its own, or write `anyOf`",
                ),
                (_, Value::String(text)) => (format!("`{keyword}: {text}` is not enforced"), fix),
                _ => (format!("`{keyword}` is not fully enforced"), fix),
            };
            findings.push(Finding::new(tool, FindingKind::Unenforced, message, fix).at(place));
        }
    }
    findings
}
