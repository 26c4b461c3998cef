//! Long lists, a page at a time.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::ToolError;

/// The arguments `cursor` and `limit`, for a tool that returns a [`Page`].
///
/// If a page is too large for the registry's limit, it is shortened and its cursor moved back, so a
/// model that follows the cursors gets each item once. No state is kept between calls.
///
/// ```
/// use tool_core::{Page, Paging, tool};
///
/// /// Lists the numbers below a bound.
/// #[tool(read_only)]
/// async fn numbers(below: u32, #[arg(flatten)] paging: Paging) -> Page<u32> {
///     paging.slice(0..below)
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[schemars(description = "")]
pub struct Paging {
    /// The `next_cursor` of the page before. Leave it out for the first page.
    #[schemars(with = "Option<String>", extend("x-page-cursor" = true))]
    cursor: Option<Position>,
    /// The most items to return.
    #[serde(default = "default_limit")]
    #[schemars(range(min = 1, max = 1000), extend("x-reports-default" = true))]
    limit: usize,
}

fn default_limit() -> usize {
    50
}

/// A part of a list, which a model reads as `{"items": [..], "next_cursor": ..}`. A [`Paging`] makes it.
///
/// A page is shortened to fit the limit for results, whether it is the result or a field of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(description = "")]
pub struct Page<T> {
    items: Vec<T>,
    /// Pass it as `cursor` to get the next page. It is null on the last page.
    next_cursor: Option<String>,
}

impl Paging {
    /// The paging that a model would ask for, such as for a test. `cursor` is a page's
    /// [`next_cursor`](Page::next_cursor), or `None` for the first page.
    pub fn new(cursor: Option<&str>, limit: usize) -> Result<Self, ToolError> {
        let cursor = cursor.map(|cursor| Position::try_from(cursor.to_owned())).transpose();
        let cursor = cursor.map_err(|reason| ToolError::new(ToolError::INVALID_INPUT, reason))?;
        Ok(Self { cursor, limit: limit.max(1) })
    }

    /// The most items that the page will hold.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The cursor of your database or API from which to fetch the items for [`page`](Self::page),
    /// or `None` to fetch from the start.
    pub fn cursor(&self) -> Option<&str> {
        self.cursor.as_ref()?.source.as_deref()
    }

    /// The page that is asked for, out of all the items. They must come in the same order each time.
    pub fn slice<T>(&self, all_items: impl IntoIterator<Item = T>) -> Page<T> {
        self.page(all_items, None)
    }

    /// A page from the items that you fetched at [`cursor`](Self::cursor), and the cursor that your
    /// source gave for those after them. There may be more items than [`limit`](Self::limit), or fewer.
    ///
    /// ```
    /// # use tool_core::{Page, Paging};
    /// # fn fetch(_: Option<&str>, _: usize) -> (Vec<u32>, Option<String>) { (vec![], None) }
    /// fn orders(paging: &Paging) -> Page<u32> {
    ///     let (orders, next) = fetch(paging.cursor(), paging.limit());
    ///     paging.page(orders, next)
    /// }
    /// ```
    pub fn page<T>(&self, fetched: impl IntoIterator<Item = T>, next: Option<String>) -> Page<T> {
        let (start, mut fetched) = (self.cursor.clone().unwrap_or_default(), fetched.into_iter());
        let skipped = fetched.by_ref().take(start.skip).count();
        let items: Vec<T> = fetched.by_ref().take(self.limit).collect();
        let next = if items.len() == self.limit && fetched.next().is_some() {
            Some(start.after(items.len()))
        } else {
            // Some APIs end a list with an empty cursor.
            let source = next.filter(|next| !next.is_empty());
            source.map(|source| Position { source: Some(source), skip: start.skip - skipped })
        };
        Page { items, next_cursor: next.map(|next| next.to_string()) }
    }
}

/// The first page, of 50 items.
impl Default for Paging {
    fn default() -> Self {
        Self { cursor: None, limit: default_limit() }
    }
}

impl<T> Page<T> {
    /// The items.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// The cursor of the next page; `None` on the last.
    pub fn next_cursor(&self) -> Option<&str> {
        self.next_cursor.as_deref()
    }

    /// The same page with each item changed.
    pub fn map<U>(self, change: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(change).collect(), next_cursor: self.next_cursor }
    }
}

/// Where a page starts: some items after a cursor of the tool's source.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Position {
    source: Option<String>,
    skip: usize,
}

impl Position {
    pub fn after(&self, items: usize) -> Self {
        Self { source: self.source.clone(), skip: self.skip.saturating_add(items) }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "after-{}", self.skip)?;
        self.source.iter().try_for_each(|source| write!(f, "-from-{source}"))
    }
}

impl TryFrom<String> for Position {
    type Error = &'static str;

    fn try_from(cursor: String) -> Result<Self, Self::Error> {
        if matches!(cursor.as_str(), "" | "null") {
            return Ok(Self::default());
        }
        let position = cursor.strip_prefix("after-").and_then(|rest| {
            let parts = rest.split_once("-from-");
            let (skip, source) = parts.map_or((rest, None), |(skip, it)| (skip, Some(it.into())));
            Some(Self { source, skip: skip.parse().ok()? })
        });
        position.ok_or(
            "pass a page's `next_cursor` unchanged, or leave `cursor` out for the first page",
        )
    }
}
