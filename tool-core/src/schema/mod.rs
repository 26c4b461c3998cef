//! From a Rust type's JSON Schema to the forms that the rest of the crate works with.
//!
//! The *exact* form is inlined and regular: each node is one type or an `anyOf` of such nodes,
//! and objects are closed. Arguments are checked against it. The *portable* form is the exact one
//! without what providers refuse or models do not need.

mod edit;
mod exact;
mod formats;
mod generate;
mod keywords;
mod links;
mod merge;
mod node;
mod normalize;
pub(crate) mod notes;
mod nullable;
mod origin;
mod portable;
mod references;
mod spelling;
mod unenforced;

pub(crate) use edit::edited;
pub(crate) use exact::{ExactSchema, is_portable_key};
pub(crate) use formats::StringFormat;
pub(crate) use generate::{generate_input, output_generator, raw_input};
pub(crate) use keywords::{
    ALIASES, CONSTRAINTS, HOSTS_DEFAULT, NULL_IS_A_VALUE, PAGE_CURSOR, REPORTS_DEFAULT, UNTAGGED,
    UNUSABLE, VALUE_ALIASES,
};
pub(crate) use links::plain_links;
pub(crate) use node::*;
pub use nullable::Nullable;
pub(crate) use origin::Origin;
pub(crate) use portable::PortableSchema;
#[cfg(feature = "contract")]
pub(crate) use {merge::split_by_type, references::resolve, spelling::is_well_formed};
