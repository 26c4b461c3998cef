//! The settings of the file tools.

use std::path::PathBuf;

use crate::result_limit::ResultLimit;
use crate::{BuildError, BuildErrorKind};

const MIB: usize = 1 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) read_before_write: bool,
    pub(crate) allow_git_changes: bool,
    pub(crate) result_limit: ResultLimit,
    pub(crate) max_line_chars: usize,
    pub(crate) max_image_bytes: usize,
    pub(crate) max_search_hits: usize,
    pub(crate) max_edit_bytes: usize,
    pub(crate) max_undo_bytes: usize,
    pub(crate) state_dir: Option<PathBuf>,
    pub(crate) max_state_bytes: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            read_before_write: true,
            allow_git_changes: false,
            result_limit: ResultLimit::default(),
            max_line_chars: 2000,
            max_image_bytes: 32 * MIB,
            max_search_hits: 200,
            max_edit_bytes: 64 * MIB,
            max_undo_bytes: 256 * MIB,
            state_dir: None,
            max_state_bytes: 2 << 30,
        }
    }
}

impl Settings {
    /// Refuses a bound under which no page could hold anything.
    pub(super) fn check(&self) -> Result<(), BuildError> {
        let bounds =
            [("max_line_chars", self.max_line_chars), ("max_search_hits", self.max_search_hits)];
        match bounds.into_iter().find(|&(_, bound)| bound == 0) {
            Some((name, _)) => Err(BuildError::new(
                BuildErrorKind::InvalidSetting,
                format!("`{name}` must be at least 1"),
            )),
            None => Ok(()),
        }
    }
}
