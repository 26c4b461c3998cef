//! The commit, which applies a change completely or not at all, even across a crash.
//!
//! 1. Each new content is written and synced under a temporary name, where nearly all failures
//!    happen.
//! 2. The operations are written to the journal.
//! 3. The operations are taken. What they replace or remove stays under a temporary name.
//! 4. The journal gets its last line, which is the point of no return.
//! 5. The temporary files and the journal are removed.
//!
//! A change of one operation is atomic already. Its journal only says where the temporary file is.

mod journal;
mod operation;
mod recovery;
mod rollback;
mod writer;

pub(super) use self::journal::{is_journal, is_temporary};
pub(super) use self::operation::Operation;
pub(super) use self::recovery::recover;
pub(super) use self::writer::Commit;
