//! The folders that the tools work in, and the paths in them that no tool may change.

// The file tools and the shell each use a part.
#![cfg_attr(
    not(all(feature = "fs", feature = "shell", target_os = "linux")),
    allow(dead_code, unused_imports)
)]

mod folders;
pub(crate) mod git;
pub(crate) mod protected;
mod real_path;
mod resolve;

pub(crate) use self::folders::Roots;
pub(crate) use self::real_path::real_path;
#[cfg(feature = "fs")]
pub(crate) use self::resolve::LastLink;
