//! What generated calls show.

use serde_json::Value;
use tokio::time::Instant;

use super::definitions::check;
use super::report::FindingKind::{Panic, Timeout, Undecodable, WrongResult};
use super::report::{Finding, Report, ToolSummary};
use crate::adapters::contract::generate::{size, valid_calls};
use crate::adapters::contract::schemas::input_rules;
use crate::arguments::validator::{Place, Rules};
use crate::schema::{ExactSchema, Origin, list};
use crate::{Context, DynTool, Registry, ToolCall, ToolError, ToolOutput};

/// As [`check`], and also tries valid calls that it generates from each schema, with a fixed seed.
///
/// It runs them only on read-only tools, with the registry's hooks and limits. For the others it
/// only decodes them. An ordinary error is no finding. A tool's first panic or timeout ends its
/// calls.
///
/// The calls cover the least arguments, the bounds, empty and non-ASCII text, each variant, and the
/// examples of the tool and of its parameters.
pub async fn check_calls(tools: &Registry) -> Report {
    check_calls_with(tools, &Context::new()).await
}

/// As [`check_calls`], with the host's values. Once `cx` is cancelled, no further call is tried.
pub async fn check_calls_with(tools: &Registry, cx: &Context) -> Report {
    let (mut report, mut registry) = (check(tools), tools.clone());
    registry.set_error_causes(true).limits_mut().max_result_bytes = usize::MAX;
    for (tool, summary) in registry.tools().iter().zip(&mut report.tools) {
        let Ok(input) = input_rules(tool) else { continue };
        let output = tool.output_schema().map(|it| ExactSchema::new(it.as_value(), Origin::Output));
        let output = output.and_then(|exact| Rules::of(&exact).ok());
        let mut trial = Trial { registry: &registry, tool, cx, input, output, summary };
        report.findings.extend(trial.faults().await);
    }
    report
}

struct Trial<'a> {
    registry: &'a Registry,
    tool: &'a DynTool,
    cx: &'a Context,
    input: Rules,
    output: Option<Rules>,
    summary: &'a mut ToolSummary,
}

