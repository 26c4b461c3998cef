//! A tool's arguments: decoded for the tool, and as hooks and people are shown them.

use serde_json::Value;

use super::parts::DynTool;
use crate::arguments::{self, Decoded, Decoder, Json, Secrets, Settings, parse_trusted};
use crate::registry::handler::Input;
use crate::registry::schemas::InputSchema;
use crate::tool::ToolError;
use crate::tool::wording::name_listing;

impl DynTool {
    #[inline]
    pub(crate) fn decode<'a>(
        &self,
        json: &'a str,
        settings: Settings<'_>,
    ) -> Result<Decoded<'a, Input>, ToolError> {
        let decoder = self.input_schema().decoder.as_ref().map_err(String::as_str)?;
        let outcome = decoder.decode(json, settings, &|arguments| self.handler().decode(arguments));
        outcome.map_err(|message| ToolError::new(ToolError::INVALID_INPUT, message))
    }

    /// Arguments that this tool has decoded, with its defaults filled in.
    pub(in crate::registry) fn arguments_with_defaults<'a>(&self, json: &'a str) -> Json<'a> {
        self.with_current_decoder(|decoder| decoder.with_defaults(json))
    }

    /// The definition with its schemas as they were given.
    #[cfg(feature = "contract")]
    pub(crate) fn as_declared(&self) -> &crate::ToolDefinition {
        &self.0.definition
    }

    /// `None` for a tool that no registry takes.
    #[inline]
    pub(in crate::registry) fn decoder(&self) -> Option<&Decoder> {
        self.input_schema().decoder.as_ref().ok()
    }

    /// Decoded arguments with their defaults, and without their secrets.
    pub(in crate::registry) fn redacted(&self, json: &str) -> Value {
        let mut arguments = self.arguments_with_defaults(json);
        self.decoder().filter(|it| it.has_secrets()).map(|it| it.redact(&mut arguments));
        arguments.to_value()
    }

    pub(crate) fn has_secrets(&self) -> bool {
        self.decoder().is_some_and(Decoder::has_secrets)
    }

    pub(crate) fn secrets_in(&self, json: &str) -> Secrets {
        let decoder = self.decoder().filter(|decoder| decoder.has_secrets());
        decoder.map(|decoder| decoder.redact(&mut parse_trusted(json))).unwrap_or_default()
    }

    /// Refuses decoded arguments that leave out a key whose default nobody can be shown.
    pub(in crate::registry) fn refuse_hidden_defaults(&self, json: &str) -> Result<(), ToolError> {
        let Some(decoder) = self.decoder() else { return Ok(()) };
        let places = decoder.hidden_defaults(json, &|arguments| self.handler().decode(arguments));
        if places.is_empty() {
            return Ok(());
        }
        let keys = name_listing(places.iter().map(String::as_str));
        tracing::warn!(
            tool = self.name(),
            "no hook can see the default of {keys}; derive `Serialize` for its type, or make it an `Option`"
        );
        let message = format!(
            "the call has to be approved exactly as it will run, so call again with a value for {keys}"
        );
        Err(ToolError::new(ToolError::INVALID_INPUT, message))
    }

    /// A field's default, such as today's date, may have changed since the tool was registered.
    pub(in crate::registry) fn with_current_decoder<T: Default>(
        &self,
        read: impl FnOnce(&Decoder) -> T,
    ) -> T {
        let Some(registered) = self.decoder() else { return T::default() };
        let current = registered
            .has_unreported_defaults()
            .then(|| self.handler().current_schema())
            .flatten()
            .filter(|schema| *schema != self.0.definition.input_schema)
            .and_then(|schema| InputSchema::new(schema.as_value(), self.0.origin).decoder.ok());
        read(current.as_ref().unwrap_or(registered))
    }

    /// The tool with its examples as the portable schema admits them, or what is wrong with one.
    pub(in crate::registry) fn with_checked_examples(self) -> Result<Self, String> {
        let check = |example: &Value| {
            let json = example.to_string();
            match self.decode(&json, Settings { is_example: true, ..Settings::STRICT }) {
                Ok(decoded) => Ok(arguments::parse_checked(&decoded.json)),
                Err(error) => {
                    Err(format!("its example {json} would be refused: {}", error.message()))
                }
            }
        };
        let examples = self.examples().iter().map(check).collect::<Result<Vec<_>, _>>()?;
        Ok(if examples.is_empty() { self } else { self.redefine(|tool| tool.examples = examples) })
    }
}
