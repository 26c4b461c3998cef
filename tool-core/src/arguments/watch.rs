//! Follows the rules while serde decodes, so that valid arguments are read once.
//!
//! The watch never explains and never refuses. It only notes *doubt* wherever it cannot be sure
//! that the schema admits what goes by, and the full check then has the last word.

use std::cell::{Cell, RefCell};
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use serde::de::DeserializeOwned;

use super::Rules;
use super::path::{Place, Step};
use super::rule::{ANY, Id, Kind, Number, Rule, Scalar};
use super::watched::Watched;

pub(crate) struct Watch<'a> {
    rules: &'a Rules,
    levels_left: Cell<usize>,
    doubt: Cell<bool>,
    /// The hashes of the keys of each map that is being read. Serde lets a key of a map come twice.
    map_keys: RefCell<Vec<u64>>,
    /// The steps to the value that serde refused, innermost first.
    trail: RefCell<Vec<Step>>,
}

impl<'a> Watch<'a> {
    pub(super) fn new(rules: &'a Rules, max_depth: usize) -> Self {
        Self {
            rules,
            levels_left: Cell::new(max_depth),
            doubt: Cell::new(false),
            map_keys: RefCell::default(),
            trail: RefCell::default(),
        }
    }

    #[inline]
    pub fn decode<T: DeserializeOwned>(&self, json: &str) -> serde_json::Result<T> {
        let mut parser = serde_json::Deserializer::from_str(json);
        // The watch counts levels itself, against the host's limit.
        parser.disable_recursion_limit();
        let at = At { watch: self, id: self.rules.root };
        let value = T::deserialize(Watched { inner: &mut parser, at })?;
        parser.end()?;
        Ok(value)
    }

    pub(super) fn has_doubt(&self) -> bool {
        self.doubt.get()
    }

    pub(super) fn place_of_failure(self) -> Place {
        Place(self.trail.into_inner().into_iter().rev().collect())
    }
}

/// Is told what serde reads next: a value, or the key of one.
pub(super) trait Observer<'a>: Copy {
    fn at(self) -> At<'a>;

    fn see(self, scalar: Scalar<'_>);
}

/// The place of a value in the schema.
#[derive(Clone, Copy)]
pub(super) struct At<'a> {
    watch: &'a Watch<'a>,
    id: Id,
}

impl<'a> Observer<'a> for At<'a> {
    #[inline]
    fn at(self) -> Self {
        self
    }

    #[inline]
    fn see(self, scalar: Scalar<'_>) {
        let glance = self.watch.rules.glance(self.id);
        match scalar {
            Scalar::Number(Number::Whole(number)) if glance.integers.contains(&number) => {}
            Scalar::String(text) if glance.strings.contains(&text.len()) => {}
            _ => self.look_closer(scalar),
        }
    }
}

impl<'a> At<'a> {
    #[inline]
    pub fn doubt(self) {
        self.watch.doubt.set(true);
    }

    #[inline]
    fn doubt_unless(self, sure: bool) {
        if !sure {
            self.doubt();
        }
    }

    fn look_closer(self, scalar: Scalar<'_>) {
        let mut rules = self.watch.rules.alternatives(self.id);
        self.doubt_unless(rules.any(|(_, rule)| rule.conditions.is_empty() && rule.admits(scalar)));
    }

    /// Steps into an array or an object; `None` if that is too deep.
    #[inline]
    pub fn enter(self, kind: Kind) -> Option<Inside<'a>> {
        let Watch { rules, levels_left, .. } = self.watch;
        levels_left.set(levels_left.get().checked_sub(1)?);
        let glance = rules.glance(self.id);
        let id = if kind == Kind::Array { glance.array } else { glance.object };
        self.doubt_unless(id.is_some());
        let rule = rules.rule(id.unwrap_or(ANY));
        Some(Inside {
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
pub(super) struct Inside<'a> {
    at: At<'a>,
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
impl<'a> Observer<'a> for &Inside<'a> {
    #[inline]
    fn at(self) -> At<'a> {
        At { id: ANY, ..self.at }
    }

    #[inline]
    fn see(self, scalar: Scalar<'_>) {
        let key = match scalar {
            Scalar::String(key) => key,
            Scalar::Number(Number::Whole(key)) => return self.look_up_integer(key),
            _ => return self.at.doubt(),
        };
        // Models mostly write keys in the order of the schema.
        if self.rule.properties.get(self.count).is_some_and(|next| next.key == key) {
            self.property.set(Some(self.count));
        } else {
            self.look_up(key);
        }
    }
}

impl<'a> Inside<'a> {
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
                self.at.watch.map_keys.borrow_mut().push(FxBuildHasher.hash_one(&text));
            }
            key.clone_into(&mut text);
            self.other_key.set(text);
        }
    }

    #[inline]
    pub fn item(&self) -> At<'a> {
        At { id: self.rule.item(self.count), ..self.at }
    }

    /// The place of the value under the key that was read last.
    #[inline]
    pub fn value(&mut self) -> At<'a> {
        self.count += 1;
        let id = match self.property.get() {
            Some(index) => {
                self.at.doubt_unless(self.seen & (1 << index) == 0);
                self.seen |= 1 << index;
                self.rule.properties[index].rule
            }
            None => self.other_value(),
        };
        At { id, ..self.at }
    }

    fn other_value(&mut self) -> Id {
        self.other_keys += 1;
        let id = self.rule.entry(self.other_key.get_mut());
        self.at.doubt_unless(id.is_some());
        id.unwrap_or(ANY)
    }

    #[cold]
    pub fn failed_in(&self, kind: Kind) {
        self.at.watch.trail.borrow_mut().push(match self.property.get() {
            _ if kind == Kind::Array => Step::Item(self.count),
            Some(index) => Step::Key(self.rule.properties[index].key.clone()),
            None => Step::Key(self.other_key.take()),
        });
    }

    #[inline]
    pub fn leave(&self, kind: Kind) {
        let Watch { rules, levels_left, .. } = self.at.watch;
        levels_left.set(levels_left.get() + 1);
        self.at.doubt_unless(if kind == Kind::Array {
            self.rule.item_count.admits(self.count)
        } else {
            rules.glance(self.at.id).required & !self.seen == 0
                && self.rule.key_count.admits(self.count)
                && (self.other_keys < 2 || self.keys_were_distinct())
        });
    }

    fn keys_were_distinct(&self) -> bool {
        let mut noted = self.at.watch.map_keys.borrow_mut();
        noted.push(FxBuildHasher.hash_one(self.other_key.take()));
        let first = noted.len().saturating_sub(self.other_keys);
        noted[first..].sort_unstable();
        let distinct = noted[first..].windows(2).all(|pair| pair[0] != pair[1]);
        noted.truncate(first);
        distinct
    }
}
