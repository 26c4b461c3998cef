//! Where in the arguments a value is.

use std::fmt;

use serde_json::Value;

use crate::tool::wording::{clip, head};

/// A place in the arguments. It lives on the stack, so a walk pays nothing until it reports.
#[derive(Clone, Copy)]
pub(super) enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a str),
    Item(&'a Path<'a>, usize),
    /// An item of a tuple, which means something else at another index.
    Position(&'a Path<'a>, usize),
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    Key(String),
    Item(usize),
    Position(usize),
}

/// A path that outlives the walk.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Place(pub Vec<Step>);

impl Path<'_> {
    pub fn place(&self) -> Place {
        self.place_with(|key| key)
    }

    /// The place for a message. It copies no more of a key than is shown.
    pub fn short_place(&self) -> Place {
        self.place_with(head)
    }

    fn place_with(&self, part: fn(&str) -> &str) -> Place {
        let (parent, step) = match *self {
            Self::Root => return Place::default(),
            Self::Key(parent, key) => (parent, Step::Key(part(key).to_owned())),
            Self::Item(parent, index) => (parent, Step::Item(index)),
            Self::Position(parent, index) => (parent, Step::Position(index)),
        };
        let mut place = parent.place_with(part);
        place.0.push(step);
        place
    }
}

impl Place {
    /// Whether this is `outer`, or a place inside it.
    pub fn is_within(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0)
    }

    pub fn value_mut<'a>(&self, arguments: &'a mut Value) -> Option<&'a mut Value> {
        self.0.iter().try_fold(arguments, |value, step| match step {
            Step::Key(key) => value.get_mut(key),
            Step::Item(index) | Step::Position(index) => value.get_mut(index),
        })
    }
}

impl PartialEq for Step {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Key(ours), Self::Key(theirs)) => ours == theirs,
            (
                Self::Item(ours) | Self::Position(ours),
                Self::Item(theirs) | Self::Position(theirs),
            ) => ours == theirs,
            _ => false,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, step) in self.0.iter().enumerate() {
            match step {
                Step::Item(index) | Step::Position(index) => write!(f, "[{index}]")?,
                Step::Key(key)
                    if key.is_empty()
                        || key.contains(|c: char| !c.is_alphanumeric() && c != '_' && c != '-') =>
                {
                    write!(f, "[{:?}]", clip(key))?;
                }
                Step::Key(key) => write!(f, "{}{}", if depth == 0 { "" } else { "." }, clip(key))?,
            }
        }
        Ok(())
    }
}
