//! A server's process, and everything that it starts.

use std::collections::VecDeque;
use std::io;
use std::process::Stdio;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::child_process::process_wrap::tokio::{self as wrap, ChildWrapper};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::config::Program;
use super::event::{EventKind, Reporter};
use crate::child_environment;

/// How long a server gets to exit once its input is closed, and again once it is asked to.
const PATIENCE: Duration = Duration::from_millis(1500);
const LAST_LINES: usize = 8;
const MAX_LINE_BYTES: u64 = 2000;

type Pipes = AsyncRwTransport<RoleClient, ChildStdout, ChildStdin>;

/// rmcp's own child transport tells no exit status, and needs a running runtime to kill on drop.
pub(super) struct Child {
    process: Box<dyn ChildWrapper>,
    /// The end of its standard error. The channel closes when no process holds that pipe any more.
    last_lines: watch::Receiver<VecDeque<String>>,
}

impl Child {
    pub fn spawn(program: &Program, reporter: &Reporter) -> Result<(Self, Pipes), String> {
        let mut command = Command::new(&program.path);
        command.args(&program.arguments);
        command.env_clear().envs(child_environment()).envs(program.environment.clone());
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
        let (lines, last_lines) = watch::channel(VecDeque::new());
        tokio::spawn(read_log(errors, lines, reporter.clone()));
        Ok((Self { process, last_lines }, AsyncRwTransport::new(output, input)))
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

fn cannot_run(program: &Program, error: &io::Error) -> String {
    let advice = match error.kind() {
        io::ErrorKind::NotFound => "; install it or give its full path, with the arguments apart",
        _ => "",
    };
    format!("cannot run `{}`: {error}{advice}", program.path.display())
}

async fn read_log(pipe: ChildStderr, lines: watch::Sender<VecDeque<String>>, reporter: Reporter) {
    let (mut pipe, mut bytes) = (BufReader::new(pipe), Vec::new());
    while let Ok(1..) = (&mut pipe).take(MAX_LINE_BYTES).read_until(b'\n', &mut bytes).await {
        let line = String::from_utf8_lossy(&bytes).trim_end().to_owned();
        bytes.clear();
        if !line.is_empty() {
            reporter.report(EventKind::Log, &line);
            lines.send_modify(|lines| {
                lines.push_back(line);
                lines.drain(..lines.len().saturating_sub(LAST_LINES));
            });
        }
    }
}
