//! What a tool says about itself.

use std::fmt;
use std::time::Duration;

use schemars::Schema;
use serde_json::{Map, Value};

use super::parts::{DynTool, Hooks};
use crate::registry::handler::Handler;
use crate::registry::schemas::InputSchema;
use crate::schema::{self, PortableSchema};
use crate::tool::{Hints, Icon, ToolDefinition, ToolName};

impl DynTool {
    /// All that is said of the tool, with its schemas in the portable form.
    pub fn definition(&self) -> ToolDefinition {
        let (input_schema, output_schema) = (self.schema().clone(), self.output_schema().cloned());
        ToolDefinition { input_schema, output_schema, ..ToolDefinition::clone(&self.0.definition) }
    }

    /// The name that a model calls the tool by.
    pub fn name(&self) -> &str {
        self.0.definition.name.as_str()
    }

    /// Earlier names, by which the tool can be called but is not listed.
    pub fn aliases(&self) -> &[String] {
        &self.0.definition.aliases
    }

    /// A name for people to read.
    pub fn title(&self) -> Option<&str> {
        self.0.definition.title.as_deref()
    }

    /// What the model is told about the tool.
    pub fn description(&self) -> &str {
        &self.0.definition.description
    }

    /// The schema of the arguments, in the portable form.
    ///
    /// For a Rust type, these rules also apply:
    ///
    /// - The root is an object with `properties`, even if the whole input is an enum.
    /// - An object accepts no other keys, unless it holds a map.
    /// - There is no `$schema`, no title made from a type's name, no numeric `format`, no bare
    ///   `true` as a schema, and no array without `items`.
    /// - An optional key is left out of `required`. Its type does not include `null`, unless it is
    ///   a `Nullable`.
    /// - An enum of unit variants is a string `enum`, with the variants' docs in its description.
    /// - The natural bounds of 32-bit and wider integers are left out, except 0 for unsigned ones.
    ///   A value outside them is refused, and the error names the bound.
    ///
    /// Any schema, derived or given at run time, is converted in these ways:
    ///
    /// - A `$ref` is inlined, unless it is recursive.
    /// - Alternatives at the root become one object, whose description lists them.
    /// - `not`, `enum` or `allOf` at the root, a pattern with Rust-only syntax such as `(?i)`, and
    ///   a length or count of 2,000 or more become a sentence in the description. They are still
    ///   enforced.
    /// - A string `format` that JSON Schema does not define becomes a sentence too.
    /// - Older keywords, such as `nullable`, `definitions` and `dependencies`, become their
    ///   equivalents in draft 2020-12.
    /// - A keyword whose value has the wrong type, such as `"enum": null`, is dropped and not
    ///   enforced.
    /// - `oneOf` becomes `anyOf`, so a value that fits two alternatives is accepted.
    pub fn schema(&self) -> &Schema {
        self.input_schema().portable.as_schema()
    }

    /// The schema of the data that a successful call returns, unless that is only text.
    ///
    /// It describes what is serialized, including nulls.
    pub fn output_schema(&self) -> Option<&Schema> {
        let portable = || {
            let raw = self.0.definition.output_schema.as_ref()?;
            let output = PortableSchema::of_output(raw.as_value()).into_node();
            (!schema::is_only_text(&output)).then(|| output.into())
        };
        self.0.output.get_or_init(portable).as_ref()
    }

    /// What the tool does to the world.
    pub fn hints(&self) -> Hints {
        self.0.definition.hints
    }

    /// The tool's own time limit.
    pub fn timeout(&self) -> Option<Duration> {
        self.0.definition.timeout
    }

    /// Examples of valid arguments.
    pub fn examples(&self) -> &[Value] {
        &self.0.definition.examples
    }

    /// The words by which a host groups and finds the tool.
    pub fn tags(&self) -> &[String] {
        &self.0.definition.tags
    }

    /// The icons for MCP clients to show.
    pub fn icons(&self) -> &[Icon] {
        &self.0.definition.icons
    }

    /// The entries of the tool's `_meta` in MCP.
    pub fn meta(&self) -> &Map<String, Value> {
        &self.0.definition.meta
    }

    /// Whether the tool is [loaded on demand](Self::with_defer_loading).
    pub fn defers_loading(&self) -> bool {
        self.0.definition.defers_loading
    }

    /// The keywords in the tool's schema that a call can break and still run, such as `format`.
    /// For a [forwarding](Self::forwarding) tool, that is all of them.
    ///
    /// The common formats of strings are checked, loosely enough for every spelling in real use.
    /// They include `email`, `uri`, `hostname`, their international forms, `ipv4`, `ipv6`, `uuid`,
    /// `date`, `time`, `date-time` and `duration`. These are not enforced:
    ///
    /// - Formats that are not known, `contentEncoding`, `contentMediaType` and `contentSchema`.
    /// - `unevaluatedItems`, `$dynamicRef`, `$recursiveRef`, and `unevaluatedProperties` except
    ///   where it closes an object.
    /// - `oneOf`, which is checked as `anyOf`.
    /// - A `not` or `if` that contains `oneOf`, an `unevaluated*` keyword or a dynamic reference.
    /// - `additionalProperties` and `items`, for the properties or positions that another member of
    ///   an `allOf` names.
    pub fn unenforced_keywords(&self) -> &[String] {
        self.input_schema().exact.unenforced()
    }

    /// The description for a format that has no field for examples.
    #[cfg(any(feature = "search", feature = "mcp-stdio", feature = "rig-0-44"))]
    pub(crate) fn description_with_examples(&self) -> String {
        let lead = if self.examples().len() == 1 { "Example" } else { "Examples" };
        let mut lines = vec![self.description().to_owned()];
        lines.extend(self.examples().first().map(|_| format!("\n{lead} of arguments:")));
        lines.extend(self.examples().iter().map(Value::to_string));
        lines.join("\n")
    }

    /// The name, and then the aliases.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.name()).chain(self.aliases().iter().map(String::as_str))
    }

    #[inline]
    pub(crate) fn tool_name(&self) -> &ToolName {
        &self.0.definition.name
    }

    pub(crate) fn input_schema(&self) -> &InputSchema {
        self.0.input.get_or_init(|| {
            InputSchema::new(self.0.definition.input_schema.as_value(), self.0.origin)
        })
    }

    #[inline]
    pub(in crate::registry) fn handler(&self) -> &dyn Handler {
        &*self.0.handler
    }

    #[inline]
    pub(in crate::registry) fn hooks(&self) -> &Hooks {
        &self.0.hooks
    }
}

impl fmt::Debug for DynTool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DynTool")
            .field("name", &self.name())
            .field("hints", &self.hints())
            .finish_non_exhaustive()
    }
}
