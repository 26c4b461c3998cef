//! Finds tools by a query, for a host and for a model.

mod index;
mod loaders;
mod overview;
mod rank;
mod terms;

#[cfg(feature = "providers")]
pub(super) use loaders::{NATIVE_SEARCH, SEARCH_LEAD, findable, found_definitions};
pub(super) use loaders::{default_loaders, edit_search, search_of};
