//! `serve`.

mod agents;
mod connections;
mod http;
mod instructions;
mod streams;
mod token;

use std::process::ExitCode;

use clap::Args;
use tool_core::anyhow::{self, Context};
use tool_core::mcp::Server;

use crate::session::Session;

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    http: http::Http,

    /// Give each HTTP session its own record of reads, jobs and fetched pages. Clients of
    /// 2026-07-28 have no session, and get one for each program [default: true]
    #[arg(long, value_name = "BOOL", requires = "http")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    agent_per_session: Option<bool>,
}

impl Serve {
    pub async fn run(self, session: &Session) -> anyhow::Result<ExitCode> {
        let mut server = Server::new(session.tools.clone())
            .with_name("tool-std", env!("CARGO_PKG_VERSION"))
            .with_instructions(instructions::describe(&session.tools, session.toolbox.root()));
        if self.http.address().is_some() && self.agent_per_session.unwrap_or(true) {
            server = agents::one_for_each_client(server, session.toolbox.clone());
        }
        let serving = async {
            match self.http.address() {
                Some(address) => self.http.serve(&server, address).await,
                None => server.serve_stdio().await.context("cannot talk to the client"),
            }
        };
        let signalled = async {
            session.stop.cancelled().await;
            server.shutdown().await;
        };
        tokio::select! {
            outcome = serving => outcome?,
            () = signalled => {}
            Err(error) = session.mounts.follow(&server) => return Err(error),
        }
        Ok(ExitCode::SUCCESS)
    }
}
