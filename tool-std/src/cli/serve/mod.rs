//! `serve`.

mod http;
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
}

impl Serve {
    pub async fn run(self, session: &Session) -> anyhow::Result<ExitCode> {
        let server =
            Server::new(session.tools.clone()).with_name("tool-std", env!("CARGO_PKG_VERSION"));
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
