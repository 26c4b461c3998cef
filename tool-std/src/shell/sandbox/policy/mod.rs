//! What commands get to see, and where they may write.

mod caches;
mod compose;
mod home;
mod locations;
mod toolchains;
mod user_config;

pub(crate) use self::caches::{Caches, lasting_folder};
pub(super) use self::compose::{Policy, outside_sockets, repositories};
