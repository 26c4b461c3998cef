//! The roots, and single operations on what is in them. Everything goes through a root's handle.

mod lock;
mod node;
mod operations;
pub(super) mod os;
mod path;
mod root;
pub(super) mod stored_name;
mod suggest;
mod time;
mod version;

pub(super) use self::lock::{FolderLocks, is_unlocked};
pub(super) use self::node::{File, Node, file_version};
pub(super) use self::operations::sync_folder;
pub(super) use self::os::Attributes;
pub(super) use self::path::{RootPath, printable};
pub(super) use self::root::Root;
pub(super) use self::time::{created, modified, nanoseconds};
pub(super) use self::version::{Hashing, Version};
