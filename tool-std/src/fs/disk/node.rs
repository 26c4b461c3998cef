//! A file, link or folder. A file's content stays on the disk, and is identified by its version.

use std::fs;
use std::io::Read;
use std::path::PathBuf;

use cap_std::fs::Metadata;
use serde::{Deserialize, Serialize};

use super::os::{self, Attributes};
use super::path::RootPath;
use super::root::Root;
use super::version::{Hashing, Version};
use crate::fs::error::{Result, cannot_read, is_special};

/// This is part of the state directory's format.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Node {
    File(File),
    Link(#[serde(with = "super::stored_name")] PathBuf),
    /// The mode, or `None` for the default mode of a new folder.
    Folder(Option<u32>),
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct File {
    pub(crate) size: u64,
    /// The hash of the content, or of the metadata if the file is too large or cannot be read.
    pub(crate) version: Version,
    pub(crate) attributes: Attributes,
}

impl Node {
    /// Looks at `path`. A file is hashed if `open` gives it.
    pub(crate) fn at(
        root: &Root,
        path: &RootPath,
        metadata: &Metadata,
        open: impl FnOnce() -> Option<fs::File>,
    ) -> Result<Self> {
        if metadata.is_file() {
            let hashed = open().and_then(|file| File::hash(&file, metadata.len()));
            Ok(Self::File(hashed.unwrap_or_else(|| File::unread(metadata))))
        } else if metadata.is_dir() {
            Ok(Self::Folder(Some(os::mode(metadata))))
        } else if metadata.is_symlink() {
            root.read_link(path).map(Self::Link).map_err(|cause| cannot_read(path, cause))
        } else {
            Err(is_special(path))
        }
    }

    pub(crate) fn as_file(&self) -> Option<&File> {
        if let Self::File(file) = self { Some(file) } else { None }
    }

    pub(crate) fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_))
    }

    /// Whether `now`, which has this metadata, is of the same kind and has the same content.
    pub(crate) fn has_content_of(&self, now: &Self, metadata: &Metadata) -> bool {
        match (self, now) {
            (Self::File(then), Self::File(now)) => {
                then.version == now.version || then.version == Version::of_metadata(metadata)
            }
            (Self::Folder(_), Self::Folder(_)) => true,
            _ => self == now,
        }
    }

    /// The version of a file, or of a link's target.
    pub(crate) fn version(&self) -> Option<Version> {
        match self {
            Self::File(file) => Some(file.version),
            Self::Link(target) => Some(Version::of(target.as_os_str().as_encoded_bytes())),
            Self::Folder(_) => None,
        }
    }

    pub(crate) fn mode(&self) -> Option<u32> {
        match self {
            Self::File(file) => Some(file.attributes.mode()),
            Self::Link(_) => None,
            Self::Folder(mode) => *mode,
        }
    }
}

impl File {
    fn hash(file: &fs::File, size: u64) -> Option<Self> {
        let version = Hashing::new(file.take(size)).finish().ok()?;
        Some(Self { size, version, attributes: Attributes::of(file).ok()? })
    }

    fn unread(metadata: &Metadata) -> Self {
        Self {
            size: metadata.len(),
            version: Version::of_metadata(metadata),
            attributes: Attributes::of_metadata(metadata),
        }
    }
}

/// The version of a node that is a file.
pub(crate) fn file_version(node: Option<&Node>) -> Option<Version> {
    Some(node?.as_file()?.version)
}
