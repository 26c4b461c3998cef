//! Confinement on Linux.
//!
//! `policy` decides what commands see, as a `view`. `kernel` enforces that, and `protection` guards
//! the paths in the roots that would run outside the sandbox.

mod confinement;
mod git_index;
mod git_wrapper;
mod kernel;
mod policy;
mod protection;
mod view;
mod warnings;

pub(super) use self::confinement::{Confinement, Sandbox};
pub(super) use self::policy::lasting_folder;
