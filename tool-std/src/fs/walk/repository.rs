//! What a Git repository adds to the `.gitignore` files: further rules, and the tracked paths.
//!
//! Git itself is not run, since a repository's settings can make it start other programs.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::roots::git;

const MAX_INDEX_BYTES: usize = 256 << 20;

pub(super) struct Repository {
    folders: git::Repository,
    /// Sorted, and read only once a rule has matched.
    tracked: OnceLock<Vec<Vec<u8>>>,
}

impl Repository {
    /// The repository whose `.git` is in the folder `top`.
    pub(super) fn at(top: &Path) -> Option<Self> {
        Some(Self { folders: git::Repository::at(top)?, tracked: OnceLock::new() })
    }

    /// The files of rules that apply below every `.gitignore`, the weakest first.
    pub(super) fn exclude_files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let own = git::path_settings(&self.folders.config_files(), &["core.excludesfile"]).pop();
        let own = own.map(|file| self.folders.work_tree.join(file));
        let excludes = own.or_else(ignore::gitignore::gitconfig_excludes_path);
        excludes.into_iter().chain([self.folders.common_dir.join("info/exclude")])
    }

    /// Whether Git tracks the file at this absolute path, or a file in this folder.
    pub(super) fn tracks(&self, path: &Path) -> bool {
        let tracked = self.tracked.get_or_init(|| self.read_index().unwrap_or_default());
        let names = path.strip_prefix(&self.folders.work_tree).unwrap_or(path).iter();
        let mut name = names.map(std::ffi::OsStr::as_encoded_bytes).collect::<Vec<_>>().join(&b'/');
        if tracked.binary_search(&name).is_ok() {
            return true;
        }
        name.push(b'/');
        let next = tracked.get(tracked.partition_point(|tracked| *tracked < name));
        next.is_some_and(|next| next.starts_with(&name))
    }

    fn read_index(&self) -> Option<Vec<Vec<u8>>> {
        let format = git::path_settings(&self.folders.config_files(), &["extensions.objectformat"]);
        let has_sha256 = format == [Path::new("sha256")];
        let index = git::read_bytes(&self.folders.git_dir.join("index"), MAX_INDEX_BYTES)?;
        index_paths(&index, if has_sha256 { 32 } else { 20 })
    }
}

/// The paths in an index file of version 2, 3 or 4, as `gitformat-index(5)` describes it.
fn index_paths(index: &[u8], hash_bytes: usize) -> Option<Vec<Vec<u8>>> {
    const STAT_BYTES: usize = 40;
    const HAS_MORE_FLAGS: u8 = 0x40;
    let (version, rest) = index.strip_prefix(b"DIRC")?.split_first_chunk()?;
    let (count, mut rest) = rest.split_first_chunk()?;
    let (mut paths, mut total) = (Vec::<Vec<u8>>::new(), 0);
    for _ in 0..u32::from_be_bytes(*count) {
        let flags = STAT_BYTES + hash_bytes;
        let mut start = flags + if rest.get(flags)? & HAS_MORE_FLAGS == 0 { 2 } else { 4 };
        let mut path = Vec::new();
        let is_compressed = u32::from_be_bytes(*version) == 4;
        if is_compressed {
            // The path is the previous one without its last bytes, and then the stored part.
            let mut dropped = usize::from(rest.get(start)? & 0x7F);
            while rest.get(start)? & 0x80 != 0 {
                start += 1;
                dropped = dropped.checked_add(1)?.checked_mul(128)?;
                dropped |= usize::from(rest.get(start)? & 0x7F);
            }
            start += 1;
            let previous = paths.last().map_or(&[][..], Vec::as_slice);
            path.extend(&previous[..previous.len().checked_sub(dropped)?]);
        }
        let end = start + memchr::memchr(0, rest.get(start..)?)?;
        path.extend(&rest[start..end]);
        rest = rest.get(if is_compressed { end + 1 } else { (end + 1).next_multiple_of(8) }..)?;
        total = Some(total + path.len()).filter(|&total| total <= MAX_INDEX_BYTES)?;
        paths.push(path);
    }
    Some(paths)
}
