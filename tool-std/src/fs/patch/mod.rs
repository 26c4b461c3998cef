//! Patches, as pure functions: two formats parse into one model, which applies to bytes.

mod apply;
mod envelope;
mod locate;
mod model;
mod names;
mod parse;
mod reader;
mod unified;
mod view;
mod warnings;

pub(super) use self::apply::apply;
pub(super) use self::model::{Action, Hunk, Mode, Section};
pub(super) use self::parse::{normalize, parse};
