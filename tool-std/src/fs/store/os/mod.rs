//! What differs between platforms.

#[cfg(not(unix))]
mod other;
#[cfg(unix)]
mod unix;

#[cfg(not(unix))]
pub(in crate::fs) use self::other::*;
#[cfg(unix)]
pub(in crate::fs) use self::unix::*;
