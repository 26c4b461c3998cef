//! The signals that ask the process to end.

use std::io;

use tool_core::Context;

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

#[cfg(not(unix))]
pub fn cancel_on_signal(cx: &Context) -> io::Result<()> {
    let cx = cx.clone();
    tokio::spawn(async move { tokio::signal::ctrl_c().await.inspect(|()| cx.cancel()) });
    Ok(())
}
