//! Pure functions over the bytes of a text.

mod buffer;
mod diff;
mod document;
mod edit;
mod fold;
mod format;
mod indent;
mod lines;
mod look_alike;
mod mismatch;
mod nearest;
mod page;
mod rewrite;
mod series;
mod sniff;
mod window;

pub(super) use self::diff::unified_diff;
pub(super) use self::document::Document;
pub(super) use self::edit::Edit;
pub(super) use self::fold::{Tolerance, fold, fold_lines};
pub(super) use self::format::binary_format;
pub(super) use self::indent::Reindent;
pub(super) use self::lines::{clip, content, count_chars, count_newlines, ending, line_end, lines};
pub(super) use self::look_alike::plain_punctuation;
pub(super) use self::mismatch::Mismatch;
pub(super) use self::page::{Page, PageLimits};
pub(super) use self::rewrite::{Line, Op, rewrite};
pub(super) use self::series::{Applied, apply_edits};
pub(super) use self::sniff::{CrAsLf, HEAD_BYTES, ends_lines_with_cr, is_binary};
