//! One version of a schema, and the keywords in it that the validator cannot vouch for.

use serde_json::Value;

use crate::adapters::contract::schemas::{nodes, target, without};
use crate::adapters::contract::unenforced::{is_unenforced, is_unusable_pattern};
use crate::arguments::validator::{Place, Rules, Step};
use crate::schema::{ALIASES, ExactSchema, Node, Origin, is_well_formed};

const REFERENCES: [&str; 3] = ["$ref", "$dynamicRef", "$recursiveRef"];

pub(super) struct Version {
    raw: Value,
    exact: ExactSchema,
    pub rules: Rules,
}

impl Version {
    pub fn new(raw: Value, origin: Origin) -> Result<Self, String> {
        // Servers write look-aheads, which must not hide what else has changed.
        let exact = ExactSchema::new(&without(raw.clone(), is_unusable_pattern), origin);
        Ok(Self { rules: Rules::of(&exact)?, raw, exact })
    }

    /// The malformed keywords, but for those in a parameter that `other` has too.
    pub fn malformed(&self, other: &Self) -> Vec<(Place, &String)> {
        self.changed(other, |_, node, keyword| is_malformed(keyword, &node[keyword]))
    }

    /// The unenforced keywords that a call of `old` may break.
    pub fn unenforced(&self, old: &Self) -> Vec<(Place, &String)> {
        let is_new = |(key, schema): (&str, &Value)| {
            let mut forms = old.rules.alternatives(old.rules.root);
            forms.all(|(_, form)| form.entry(key).is_none()) && schema.get(ALIASES).is_none()
        };
        self.changed(old, |place, node, keyword| {
            is_unenforced(&self.raw, &self.exact, node, keyword)
                && !self.parameter(place).is_some_and(is_new)
        })
    }

    /// The keywords that are wanted, outside the parameters that mean the same in `other`.
    fn changed(
        &self,
        other: &Self,
        is_wanted: impl Fn(&Place, &Node, &str) -> bool,
    ) -> Vec<(Place, &String)> {
        let (ours, theirs, nodes) = (&self.raw, &other.raw, nodes(&self.raw));
        let keeps_targets = nodes.iter().all(|(_, node)| {
            let mut references = REFERENCES.iter().filter_map(|keyword| node.get(*keyword));
            references
                .all(|it| target(ours, it).is_some() && target(ours, it) == target(theirs, it))
        });
        // Any other keyword at the root, such as `allOf`, may ask something of a parameter too.
        let keeps_root = ours.as_object().into_iter().flatten().all(|(keyword, value)| {
            matches!(keyword.as_str(), "properties" | "required" | "$defs" | "definitions")
                || *value == theirs[keyword]
        });
        let is_kept = |(key, schema): (&str, &Value)| {
            keeps_targets && keeps_root && *schema == theirs["properties"][key]
        };
        let mut found = Vec::new();
        for (place, node) in &nodes {
            let wanted = node.keys().filter(|keyword| is_wanted(place, node, keyword));
            let changed = wanted.filter(|_| !self.parameter(place).is_some_and(is_kept));
            found.extend(changed.map(|keyword| (place.clone(), keyword)));
        }
        found
    }

    /// The key and the schema of the parameter that `place` is in.
    fn parameter<'a>(&'a self, place: &'a Place) -> Option<(&'a str, &'a Value)> {
        let Step::Key(key) = place.0.first()? else { return None };
        Some((key, self.raw["properties"].get(key)?))
    }
}

/// The validator reads such a keyword as absent, and the server may not.
fn is_malformed(keyword: &str, value: &Value) -> bool {
    let is_schema = |value: &Value| value.is_object() || value.is_boolean();
    let is_list = |is_item: fn(&Value) -> bool| {
        value.as_array().is_some_and(|items| items.iter().all(is_item))
    };
    !match keyword {
        "type" => value.is_string() || is_list(Value::is_string),
        "required" => is_list(Value::is_string),
        "allOf" | "anyOf" | "oneOf" => is_list(is_schema),
        "items" => is_schema(value) || is_list(is_schema),
        "additionalProperties" | "not" => is_schema(value),
        "properties" => value.as_object().is_some_and(|it| it.values().all(is_schema)),
        "exclusiveMinimum" | "exclusiveMaximum" => value.is_number() || value.is_boolean(),
        "multipleOf" => value.as_f64().is_some_and(|step| step > 0.0),
        "minLength" | "maxLength" | "minItems" | "maxItems" => value.is_u64(),
        _ => is_well_formed(keyword, value),
    }
}
