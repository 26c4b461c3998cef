//! The command at a pseudo-terminal.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Stdio};

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

use crate::run::Exec;

pub struct Terminal {
    pub child: Child,
    screen: File,
}

impl Terminal {
    /// Starts the command, for which `typed_ahead` already waits.
    pub fn start(exec: &mut Exec, typed_ahead: &str) -> Self {
        let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
        let mut screen = File::from(openpt(flags).unwrap());
        unlockpt(&screen).unwrap();
        let [input, output] = [(); 2].map(|()| ioctl_tiocgptpeer(&screen, flags).unwrap());
        screen.write_all(typed_ahead.as_bytes()).unwrap();
        let child = exec.command.stdin(input).stderr(output).stdout(Stdio::null()).spawn().unwrap();
        // With our ends closed, reading ends when the command exits.
        exec.command.stdin(Stdio::null()).stderr(Stdio::null());
        Self { child, screen }
    }

    /// What is shown up to the next question, or `None` if the command exits without one.
    pub fn next_question(&mut self) -> Option<String> {
        let mut seen = Vec::new();
        while !seen.ends_with(b"Run it? [y/N] ") {
            let mut byte = [0];
            self.screen.read_exact(&mut byte).ok()?;
            seen.extend(byte);
        }
        Some(String::from_utf8(seen).unwrap())
    }

    pub fn press(&mut self, keys: &str) {
        self.screen.write_all(keys.as_bytes()).unwrap();
    }

    /// Gives the answer to the last question, after which the command succeeds.
    #[track_caller]
    pub fn finish_with(mut self, keys: &str) {
        self.press(keys);
        assert_eq!(self.next_question(), None);
        assert!(self.child.wait().unwrap().success());
    }
}
