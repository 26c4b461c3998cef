//! What a schema asks of one value, in a form that is quick to check.

use std::cmp::Ordering;

use regex_lite::Regex;

use super::json::{Json, JsonType};
use super::number::{Decimal, Number};
use crate::schema::{Origin, StringFormat};

/// The index of a rule in its [`Rules`].
pub(crate) type RuleId = usize;

/// The rule that admits everything.
pub(crate) const ANY: RuleId = 0;

/// The rules of a schema. Each id stands for the alternatives that a value may fit.
#[derive(Debug)]
#[expect(clippy::struct_excessive_bools, reason = "each spares most calls a walk")]
pub(crate) struct Rules {
    pub by_id: Vec<Rule>,
    pub root: RuleId,
    pub origin: Origin,
    pub has_defaults: bool,
    /// Whether some object of a Rust type has both named keys and others.
    pub has_flattened_map: bool,
    pub has_untagged_enum: bool,
    pub hides_defaults: bool,
    pub has_hosts_defaults: bool,
    pub has_secrets: bool,
    /// Whether the arguments have the keys of a `Paging`.
    pub is_paged: bool,
}

impl Rules {
    #[inline]
    pub fn rule(&self, id: RuleId) -> &Rule {
        &self.by_id[id]
    }

    /// The rules of which a value must fit one, each with its own id.
    #[inline]
    pub fn alternatives(&self, id: RuleId) -> impl Iterator<Item = (RuleId, &Rule)> + Clone {
        self.by_id[id].alternatives.iter().map(|&id| (id, &self.by_id[id]))
    }

    /// The alternatives that are about values of `kind`.
    #[inline]
    pub fn taking(
        &self,
        id: RuleId,
        kind: JsonType,
    ) -> impl Iterator<Item = (RuleId, &Rule)> + Clone {
        self.alternatives(id).filter(move |(_, rule)| rule.takes(kind))
    }

    /// Whether a scalar is admitted, or an array or object is at least of the right kind.
    pub fn fits(&self, id: RuleId, value: &Json<'_>) -> bool {
        self.taking(id, value.kind()).any(|(_, rule)| !value.is_scalar() || rule.admits(value))
    }

    /// The integer that a float such as `5.0` stands for, where only integers are admitted.
    pub fn as_integer(&self, id: RuleId, value: &Json<'_>) -> Option<i64> {
        let takes = |kind| self.taking(id, kind).next().is_some();
        value.as_whole_float().filter(|_| takes(JsonType::Integer) && !takes(JsonType::Number))
    }

    pub fn with_default(&self) -> impl Iterator<Item = &Property> {
        let properties = self.by_id.iter().flat_map(|rule| &rule.properties);
        properties.filter(|property| property.default.is_some())
    }

