//! What stands at a path, held in memory.

use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use cap_std::fs::{Metadata, Permissions};
use tool_core::ToolError;

use super::os::Attributes;
use super::root::Root;
use super::{RootPath, Version};
use crate::fs::error::{Result, cannot_read, is_special, too_large};

/// Cheap to clone.
#[derive(Clone)]
pub(in crate::fs) enum Node {
    File(File),
    Link(PathBuf),
    Folder(Permissions),
    /// A file that could not be loaded, and why. It can be moved or removed, but not put back.
    Opaque(ToolError),
}

#[derive(Clone)]
pub(in crate::fs) struct File {
    bytes: Arc<Vec<u8>>,
    version: Version,
    pub(super) attributes: Attributes,
}

/// Enough of a node to tell later whether it has changed.
#[derive(PartialEq)]
pub(super) enum Identity {
    Nothing,
    File(Version),
    Link(PathBuf),
    Other,
}

impl Node {
    pub(super) fn load(
        root: &Root,
        path: &RootPath,
        metadata: &Metadata,
        limit: usize,
    ) -> Result<Self> {
        if metadata.is_file() {
            Ok(File::load(root, path, limit).map_or_else(Self::Opaque, Self::File))
        } else if metadata.is_dir() {
            Ok(Self::Folder(metadata.permissions()))
        } else if metadata.is_symlink() {
            root.dir
                .read_link_contents(path.on_disk())
                .map(Self::Link)
                .map_err(|cause| cannot_read(path, cause))
        } else {
            Err(is_special(path))
        }
    }

    pub(super) fn identity(node: Option<&Self>) -> Identity {
        match node {
            None => Identity::Nothing,
            Some(Self::File(file)) => Identity::File(file.version),
            Some(Self::Link(target)) => Identity::Link(target.clone()),
            Some(Self::Folder(_) | Self::Opaque(_)) => Identity::Other,
        }
    }

    /// Whether putting one in place of the other would change nothing.
    pub(in crate::fs) fn same(a: Option<&Self>, b: Option<&Self>) -> bool {
        let attributes = |node: &Self| node.as_file().map(|file| file.attributes.clone());
        Self::identity(a) == Self::identity(b) && a.and_then(attributes) == b.and_then(attributes)
    }

    pub(super) fn as_file(&self) -> Option<&File> {
        if let Self::File(file) = self { Some(file) } else { None }
    }
}

impl File {
    /// A file that gets the mode and owner of any new file.
    pub(in crate::fs) fn new(bytes: Vec<u8>) -> Self {
        Self::with_attributes(bytes, Attributes::default())
    }

    fn with_attributes(mut bytes: Vec<u8>, attributes: Attributes) -> Self {
        bytes.shrink_to_fit();
        Self { version: Version::of(&bytes), bytes: Arc::new(bytes), attributes }
    }

    fn load(root: &Root, path: &RootPath, limit: usize) -> Result<Self> {
        let (file, metadata) = root.open_file(path)?;
        let size = usize::try_from(metadata.len()).ok().filter(|&size| size <= limit);
        let mut bytes = Vec::with_capacity(size.ok_or_else(|| too_large(path, limit))?);
        let file = file.into_std();
        (&file)
            .take((limit as u64).saturating_add(1))
            .read_to_end(&mut bytes)
            .map_err(|cause| cannot_read(path, cause))?;
        if bytes.len() > limit {
            return Err(too_large(path, limit));
        }
        Ok(Self::with_attributes(
            bytes,
            Attributes::of(&file).map_err(|cause| cannot_read(path, cause))?,
        ))
    }

    /// The same file with other content.
    pub(in crate::fs) fn with_bytes(&self, bytes: Vec<u8>) -> Self {
        Self::with_attributes(bytes, self.attributes.clone())
    }

    pub(in crate::fs) fn set_executable(&mut self, executable: bool) {
        self.attributes.set_executable(executable);
    }

    pub(in crate::fs) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(in crate::fs) fn version(&self) -> Version {
        self.version
    }
}
