//! Checks arguments while serde decodes them, so that valid ones are read only once.
//!
//! The streaming validator never explains and never refuses. Wherever it cannot be sure that the
//! schema admits a value, it asks for the full check, which has the last word.

mod adapters;
mod fast_bounds;
mod swallowed;
#[cfg(test)]
mod tests;

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use adapters::Observed;
pub(super) use fast_bounds::FastBounds;
use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;
pub(crate) use swallowed::ErrorMark;
pub(super) use swallowed::Swallowed;

use super::Rules;
use super::number::Number;
use super::path::{Place, Step};
use super::rule::{ANY, JsonType, Rule, RuleId, Scalar};

pub(crate) struct StreamingValidator<'a> {
    rules: &'a Rules,
    levels_left: Cell<usize>,
    is_unsure: Cell<bool>,
    objects_entered: Cell<usize>,
    /// The hashes of the keys of each map that is being read. Serde lets a key of a map come twice.
    map_keys: RefCell<Vec<u64>>,
    /// The steps to the value that serde refused, innermost first.
    failure_path: RefCell<Vec<Step>>,
    swallowed: RefCell<Vec<Swallowed>>,
}

impl<'a> StreamingValidator<'a> {
    #[inline]
    pub(super) fn new(rules: &'a Rules, max_depth: usize) -> Self {
        Self {
            rules,
            levels_left: Cell::new(max_depth),
            is_unsure: Cell::new(false),
            objects_entered: Cell::new(0),
            map_keys: RefCell::default(),
            failure_path: RefCell::default(),
            swallowed: RefCell::default(),
        }
    }

    #[inline]
    pub fn decode<T: DeserializeOwned>(&self, json: &str) -> serde_json::Result<T> {
        let mut parser = serde_json::Deserializer::from_str(json);
        // The validator counts levels itself, against the host's limit.
        parser.disable_recursion_limit();
        let at = Position { validator: self, id: self.rules.root };
        let errors = ErrorMark::now();
        let value = T::deserialize(Observed { inner: &mut parser, at });
        self.swallowed.replace(errors.take_later());
        let value = value.map_err(|error| error.0)?;
        parser.end()?;
        Ok(value)
    }

    #[inline]
    pub(super) fn needs_full_check(&self) -> bool {
        self.is_unsure.get() || !self.swallowed.borrow().is_empty()
    }

    /// The errors that the type met and did not pass on, in a decode that succeeded.
    pub(super) fn into_swallowed(self) -> Vec<Swallowed> {
        self.swallowed.into_inner()
    }

    pub(super) fn place_of_failure(self) -> Place {
        Place(self.failure_path.into_inner().into_iter().rev().collect())
    }
}

/// Is told what serde reads next: a value, or the key of one.
trait Observer<'a>: Copy {
    fn at(self) -> Position<'a>;

    fn see(self, scalar: Scalar<'_>);
}

/// The place of a value in the schema.
#[derive(Clone, Copy)]
struct Position<'a> {
    validator: &'a StreamingValidator<'a>,
    id: RuleId,
}

impl<'a> Observer<'a> for Position<'a> {
    #[inline]
    fn at(self) -> Self {
        self
    }

    #[inline]
    fn see(self, scalar: Scalar<'_>) {
        let bounds = self.validator.rules.fast_bounds(self.id);
        match scalar {
            Scalar::Number(Number::Whole(number)) if bounds.integers.contains(&number) => {}
            Scalar::String(text) if bounds.strings.contains(&text.len()) => {}
            _ => self.check_by_rule(scalar),
        }
    }
}

impl<'a> Position<'a> {
    #[inline]
    pub fn require_full_check(self) {
        self.validator.is_unsure.set(true);
    }

    #[inline]
    fn require_full_check_unless(self, sure: bool) {
        if !sure {
            self.require_full_check();
        }
    }

    fn check_by_rule(self, scalar: Scalar<'_>) {
        let mut rules = self.validator.rules.alternatives(self.id);
        self.require_full_check_unless(
            rules.any(|(_, rule)| rule.conditions.is_empty() && rule.admits(scalar)),
        );
    }

