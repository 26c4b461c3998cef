//! Finds an author's mistakes that show only once a parameter's type has a schema.

use serde_json::Value;

use super::Rules;
use super::aliases::Aliases;
use super::check::Check;
use super::rule::JsonType;

impl Rules {
    /// Why a value could reach the tool under `key` without meeting these constraints.
    pub fn constraint_error(
        &self,
        key: &str,
        constraints: &[&str],
        default: Option<&Value>,
    ) -> Option<String> {
        let id = self.alternatives(self.root).find_map(|(_, root)| root.entry(key))?;
        let takes = |kind| self.taking(id, kind).next().is_some();
        // A decimal type says by a pattern that its strings are numbers, and the range holds for them.
        let takes_any_text = self
            .taking(id, JsonType::String)
            .any(|(_, rule)| rule.choices.is_none() && rule.pattern.is_none());
        let unsuited = constraints.iter().find_map(|constraint| match *constraint {
            "range" if !takes(JsonType::Integer) => Some(("range", "is no number")),
            "range" if takes_any_text => Some(("range", "can also be a string")),
            "length"
                if ![JsonType::String, JsonType::Array, JsonType::Object]
                    .into_iter()
                    .any(takes) =>
            {
                Some(("length", "is no string, array or object"))
            }
            "pattern" if !takes(JsonType::String) => Some(("pattern", "is no string")),
            _ => None,
        });
        if let Some((option, reason)) = unsuited {
            return Some(format!(
                "`{option}` cannot hold for `{key}`, which {reason} in JSON; remove it, and check the value in the tool"
            ));
        }
        let default =
            default.filter(|default| !Check::new(self, &Aliases::default()).admits(id, default))?;
        Some(format!(
            "the default of `{key}`, {default}, breaks its constraints; choose one that meets them, or make the parameter an `Option`"
        ))
    }
}
