//! Calls and results as they are stored.

use std::borrow::Cow;

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

use super::json::present;
use super::output::StoredOutput;
use super::{Repair, ToolCall, ToolError, ToolResult};

#[derive(Serialize, Deserialize)]
#[serde(rename = "ToolCall")]
pub(crate) struct StoredCall<'a> {
    #[serde(default)]
    id: Cow<'a, str>,
    pub key: Option<Cow<'a, str>>,
    name: Cow<'a, str>,
    arguments: Cow<'a, str>,
}

impl From<StoredCall<'_>> for ToolCall {
    fn from(StoredCall { id, key, name, arguments }: StoredCall<'_>) -> Self {
        key.into_iter().fold(Self::new(name, arguments).with_id(id), Self::with_key)
    }
}

impl Serialize for ToolCall {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let [id, name, arguments] = [self.id(), self.name(), self.arguments()].map(Cow::from);
        StoredCall { id, key: Some(self.key().into()), name, arguments }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for ToolCall {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        StoredCall::deserialize(deserializer).map(Self::from)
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
        let mut result = Self::new(&ToolCall::new(name, "").with_id(id), outcome);
        result.repairs = repairs;
        Ok(result)
    }
}
