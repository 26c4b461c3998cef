//! The settings of the file tools.

use std::path::PathBuf;

use crate::{BuildError, BuildErrorKind, ResultStyle, ToolboxBuilder};

const KIB: usize = 1024;
const MIB: usize = 1024 * KIB;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(super) read_before_write: bool,
    pub(super) allow_git_changes: bool,
    pub(super) max_read_lines: usize,
    pub(super) max_read_bytes: usize,
    pub(super) max_line_chars: usize,
    pub(super) max_image_bytes: usize,
    pub(super) max_search_hits: usize,
    pub(super) max_search_lines: usize,
    pub(super) max_edit_bytes: usize,
    pub(super) max_undo_bytes: usize,
    pub(super) state_dir: Option<PathBuf>,
    pub(super) max_state_bytes: u64,
    pub(super) results: ResultStyle,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            read_before_write: true,
            allow_git_changes: false,
            max_read_lines: 2000,
            max_read_bytes: 50 * KIB,
            max_line_chars: 2000,
            max_image_bytes: 32 * MIB,
            max_search_hits: 200,
            max_search_lines: usize::MAX,
            max_edit_bytes: 64 * MIB,
            max_undo_bytes: 64 * MIB,
            state_dir: None,
            max_state_bytes: 2 << 30,
            results: ResultStyle::default(),
        }
    }
}

impl Settings {
    /// Refuses a bound under which no page could hold anything.
    pub(super) fn check(&self) -> Result<(), BuildError> {
        let bounds = [
            ("max_read_lines", self.max_read_lines),
            ("max_read_bytes", self.max_read_bytes),
            ("max_line_chars", self.max_line_chars),
            ("max_search_hits", self.max_search_hits),
        ];
        match bounds.into_iter().find(|&(_, bound)| bound == 0) {
            Some((name, _)) => Err(BuildError::new(
                BuildErrorKind::InvalidSetting,
                format!("`{name}` must be at least 1"),
            )),
            None => Ok(()),
        }
    }
}

/// Settings of the file tools.
impl ToolboxBuilder {
    /// Whether a file must be read before it is edited or overwritten. On by default.
    ///
    /// An `expected_version` is checked either way.
    #[must_use]
    pub fn read_before_write(mut self, required: bool) -> Self {
        self.fs.read_before_write = required;
        self
    }

    /// Whether the file tools may change what is under `.git`. Off by default, since a hook or a
    /// setting written there runs with the user's rights.
    #[must_use]
    pub fn allow_git_changes(mut self, allowed: bool) -> Self {
        self.fs.allow_git_changes = allowed;
        self
    }

    /// The most lines of one read, and entries of one listing. The default is 2,000.
    #[must_use]
    pub fn max_read_lines(mut self, lines: usize) -> Self {
        self.fs.max_read_lines = lines;
        self
    }

    /// The most text in one read, listing, search or diff. The default is 50 KiB.
    #[must_use]
    pub fn max_read_bytes(mut self, bytes: usize) -> Self {
        self.fs.max_read_bytes = bytes;
        self
    }

    /// The most characters shown of one line. The default is 2,000.
    #[must_use]
    pub fn max_line_chars(mut self, chars: usize) -> Self {
        self.fs.max_line_chars = chars;
        self
    }

    /// The largest image file that `read_file` takes. The default is 32 MiB.
    #[must_use]
    pub fn max_image_bytes(mut self, bytes: usize) -> Self {
        self.fs.max_image_bytes = bytes;
        self
    }

    /// The most results of one `search_files` or `find_files` call. The default is 200.
    #[must_use]
    pub fn max_search_hits(mut self, hits: usize) -> Self {
        self.fs.max_search_hits = hits;
        self
    }

    /// The largest file that is edited or written. The default is 64 MiB.
    #[must_use]
    pub fn max_edit_bytes(mut self, bytes: usize) -> Self {
        self.fs.max_edit_bytes = bytes;
        self
    }

    /// The memory for earlier contents, which `undo_change` puts back. The default is 64 MiB.
    ///
    /// With 0, `undo_change` answers that no history is kept. Any other value counts only without a
    /// [state directory](Self::state_dir).
    #[must_use]
    pub fn max_undo_bytes(mut self, bytes: usize) -> Self {
        self.fs.max_undo_bytes = bytes;
        self
    }

    /// Keeps the undo history and the record of reads in this folder, so that they outlast the
    /// process. `undo_change` then also takes back what a foreground shell command changed.
    ///
    /// The folder is created if need be, and must lie outside the writable roots. Several roots can
    /// share one.
    #[must_use]
    pub fn state_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.fs.state_dir = Some(folder.into());
        self
    }

    /// The most space that this root may take in the state directory. The default is 2 GiB.
    ///
    /// About half is for the history, and half for the copy of the tree that commands are undone from.
    #[must_use]
    pub fn max_state_bytes(mut self, bytes: u64) -> Self {
        self.fs.max_state_bytes = bytes;
        self
    }
}
