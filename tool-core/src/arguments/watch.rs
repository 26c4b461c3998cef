//! Follows the rules while serde decodes, so that valid arguments are read once.
//!
//! The watch never explains and never refuses. It only notes *doubt* wherever it cannot be sure
//! that the schema admits what goes by, and the full check then has the last word.

use std::cell::{Cell, RefCell};

use serde::de::DeserializeOwned;

use super::Rules;
use super::path::{Place, Step};
use super::rule::{ANY, Id, Kind, Rule, Scalar};
use super::watched::Watched;

pub(crate) struct Watch<'a> {
    rules: &'a Rules,
    max_depth: usize,
    doubt: Cell<bool>,
    /// The steps to the value that serde refused, innermost first.
    trail: RefCell<Vec<Step>>,
}

impl<'a> Watch<'a> {
    pub(super) fn new(rules: &'a Rules, max_depth: usize) -> Self {
        Self { rules, max_depth, doubt: Cell::new(false), trail: RefCell::default() }
    }

    pub fn decode<T: DeserializeOwned>(&self, json: &str) -> serde_json::Result<T> {
        let mut parser = serde_json::Deserializer::from_str(json);
        // The watch counts levels itself, against the host's limit.
        parser.disable_recursion_limit();
        let at = At { watch: self, depth: 0, role: Role::Value(self.rules.root) };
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

/// What the next piece of JSON is to the schema.
#[derive(Clone, Copy)]
pub(super) struct At<'a> {
    watch: &'a Watch<'a>,
    depth: usize,
    role: Role<'a>,
}

#[derive(Clone, Copy)]
enum Role<'a> {
    Value(Id),
    Key(&'a Rule, &'a Cell<Key>),
}

pub(super) enum Key {
    Property(usize),
    Other(String),
}

impl Default for Key {
    fn default() -> Self {
        Self::Other(String::new())
    }
}

impl<'a> At<'a> {
    pub fn doubt(self) {
        self.watch.doubt.set(true);
    }

    fn doubt_unless(self, sure: bool) {
        if !sure {
            self.doubt();
        }
    }

    pub fn see(self, scalar: Scalar<'_>) {
        match (self.role, scalar) {
            (Role::Value(id), _) => {
                let mut rules = self.watch.rules.alternatives(id);
                self.doubt_unless(
                    rules.any(|(_, rule)| rule.conditions.is_empty() && rule.admits(scalar)),
                );
            }
            (Role::Key(object, found), Scalar::String(key)) => {
                let index = object.properties.iter().position(|property| property.key == key);
                found.set(index.map_or_else(|| Key::Other(key.to_owned()), Key::Property));
            }
            (Role::Key(..), _) => self.doubt(),
        }
    }

    /// Steps into an array or an object; `None` if that is too deep.
    pub fn enter(self, kind: Kind) -> Option<Inside<'a>> {
        let rules = self.watch.rules;
        let mut fitting =
            rules.taking(if let Role::Value(id) = self.role { id } else { ANY }, kind);
        let rule = match (fitting.next(), fitting.next()) {
            (Some((_, rule)), None)
                if rule.conditions.is_empty() && rule.choices.is_none() && !rule.unique_items =>
            {
                rule
            }
            _ => {
                self.doubt();
                rules.alternatives(ANY).next()?.1
            }
        };
        let at = Self { depth: self.depth + 1, ..self };
        (at.depth <= self.watch.max_depth).then_some(Inside { at, rule, count: 0, seen: 0 })
    }
}

/// An array or an object that is being read.
pub(super) struct Inside<'a> {
    at: At<'a>,
    rule: &'a Rule,
    pub count: usize,
    /// One bit for each property that came.
    seen: u128,
}

impl<'a> Inside<'a> {
    pub fn item(&self) -> At<'a> {
        At { role: Role::Value(self.rule.item(self.count)), ..self.at }
    }

    pub fn key<'k>(&self, found: &'k Cell<Key>) -> At<'k>
    where
        'a: 'k,
    {
        At { role: Role::Key(self.rule, found), ..self.at }
    }

    pub fn value(&mut self, key: &Key) -> At<'a> {
        self.count += 1;
        let id = match key {
            Key::Property(index) => {
                let bit = bit(*index);
                self.at.doubt_unless(self.seen & bit == 0);
                self.seen |= bit;
                self.rule.properties.get(*index).map(|property| property.rule)
            }
            Key::Other(key) => self.rule.entry(key),
        };
        self.at.doubt_unless(id.is_some());
        At { role: Role::Value(id.unwrap_or(ANY)), ..self.at }
    }

    #[cold]
    pub fn failed_at(&self, key: Option<&Key>) {
        self.at.watch.trail.borrow_mut().extend(match key {
            None => Some(Step::Item(self.count)),
            Some(Key::Other(key)) => Some(Step::Key(key.clone())),
            Some(Key::Property(index)) => {
                self.rule.properties.get(*index).map(|it| Step::Key(it.key.clone()))
            }
        });
    }

    pub fn leave_array(&self) {
        self.at.doubt_unless(self.rule.item_count.admits(self.count));
    }

    pub fn leave_object(&self) {
        let mut properties = self.rule.properties.iter().enumerate();
        let complete = properties.all(|(index, it)| !it.required || self.seen & bit(index) != 0);
        self.at.doubt_unless(complete && self.rule.key_count.admits(self.count));
    }
}

/// A property past the last bit never counts as seen, which at worst raises doubt.
fn bit(index: usize) -> u128 {
    if index < 128 { 1 << index } else { 0 }
}
