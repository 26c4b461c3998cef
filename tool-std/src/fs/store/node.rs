//! A file, link or folder. A file's content stays on the disk, and is identified by its version.

use std::io::Read;
use std::path::PathBuf;

use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

use super::os::{self, Attributes};
use super::root::Root;
use super::version::Hashing;
use super::{RootPath, Version};
use crate::fs::error::{Result, cannot_read, is_special};

/// This is part of the state directory's format.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(in crate::fs) enum Node {
    File(File),
    Link(#[serde(with = "super::stored_name")] PathBuf),
    /// The mode, or `None` for the default mode of a new folder.
    Folder(Option<u32>),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(in crate::fs) struct File {
    pub(super) size: u64,
    /// The hash of the content, or of the metadata if the file is too large or cannot be read.
    pub(in crate::fs) version: Version,
    pub(in crate::fs) attributes: Attributes,
}

impl Node {
    /// Looks at `path`. A file of up to `limit` bytes is hashed.
    pub(super) fn at(
        root: &Root,
        path: &RootPath,
        metadata: &Metadata,
        limit: u64,
    ) -> Result<Self> {
        if metadata.is_file() {
            let hashed = (metadata.len() <= limit).then(|| File::hash(root, path, metadata.len()));
            Ok(Self::File(hashed.flatten().unwrap_or_else(|| File::unread(metadata))))
        } else if metadata.is_dir() {
            Ok(Self::Folder(Some(os::mode(metadata))))
        } else if metadata.is_symlink() {
            root.read_link(path).map(Self::Link).map_err(|cause| cannot_read(path, cause))
        } else {
            Err(is_special(path))
        }
    }

    pub(super) fn as_file(&self) -> Option<&File> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub(super) fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_))
    }

    /// The version of a file, or of a link's target.
    pub(super) fn version(&self) -> Option<Version> {
        match self {
            Self::File(file) => Some(file.version),
            Self::Link(target) => Some(Version::of(target.as_os_str().as_encoded_bytes())),
            Self::Folder(_) => None,
        }
    }

    pub(super) fn mode(&self) -> Option<u32> {
        match self {
            Self::File(file) => Some(file.attributes.mode()),
            Self::Link(_) => None,
            Self::Folder(mode) => *mode,
        }
    }
}

impl File {
    fn hash(root: &Root, path: &RootPath, size: u64) -> Option<Self> {
        let file = root.open_file(path).ok()?.0.into_std();
        let version = Hashing::new((&file).take(size)).finish().ok()?;
        Some(Self { size, version, attributes: Attributes::of(&file).ok()? })
    }

    pub(super) fn unread(metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            version: Version::of_metadata(metadata),
            attributes: Attributes::of_metadata(metadata),
        }
    }
}

/// The version of a node that is a file.
pub(super) fn file_version(node: Option<&Node>) -> Option<Version> {
    Some(node?.as_file()?.version)
}
