//! The size of a command's terminal.

use std::num::NonZeroU16;

pub(crate) const TERMINAL_ROWS: NonZeroU16 = NonZeroU16::new(50).unwrap();
pub(crate) const TERMINAL_COLUMNS: NonZeroU16 = NonZeroU16::new(160).unwrap();
