//! Values that the schema does not admit but the type decodes by itself, such as `"a, b"` for a
//! list that splits on commas. A repair would change their meaning, so they stay as they are.
//!
//! The arguments are first repaired in full and checked. The type is then shown one sample of each
//! kind of repair as the model sent it. If it takes any, the arguments are repaired once more,
//! without those kinds.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::Rules;
use super::coerce::JSON_IN_STRING;
use super::explain::{self, Problems};
use super::path::{Path, Place};
use super::probe::{NONSENSE_VALUE, Probe};
use super::repair::WRAPPED;
use super::rule::{JsonType, RuleId, Scalar};

/// A type that takes all of these takes any JSON, and so has decoded nothing.
const NONSENSE: [&str; 2] = [NONSENSE_VALUE, "false"];

/// A rule, and the words for a change under it.
type RepairKind = (RuleId, &'static str);

#[derive(Default)]
pub(super) struct CustomDecoding {
    samples: BTreeMap<RepairKind, (Place, Value)>,
    kept: BTreeSet<RepairKind>,
    /// The kept values whose constraints cannot be checked.
    pub problems: Problems,
}

impl CustomDecoding {
    /// Whether `value` is to stay as it is, although `change` would make it fit.
    pub fn keeps(
        &mut self,
        rules: &Rules,
        id: RuleId,
        value: &Value,
        path: &Path<'_>,
        change: &'static str,
    ) -> bool {
        // A type that splits any text would make nonsense of `"[\"a\", \"b\"]"` or of `"null"`.
        let holds_json = change == JSON_IN_STRING || *value == "null";
        // An enum may take any word as its catch-all variant, and its aliases are found elsewhere.
        let is_enum = rules.alternatives(id).any(|(_, rule)| rule.choices.is_some());
        if holds_json || is_enum || Scalar::of(value).is_none() {
            return false;
        }
        if self.kept.contains(&(id, change)) {
            if change == WRAPPED && may_hold_several(value) && has_constraints(rules, id) {
                self.problems.add(|| (path.short_place(), explain::mismatch(rules, id, value)));
            }
            return true;
        }
        self.samples.entry((id, change)).or_insert_with(|| (path.place(), value.clone()));
        false
    }

    /// Shows the type each sample within the `repaired` arguments, and says whether it took any.
    pub fn find(&mut self, repaired: &Value, probe: &Probe<'_>) -> bool {
        for (kind, (place, sent)) in std::mem::take(&mut self.samples) {
            let takes = |json: &str| {
                probe
                    .with_replacement(repaired, &place, &|_| json.into())
                    .is_some_and(|decoded| decoded.is_ok())
            };
            if takes(&sent.to_string()) && !NONSENSE.into_iter().all(takes) {
                self.kept.insert(kind);
            }
        }
        !self.kept.is_empty()
    }
}

fn may_hold_several(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.chars().all(char::is_alphanumeric))
}

/// Whether a list asks something that its items could break once the type has split them.
fn has_constraints(rules: &Rules, id: RuleId) -> bool {
    rules.taking(id, JsonType::Array).any(|(_, list)| {
        let mut items = rules.alternatives(list.items);
        list.item_count.max.is_some()
            || list.unique_items
            || items.any(|(_, item)| item.pattern.is_some() || item.characters.min > 0)
    })
}
