//! The settings of the file tools.

use std::path::PathBuf;

use super::ToolboxBuilder;

/// Settings of the file tools.
impl ToolboxBuilder {
    /// Whether a file must be read before it is edited or overwritten. On by default.
    ///
    /// An `expected_version` is checked either way.
    ///
    /// Only the content counts, not a timestamp. An agent's record covers at least the 10,000 files
    /// that it used last. An empty `expected_version` is ignored.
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

    /// The most characters shown of one line. The default is 2,000.
    ///
    /// In a longer line, each match of a search is a hit of its own, with its column and 300
    /// characters around it.
    #[must_use]
    pub fn max_line_chars(mut self, chars: usize) -> Self {
        self.fs.max_line_chars = chars;
        self
    }

    /// The largest image file that `read_file` takes. The default is 32 MiB.
    ///
    /// An image over 2,000 px a side, or 5 MB as base64, is scaled down, turned upright and sent as
    /// PNG or JPEG. An animation gives its first frame. One that needs over 256 MiB to decode is
    /// refused.
    #[must_use]
    pub fn max_image_bytes(mut self, bytes: usize) -> Self {
        self.fs.max_image_bytes = bytes;
        self
    }

    /// The most results of one `search_files` or `find_files` call. The default is 200.
    ///
    /// A call's `limit` cannot raise it. Of a match that spans lines, the first 50 are shown.
    #[must_use]
    pub fn max_search_hits(mut self, hits: usize) -> Self {
        self.fs.max_search_hits = hits;
        self
    }

    /// The largest file that is edited or written. The default is 64 MiB.
    ///
    /// A change holds one file in memory at a time, and needs a few times its size. A file that is
    /// only moved or removed is not loaded. A read takes constant memory, but hashes the whole
    /// file.
    #[must_use]
    pub fn max_edit_bytes(mut self, bytes: usize) -> Self {
        self.fs.max_edit_bytes = bytes;
        self
    }

    /// The largest file whose content is kept for `undo_change`. The default is 256 MiB.
    ///
    /// With 0, no history is kept, and `undo_change` says so.
    #[must_use]
    pub fn max_undo_bytes(mut self, bytes: usize) -> Self {
        self.fs.max_undo_bytes = bytes;
        self
    }

    /// Keeps the undo history and the record of reads in this folder, so that they outlast the
    /// toolbox. By default they are in a private temporary folder, which goes with it.
    ///
    /// The folder is created if need be, and no tool can enter it. Several roots can share one.
    #[must_use]
    pub fn state_dir(mut self, folder: impl Into<PathBuf>) -> Self {
        self.fs.state_dir = Some(folder.into());
        self
    }

    /// The most space that the state directory takes, for all its roots together. The default is
    /// 2 GiB. The copy of this root's tree, from which commands are undone, gets up to two fifths.
    #[must_use]
    pub fn max_state_bytes(mut self, bytes: u64) -> Self {
        self.fs.max_state_bytes = bytes;
        self
    }
}
