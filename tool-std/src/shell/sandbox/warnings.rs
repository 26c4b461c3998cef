//! What the user is told where the system forbids namespaces.

use std::{fs, io};

use super::kernel::Landlock;
use crate::roots::Roots;

/// Why there are no namespaces, and how to get them.
pub(super) fn cause(error: &io::Error) -> String {
    let setting = fs::read("/proc/sys/kernel/apparmor_restrict_unprivileged_userns");
    if setting.is_ok_and(|value| value.starts_with(b"1")) {
        let program = std::env::current_exe().unwrap_or_default();
        format!(
            "AppArmor does not let the shell use namespaces ({error}). To allow them, install the \
             profile in docs/shell.md for `{}`.",
            program.display()
        )
    } else {
        format!("this system does not let the shell use namespaces ({error}).")
    }
}

/// What the sandbox cannot do without them.
pub(super) fn losses(landlock: Landlock, roots: &Roots, allows_network: bool) -> String {
    let is_exposed = roots.hidden().iter().any(|folder| roots.is_writable(folder));
    let losses = [
        (!allows_network, "commands cannot use localhost"),
        (!landlock.stops_unix_sockets, "Unix sockets do not work"),
        (!landlock.allows_moves, "files cannot be moved between folders"),
        (true, "there is no private /tmp, /dev/shm or /dev/pts"),
        (true, "the modes and times of files outside the roots can be changed"),
        (true, "a change to a protected path is taken back instead of refused"),
        (is_exposed, "commands can change this program's own folders in the root"),
        (true, "a process that starts its own session can outlive its command"),
    ];
    let losses: Vec<_> =
        losses.iter().filter(|(applies, _)| *applies).map(|(_, loss)| *loss).collect();
    format!("Without them, {}. The rest of the sandbox holds.", losses.join("; "))
}
