//! A server's process, and everything that it starts.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::child_process::process_wrap::tokio::{self as wrap, ChildWrapper};
use tokio::io::DuplexStream;
use tokio::process::{ChildStdin, Command};
use tokio::time::{sleep, timeout};

use super::config::Program;
use super::environment;
use super::event::Reporter;
use super::output::{self, LastLines};
use crate::child_environment;

/// How long a server gets to exit once its input is closed, and again once it is asked to.
const PATIENCE: Duration = Duration::from_millis(1500);

type Pipes = AsyncRwTransport<RoleClient, DuplexStream, ChildStdin>;

/// rmcp's own child transport tells no exit status, and needs a running runtime to kill on drop.
pub(super) struct Child {
    process: Box<dyn ChildWrapper>,
    last_lines: LastLines,
    _watchdog: Option<tokio::process::Child>,
}

impl Child {
    pub fn spawn(program: &Program, reporter: &Reporter) -> Result<(Self, Pipes), String> {
        let mut command = Command::new(&program.path);
        command.args(&program.arguments);
        command.env_clear().envs(environment::inherited()).envs(program.environment.clone());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(folder) = &program.folder {
            if !folder.is_dir() {
                return Err(format!("cannot start in `{}`: no such folder", folder.display()));
            }
            command.current_dir(folder);
        }
        // A launcher such as npx runs the real server as a child of its own.
        let mut command = wrap::CommandWrap::from(command);
        #[cfg(unix)]
        command.wrap(wrap::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(wrap::JobObject);

        let mut process = command.spawn().map_err(|error| cannot_run(program, &error))?;
        let (Some(input), Some(output), Some(errors)) =
            (process.stdin().take(), process.stdout().take(), process.stderr().take())
        else {
            unreachable!("all three were piped");
        };
        let (messages, last_lines) = output::read(output, errors, reporter);
        let child = Self { _watchdog: process.id().and_then(watchdog), process, last_lines };
        Ok((child, AsyncRwTransport::new(messages, input)))
    }

    /// Notices a death that the pipe does not show, because another process holds it open.
    pub async fn exited(&mut self) {
        let _status_is_kept = self.process.wait().await;
        // Its last answer may still be in the pipe.
        sleep(Duration::from_millis(250)).await;
    }

    /// Ends a process whose input is closed. Returns `reason`, with what the process can add to it.
    pub async fn stop(mut self, reason: &str) -> String {
        let mut report = match timeout(PATIENCE, self.process.wait()).await {
            Ok(Ok(status)) if !status.success() => format!("{reason} ({status})"),
            _ => reason.to_owned(),
        };
        #[cfg(unix)]
        {
            const SIGTERM: i32 = 15;
            let _group_is_empty = self.process.signal(SIGTERM);
        }
        let _too_slow = timeout(PATIENCE, self.last_lines.wait_for(|_| false)).await.is_err();
        let _group_is_empty = self.process.start_kill();
        let _too_slow = timeout(PATIENCE, self.process.wait()).await;

        for (index, line) in self.last_lines.borrow().iter().enumerate() {
            report.extend([if index == 0 { "\nIt last wrote:\n  " } else { "\n  " }, line]);
        }
        report
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        let _group_is_empty = self.process.start_kill();
    }
}

/// Ends a process group if the host is killed. A terminal's Ctrl-C does not reach that group, and
/// a server with a timer running outlives the end of its input.
#[cfg(unix)]
fn watchdog(group: u32) -> Option<tokio::process::Child> {
    // Only the host holds the other end of the input, so `read` returns when the host is gone.
    const SCRIPT: &str =
        "read -r line; sleep 1; kill -s TERM -- -$1 && sleep 2 && kill -s KILL -- -$1";
    let mut command = Command::new("/bin/sh");
    command.args(["-c", SCRIPT, "mcp-watchdog", &group.to_string()]);
    command.env_clear().envs(child_environment()).current_dir("/");
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    // A system without a shell can still run the server.
    command.process_group(0).kill_on_drop(true).spawn().ok()
}

#[cfg(not(unix))]
fn watchdog(_group: u32) -> Option<tokio::process::Child> {
    None
}

fn cannot_run(program: &Program, error: &io::Error) -> String {
    let advice = match error.kind() {
        io::ErrorKind::NotFound => "; install it or give its full path, with the arguments apart",
        _ => "",
    };
    format!("cannot run `{}`: {error}{advice}", program.path.display())
}
