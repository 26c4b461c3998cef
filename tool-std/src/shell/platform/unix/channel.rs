//! The host's end of a pipe, a socket or a pseudo-terminal.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};

use rustix::fs::{Mode, OFlags};
use rustix::pty;
use rustix::termios::{Winsize, tcsetwinsize};
use tokio::io::Interest;
use tokio::io::unix::AsyncFd;

use crate::shell::platform::terminal_size::{TERMINAL_COLUMNS, TERMINAL_ROWS};

pub(crate) struct Channel(AsyncFd<OwnedFd>);

impl Channel {
    pub(super) fn new(end: OwnedFd) -> io::Result<Self> {
        rustix::io::ioctl_fionbio(&end, true)?;
        #[allow(
            deprecated,
            reason = "it is sound for an owned descriptor, and older tokio has no other"
        )]
        AsyncFd::new(end).map(Self)
    }

    /// A pipe, and its end for a command to write to.
    pub(super) fn pipe() -> io::Result<(Self, OwnedFd)> {
        let (reader, writer) = io::pipe()?;
        Ok((Self::new(reader.into())?, writer.into()))
    }

    /// A pseudo-terminal, and its device for a command.
    pub(super) fn terminal() -> io::Result<(Self, OwnedFd)> {
        let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
        let controller = rustix::fs::open("/dev/ptmx", flags, Mode::empty())?;
        pty::grantpt(&controller)?;
        pty::unlockpt(&controller)?;
        let device =
            rustix::fs::open(pty::ptsname(&controller, Vec::new())?, flags, Mode::empty())?;
        let (ws_row, ws_col) = (TERMINAL_ROWS.get(), TERMINAL_COLUMNS.get());
        tcsetwinsize(&device, Winsize { ws_row, ws_col, ws_xpixel: 0, ws_ypixel: 0 })?;
        Ok((Self::new(controller)?, device))
    }

    pub(crate) async fn read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.async_io(Interest::READABLE, |end| Ok(rustix::io::read(end, &mut *buffer)?)).await
    }

    /// Fails instead of waiting.
    pub(crate) fn try_read(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(rustix::io::read(self, buffer)?)
    }

    pub(crate) async fn write_all(&self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let mut guard = self.0.writable().await?;
            // A full terminal whose other end is closed still reports that it is writable, but
            // accepts nothing.
            if guard.ready().is_write_closed() {
                return Err(io::ErrorKind::BrokenPipe.into());
            }
            if let Ok(written) = guard.try_io(|end| Ok(rustix::io::write(end, bytes)?)) {
                bytes = &bytes[written?..];
            }
        }
        Ok(())
    }

    /// Sends one byte over a socket, without the `SIGPIPE` that a host may not ignore.
    #[cfg_attr(not(target_os = "linux"), expect(clippy::unused_self, reason = "it has no sockets"))]
    pub(super) fn send_byte(&self) {
        #[cfg(target_os = "linux")]
        let _already_gone = rustix::net::send(self, &[0], rustix::net::SendFlags::NOSIGNAL);
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
