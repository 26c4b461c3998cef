//! What `#[tool]` says about a function.

use schemars::{Schema, SchemaGenerator};

use super::about::About;
use super::describe::describe_all;
use super::parameter::Parameter;
use super::reader::Reader;
use crate::schema::{generate_input, output_generator};
use crate::tool::{Context, Running, ToolDefinition, ToolName};

/// A function that `#[tool]` was put on.
pub trait Declared: Send + Sync + 'static {
    /// The arguments that the model gives.
    type Values: Send + Sync;

    const DECLARATION: &'static Declaration;

    /// `None` if the reader has met an error, which it keeps.
    fn read(reader: &mut impl Reader) -> Option<Self::Values>;

    fn run<'a>(&'a self, values: Self::Values, cx: &'a Context) -> Running<'a>;
}

pub struct Declaration {
    pub name: &'static str,
    pub about: About,
    pub parameters: &'static [Parameter],
    pub output: fn(&mut SchemaGenerator) -> Option<Schema>,
}

impl Declaration {
    pub(super) fn input_schema(&self) -> Schema {
        generate_input(&|generator| describe_all(self.parameters, self.about.docs, generator))
    }

    pub(super) fn definition(&self) -> ToolDefinition {
        let mut generator = output_generator();
        let output_schema = (self.output)(&mut generator).map(|mut schema| {
            schema.insert("$defs".into(), generator.take_definitions(true).into());
            schema
        });
        let name = ToolName::from_static(self.name);
        ToolDefinition {
            name,
            output_schema,
            ..self.about.with_bullets(false, self.input_schema())
        }
    }
}
