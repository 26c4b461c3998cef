//! Where in the arguments a value is.

use std::fmt;

use crate::tool::wording::{clip, head};

/// A place in the arguments. It lives on the stack, so a walk pays nothing until it reports.
#[derive(Clone, Copy)]
pub(super) enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a str),
    Item(&'a Path<'a>, usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Step {
    /// No more of the key than a message shows.
    Key(String),
    Item(usize),
}

/// A path that outlives the walk.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Place(pub Vec<Step>);

impl Step {
    pub fn key(key: &str) -> Self {
        Self::Key(head(key).to_owned())
    }
}

impl Path<'_> {
    /// Whether these are the steps to here. Unlike making the place, this mostly ends at once.
    pub fn has_steps(&self, steps: &[Step]) -> bool {
        match (*self, steps.split_last()) {
            (Self::Root, None) => true,
            (Self::Key(parent, key), Some((Step::Key(last), rest))) => {
                head(key) == last && parent.has_steps(rest)
            }
            (Self::Item(parent, index), Some((Step::Item(last), rest))) => {
                index == *last && parent.has_steps(rest)
            }
            _ => false,
        }
    }

    pub fn place(&self) -> Place {
        match *self {
            Self::Root => Place::default(),
            Self::Key(parent, key) => parent.place().join(Step::key(key)),
            Self::Item(parent, index) => parent.place().join(Step::Item(index)),
        }
    }
}

impl Place {
    pub fn join(mut self, step: Step) -> Self {
        self.0.push(step);
        self
    }

    /// Whether this is `outer`, or a place inside it.
    pub fn is_within(&self, outer: &Self) -> bool {
        self.0.starts_with(&outer.0)
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, step) in self.0.iter().enumerate() {
            match step {
                Step::Item(index) => write!(f, "[{index}]")?,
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
