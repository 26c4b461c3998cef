//! What differs between operating systems in the control of processes.

mod streams;
mod terminal_size;
#[cfg_attr(not(unix), path = "no_unix.rs")]
mod unix;

pub(crate) use self::streams::{Child, CommandEnds, Streams, Supervisor};
pub(super) use self::terminal_size::{TERMINAL_COLUMNS, TERMINAL_ROWS};
pub(super) use self::unix::{
    Channel, Processes, file_size_limit, remove_tree, signal_in_exit_code, signal_name, spawn,
};

pub(super) type Spawned = streams::Spawned<Processes, Channel>;