impl Trial<'_> {
    async fn faults(&mut self) -> Vec<Finding> {
        let mut calls = valid_calls(&self.input, None);
        let examples = parameter_examples(self.tool, calls.first());
        calls.extend(examples.into_iter().filter(|it| self.input.admits(self.input.root, it)));
        calls.extend_from_slice(self.tool.examples());
        calls.sort_by_cached_key(size);
        calls.retain(|call| size(call) <= self.registry.limits().max_argument_bytes);
        let mut faults: Vec<Finding> = Vec::new();
        for call in calls.into_iter().take_while(|_| !self.cx.is_cancelled()) {
            let Some(fault) = self.attempt(call).await else { continue };
            if faults.iter().any(|known| is_same(known, &fault)) {
                continue;
            }
            let kind = fault.kind;
            faults.push(if kind == Timeout { fault } else { self.shrink(fault).await });
            // A panic may have poisoned the tool's state, and each further timeout takes as long.
            if matches!(kind, Panic | Timeout) {
                break;
            }
        }
        faults
    }

    /// Leaves out each parameter that the fault does not need.
    async fn shrink(&mut self, mut fault: Finding) -> Finding {
        let members = |it: &Finding| it.call.as_ref().and_then(Value::as_object).cloned();
        for (key, _) in members(&fault).unwrap_or_default() {
            let others = members(&fault).into_iter().flatten().filter(|(other, _)| *other != key);
            let smaller: Value = others.collect();
            if self.input.admits(self.input.root, &smaller) {
                // After a panic, a poisoned lock can make any call panic.
                let found = self.attempt(smaller).await;
                fault = found.filter(|it| it.message == fault.message).unwrap_or(fault);
            }
        }
        fault
    }

    async fn attempt(&mut self, arguments: Value) -> Option<Finding> {
        let call = ToolCall::new(self.tool.name(), arguments.to_string());
        let fault = match self.registry.prepare(&call, self.cx) {
            Err(refusal) => self.refusal(refusal.error()?),
            Ok(prepared) => {
                self.summary.decoded += 1;
                if !self.tool.hints().read_only() {
                    return None;
                }
                let limit = self.tool.timeout().unwrap_or(self.registry.limits().timeout);
                let start = Instant::now();
                let result = prepared.run().await;
                self.summary.ran += 1;
                self.summary.succeeded += usize::from(!result.is_error());
                match result.outcome() {
                    // The clock also catches a tool that blocks, which the registry cannot stop.
                    _ if start.elapsed() >= limit => {
                        let message = format!("it did not finish within {limit:?}");
                        let fix = "narrow the schema, or give the tool a longer `timeout`";
                        Some(Finding::new(self.tool, Timeout, message, fix))
                    }
                    Ok(output) => self.wrong_result(output),
                    Err(error) if error.message().starts_with(ToolOutput::UNWRITABLE) => {
                        let fix = "return an error or another value for such a call";
                        Some(Finding::new(self.tool, WrongResult, error.message().into(), fix))
                    }
                    Err(error) => self.panic(error),
                }
            }
        };
        fault.map(|fault| Finding { call: Some(arguments), ..fault })
    }

    fn refusal(&self, error: &ToolError) -> Option<Finding> {
        if error.code() != ToolError::INVALID_INPUT {
            return self.panic(error);
        }
        let (path, reason) = error.message().split_once(": ").unwrap_or(("", error.message()));
        let message = format!("the call fits the schema, but not the type: {reason}");
        let fix = "say in the schema what the type takes, with a pattern, a range or a format";
        Some(Finding::new(self.tool, Undecodable, message, fix).at(&path))
    }

    fn panic(&self, error: &ToolError) -> Option<Finding> {
        // The panic's own text follows the advice for the model, in parentheses.
        let text = error.message().split_once(" (").and_then(|(_, text)| text.strip_suffix(')'));
        let message = format!("it panicked: {}", text.unwrap_or(error.message()));
        let fix = if message.contains("PoisonError") {
            "mend the earlier panic, which has poisoned a lock"
        } else {
            "return an error for such a call, or narrow the schema"
        };
        (error.code() == ToolError::PANIC).then(|| Finding::new(self.tool, Panic, message, fix))
    }

    fn wrong_result(&self, output: &ToolOutput) -> Option<Finding> {
        let data = output.data().or_else(|| serde_json::from_str(output.text()).ok());
        let (place, problem) = match (self.output.as_ref()?, data) {
            (rules, Some(data)) => rules.problems(&data).into_iter().next()?,
            (_, None) => (Place::default(), "it has only text".into()),
        };
        let message = format!("the result does not fit the output schema: {problem}");
        let fix = "return what the schema promises, or correct the schema";
        Some(Finding::new(self.tool, WrongResult, message, fix).at(&place))
    }
}

/// Calls with the examples in the schema. Each parameter keeps its last one, so that some calls
/// have a real value for all of them.
fn parameter_examples(tool: &DynTool, least: Option<&Value>) -> Vec<Value> {
    let exact = &tool.input_schema().exact;
    let mut calls = list(&exact.root, "examples").to_vec();
    let mut call = least.and_then(Value::as_object).cloned().unwrap_or_default();
    for (key, schema) in exact.properties() {
        for example in schema["examples"].as_array().into_iter().flatten() {
            call.insert(key.clone(), example.clone());
            calls.push(call.clone().into());
        }
    }
    calls
}

/// Whether two faults are likely to be one bug. Their messages differ in the values that they quote.
fn is_same(one: &Finding, other: &Finding) -> bool {
    let field = |it: &Finding| it.path.replace(|c: char| c.is_ascii_digit(), "");
    one.kind == other.kind && field(one) == field(other)
}
