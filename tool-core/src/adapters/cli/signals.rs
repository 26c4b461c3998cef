//! The signals that ask the process to end.

use std::io;

use crate::Context;

/// Cancels `cx` at the first signal, and ends the process at the second. It listens on a thread of
/// its own, since a tool may block the runtime's.
pub(super) fn cancel_then_exit(cx: Context) {
    let listen = async move {
        for cx in [cx, Context::new()] {
            cancel_on_signal(&cx)?;
            cx.cancelled().await;
        }
        std::process::exit(130)
    };
    let _else_the_first_signal_kills = std::thread::Builder::new().spawn(|| -> io::Result<()> {
        tokio::runtime::Builder::new_current_thread().enable_io().build()?.block_on(listen)
    });
}

/// Cancels `cx` at the first such signal, so that calls wind up and no command is left running.
#[cfg(unix)]
pub fn cancel_on_signal(cx: &Context) -> io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};

    for kind in [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()] {
        let (mut signal, cx) = (signal(kind)?, cx.clone());
        tokio::spawn(async move { signal.recv().await.inspect(|()| cx.cancel()) });
    }
    Ok(())
}

/// Cancels `cx` at the first Ctrl-C.
#[cfg(not(unix))]
pub fn cancel_on_signal(cx: &Context) -> io::Result<()> {
    let cx = cx.clone();
    tokio::spawn(async move { tokio::signal::ctrl_c().await.inspect(|()| cx.cancel()) });
    Ok(())
}