    /// Steps into an array or an object; `None` if that is too deep.
    #[inline]
    pub fn enter(self, kind: JsonType) -> Option<Container<'a>> {
        let StreamingValidator { rules, levels_left, objects_entered, .. } = self.validator;
        objects_entered.set(objects_entered.get() + usize::from(kind == JsonType::Object));
        levels_left.set(levels_left.get().checked_sub(1)?);
        let bounds = rules.fast_bounds(self.id);
        let id = if kind == JsonType::Array { bounds.array } else { bounds.object };
        self.require_full_check_unless(id.is_some());
        let rule = rules.rule(id.unwrap_or(ANY));
        Some(Container {
            at: self,
            rule,
            count: 0,
            seen: 0,
            property: Cell::new(None),
            other_key: Cell::default(),
            other_keys: 0,
        })
    }
}

/// An array or an object that is being read.
struct Container<'a> {
    at: Position<'a>,
    rule: &'a Rule,
    pub count: usize,
    /// One bit for each property that came.
    seen: u64,
    /// The key that was read last: the index of a property, or else its text.
    property: Cell<Option<usize>>,
    other_key: Cell<String>,
    /// How many keys that are no property came.
    other_keys: usize,
}

/// Observes the next key.
impl<'a> Observer<'a> for &Container<'a> {
    #[inline]
    fn at(self) -> Position<'a> {
        Position { id: ANY, ..self.at }
    }

    #[inline]
    fn see(self, scalar: Scalar<'_>) {
        let key = match scalar {
            Scalar::String(key) => key,
            Scalar::Number(Number::Whole(key)) => return self.look_up_integer(key),
            _ => return self.at.require_full_check(),
        };
        // Models mostly write keys in the order of the schema.
        if self.rule.properties.get(self.count).is_some_and(|next| next.key == key) {
            self.property.set(Some(self.count));
        } else {
            self.look_up(key);
        }
    }
}

impl<'a> Container<'a> {
    #[cold]
    fn look_up_integer(&self, key: i128) {
        self.look_up(&key.to_string());
    }

    fn look_up(&self, key: &str) {
        self.property.set(self.rule.properties.iter().position(|property| property.key == key));
        if self.property.get().is_none() {
            let mut text = self.other_key.take();
            // A key is noted when the next one comes, so a map of one key needs no room for it.
            if self.other_keys > 0 {
                self.at.validator.map_keys.borrow_mut().push(FxBuildHasher.hash_one(&text));
            }
            key.clone_into(&mut text);
            self.other_key.set(text);
        }
    }

    #[inline]
    pub fn item(&self) -> Position<'a> {
        Position { id: self.rule.item(self.count), ..self.at }
    }

    /// The place of the value under the key that was read last.
    #[inline]
    pub fn value(&mut self) -> Position<'a> {
        self.count += 1;
        let id = match self.property.get() {
            Some(index) => {
                self.at.require_full_check_unless(self.seen & (1 << index) == 0);
                self.seen |= 1 << index;
                self.rule.properties[index].rule
            }
            None => self.other_value(),
        };
        Position { id, ..self.at }
    }

    fn other_value(&mut self) -> RuleId {
        self.other_keys += 1;
        let id = self.rule.entry(self.other_key.get_mut());
        self.at.require_full_check_unless(id.is_some());
        id.unwrap_or(ANY)
    }

    #[cold]
    pub fn failed_in(&self, kind: JsonType) {
        self.at.validator.failure_path.borrow_mut().push(match self.property.get() {
            _ if kind == JsonType::Array => Step::Item(self.count),
            Some(index) => Step::Key(self.rule.properties[index].key.clone()),
            None => Step::Key(self.other_key.take()),
        });
    }

    #[inline]
    pub fn leave(&self, kind: JsonType) {
        let StreamingValidator { rules, levels_left, .. } = self.at.validator;
        levels_left.set(levels_left.get() + 1);
        self.at.require_full_check_unless(if kind == JsonType::Array {
            self.rule.item_count.admits(self.count)
        } else {
            rules.fast_bounds(self.at.id).required & !self.seen == 0
                && self.rule.key_count.admits(self.count)
                && (self.other_keys < 2 || self.keys_were_distinct())
        });
    }

    fn keys_were_distinct(&self) -> bool {
        let mut noted = self.at.validator.map_keys.borrow_mut();
        noted.push(FxBuildHasher.hash_one(self.other_key.take()));
        let first = noted.len().saturating_sub(self.other_keys);
        noted[first..].sort_unstable();
        let distinct = noted[first..].windows(2).all(|pair| pair[0] != pair[1]);
        noted.truncate(first);
        distinct
    }
}