    /// The format that `value` is meant to have.
    pub fn format(&self, id: RuleId, value: &Json<'_>) -> Option<&'static StringFormat> {
        self.taking(id, value.kind()).find_map(|(_, rule)| rule.format)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Rule {
    /// Only its own id, unless this is a union, which asks nothing itself.
    pub alternatives: Vec<RuleId>,
    /// Whether the alternatives are the variants of an untagged enum.
    pub is_untagged: bool,
    pub is_secret: bool,
    /// Other names for some of the choices, each with the real one.
    pub value_aliases: Vec<(String, String)>,
    pub kind: Option<JsonType>,
    pub choices: Option<Vec<Json<'static>>>,
    pub lower: Option<Bound>,
    pub upper: Option<Bound>,
    /// The bounds of the Rust type, which only matter to a value beyond them.
    pub width: Option<(Number, Number)>,
    pub multiple_of: Option<Number>,
    pub characters: Count,
    pub pattern: Option<Regex>,
    pub format: Option<&'static StringFormat>,
    pub item_count: Count,
    pub unique_items: bool,
    pub leading_items: Vec<RuleId>,
    pub items: RuleId,
    pub key_count: Count,
    pub properties: Vec<Property>,
    pub patterned_keys: Vec<(Regex, RuleId)>,
    /// The rule for the values of all other keys; `None` if there may be none.
    pub other_keys: Option<RuleId>,
    pub conditions: Vec<Condition>,
}

#[derive(Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "they are separate facts")]
pub(crate) struct Property {
    pub key: String,
    pub rule: RuleId,
    pub required: bool,
    /// Whether `null` says something other than leaving the key out.
    pub null_is_a_value: bool,
    pub aliases: Vec<String>,
    pub default: Option<Json<'static>>,
    pub reports_default: bool,
    /// Whether the type may fill in a value that the schema does not show.
    pub hides_default: bool,
    pub has_hosts_default: bool,
}

/// The rarer keywords, each with its own words for a value that breaks it.
#[derive(Debug)]
pub(crate) struct Condition {
    pub test: Test,
    pub wording: String,
}

#[derive(Debug)]
pub(crate) enum Test {
    Either { when: RuleId, then: RuleId, otherwise: RuleId },
    Contains(RuleId, Count),
    Keys(RuleId),
    Together(String, Vec<String>),
}

impl Rule {
    /// Whether this rule is about values of that kind, whatever else it asks.
    #[inline]
    pub fn takes(&self, kind: JsonType) -> bool {
        self.kind
            .is_none_or(|own| own == kind || (own == JsonType::Number && kind == JsonType::Integer))
    }

    /// Whether a scalar meets everything but the conditions.
    #[inline]
    pub fn admits(&self, scalar: &Json<'_>) -> bool {
        let is_valid = match scalar {
            Json::String(text) => self.takes(JsonType::String) && self.admits_text(text),
            Json::Integer(whole) => {
                self.takes(JsonType::Integer) && self.admits_number(Number::Whole((*whole).into()))
            }
            _ => {
                self.takes(scalar.kind())
                    && scalar.as_number().is_none_or(|it| self.admits_number(it))
            }
        };
        is_valid
            && self
                .choices
                .as_ref()
                .is_none_or(|choices| choices.iter().any(|it| it.equals(scalar)))
    }

    #[inline]
    fn admits_text(&self, text: &str) -> bool {
        self.characters.admits_text(text)
            && self.pattern.as_ref().is_none_or(|pattern| pattern.is_match(text))
            && self.format.is_none_or(|format| format.admits(text))
            && (!self.bounds_a_decimal() || self.admits_decimal(text))
    }

    #[expect(clippy::inline_always, reason = "most of it folds away for an integer")]
    #[inline(always)]
    fn admits_number(&self, number: Number) -> bool {
        self.lower
            .is_none_or(|bound| bound.admits(number.partial_cmp(&bound.limit), Ordering::Greater))
            && self
                .upper
                .is_none_or(|bound| bound.admits(number.partial_cmp(&bound.limit), Ordering::Less))
            && self.multiple_of.is_none_or(|step| number.is_multiple_of(step))
            && self.width.is_none_or(|(min, max)| min <= number && number <= max)
    }

    /// A type that takes a number in a string too is held to the same bounds in both forms.
    fn admits_decimal(&self, text: &str) -> bool {
        let Some(decimal) = Decimal::parse(text) else { return true };
        let holds = |bound: Bound, side| bound.admits(decimal.compare(bound.limit), side);
        self.lower.is_none_or(|bound| holds(bound, Ordering::Greater))
            && self.upper.is_none_or(|bound| holds(bound, Ordering::Less))
    }

    #[inline]
    pub fn bounds_a_decimal(&self) -> bool {
        self.kind == Some(JsonType::String) && (self.lower.is_some() || self.upper.is_some())
    }

    pub fn item(&self, index: usize) -> RuleId {
        self.leading_items.get(index).copied().unwrap_or(self.items)
    }

    pub fn property(&self, key: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.key == key)
    }

    /// The property that `key` is another name for.
    pub fn aliased(&self, key: &str) -> Option<&Property> {
        self.properties.iter().find(|property| property.aliases.iter().any(|alias| alias == key))
    }

    /// The property that `name` is the key or an alias of.
    pub fn named(&self, name: &str) -> Option<&Property> {
        self.property(name).or_else(|| self.aliased(name))
    }

    /// The first rule for the value under `key`; `None` if the key does not belong.
    pub fn entry(&self, key: &str) -> Option<RuleId> {
        self.entries(key).next()
    }

    /// All rules for the value under `key`: its property's and those of the patterns that match it.
    pub fn entries(&self, key: &str) -> impl Iterator<Item = RuleId> {
        let patterned = self.patterned_keys.iter().filter(|(pattern, _)| pattern.is_match(key));
        let own = self.property(key).map(|property| property.rule);
        let mut named = own.into_iter().chain(patterned.map(|(_, id)| *id));
        named.next().or(self.other_keys).into_iter().chain(named)
    }

    /// Whether an object has both named keys and others.
    pub fn has_flattened_map(&self) -> bool {
        !self.properties.is_empty()
            && (self.other_keys.is_some() || !self.patterned_keys.is_empty())
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Bound {
    pub limit: Number,
    pub inclusive: bool,
}

impl Bound {
    /// Whether a value that compares so with the limit is on the right `side` of it.
    #[inline]
    fn admits(self, order: Option<Ordering>, side: Ordering) -> bool {
        order == Some(side) || (self.inclusive && order == Some(Ordering::Equal))
    }
}

/// How many characters, items or keys there may be.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Count {
    pub min: usize,
    pub max: Option<usize>,
}

impl Count {
    pub fn admits(self, count: usize) -> bool {
        count >= self.min && self.max.is_none_or(|max| count <= max)
    }

    fn admits_text(self, text: &str) -> bool {
        // A character has one to four bytes, which mostly settles it without counting.
        (self.admits(text.len()) && self.admits(text.len().div_ceil(4)))
            || self.admits(text.chars().count())
    }
}
