//! Calls and results as they are stored.

use std::borrow::Cow;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::{Repair, ToolCall, ToolResult};
use crate::ToolError;
use crate::tool::output::StoredOutput;

#[derive(Serialize, Deserialize)]
#[serde(rename = "ToolCall")]
struct StoredCall<'a> {
    #[serde(default)]
    id: Cow<'a, str>,
    name: Cow<'a, str>,
    arguments: Cow<'a, str>,
}

impl Serialize for ToolCall {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [id, name, arguments] = [self.id(), self.name(), self.arguments()].map(Cow::from);
        StoredCall { id, name, arguments }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ToolCall {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredCall { id, name, arguments } = Deserialize::deserialize(deserializer)?;
        Ok(Self::new(name, arguments).with_id(id))
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename = "ToolResult")]
struct StoredResult {
    #[serde(default)]
    id: String,
    name: String,
    #[serde(flatten)]
    outcome: StoredOutcome,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    repairs: Vec<Repair>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum StoredOutcome {
    Output(StoredOutput),
    Error {
        code: String,
        message: String,
        #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "present")]
        data: Option<Value>,
    },
}

impl Serialize for ToolResult {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let outcome = match self.outcome() {
            Ok(output) => StoredOutcome::Output(output.into()),
            Err(error) => StoredOutcome::Error {
                code: error.code().into(),
                message: error.message().into(),
                data: error.data().cloned(),
            },
        };
        let (id, name) = (self.id().into(), self.name().into());
        StoredResult { id, name, outcome, repairs: self.repairs.clone() }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ToolResult {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let StoredResult { id, name, outcome, repairs } = Deserialize::deserialize(deserializer)?;
        let outcome = match outcome {
            StoredOutcome::Output(output) => Ok(output.try_into().map_err(D::Error::custom)?),
            StoredOutcome::Error { code, message, data } => {
                Err(data.into_iter().fold(ToolError::new(code, message), ToolError::with_data))
            }
        };
        Ok(Self { repairs, ..Self::new(&ToolCall::new(name, "").with_id(id), outcome) })
    }
}

/// Reads data that is there as `Some`, even if it is `null`.
pub(crate) fn present<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Value>, D::Error> {
    Value::deserialize(deserializer).map(Some)
}
