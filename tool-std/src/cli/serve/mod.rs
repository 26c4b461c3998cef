//! What `serve` does for the standard tools, beyond what it does for any.

mod agents;
pub mod instructions;

use std::process::ExitCode;

use clap::Args;
use tool_core::anyhow;
use tool_core::cli::{Program, Serve};

use crate::session::Session;

#[derive(Args, Default)]
pub struct ServeOptions {
    /// Give each HTTP session its own record of reads, jobs and fetched pages. Clients of
    /// 2026-07-28 have no session, and get one for each program [default: true]
    #[arg(long, value_name = "BOOL", requires = "http")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    agent_per_session: Option<bool>,
}

impl ServeOptions {
    pub async fn run(
        self,
        serve: &Serve,
        program: &Program,
        session: &Session,
    ) -> anyhow::Result<ExitCode> {
        let mut server = program.server();
        if serve.is_http() && self.agent_per_session.unwrap_or(true) {
            server = agents::one_for_each_client(server, session.toolbox.clone());
        }
        tokio::select! {
            outcome = serve.run(&server, &session.stop) => outcome,
            Err(error) = session.mounts.follow(&server) => Err(error),
        }
    }
}
