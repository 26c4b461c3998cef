//! Where in the arguments a value is.

use std::fmt;

use crate::wording::clip;

/// A place in the arguments. It lives on the stack, so a walk pays nothing until it reports.
#[derive(Clone, Copy)]
pub(super) enum Path<'a> {
    Root,
    Key(&'a Path<'a>, &'a str),
    Item(&'a Path<'a>, usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Step {
    Key(String),
    Item(usize),
}

/// A path that outlives the walk.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Place(pub Vec<Step>);

impl Path<'_> {
    pub fn place(&self) -> Place {
        let (parent, step) = match *self {
            Self::Root => return Place::default(),
            Self::Key(parent, key) => (parent, Step::Key(key.to_owned())),
            Self::Item(parent, index) => (parent, Step::Item(index)),
        };
        let mut place = parent.place();
        place.0.push(step);
        place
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
