//! `serve`.

#[cfg(feature = "mcp")]
mod connections;
#[cfg(feature = "mcp")]
mod endpoint;
#[cfg(feature = "mcp")]
mod http;
#[cfg(feature = "mcp")]
mod token;

use std::process::ExitCode;

use anyhow::Context as _;
use clap::Args;

use crate::Context;
use crate::mcp::Server;

/// The options of `serve`.
#[derive(Args, Debug)]
#[non_exhaustive]
pub struct Serve {
    #[cfg(feature = "mcp")]
    #[command(flatten)]
    http: http::Http,
}

impl Serve {
    /// Whether `--http` was given.
    #[cfg(feature = "mcp")]
    pub fn is_http(&self) -> bool {
        self.http.address().is_some()
    }

    /// Serves until the client leaves or `stop` is cancelled.
    pub async fn run(&self, server: &Server, stop: &Context) -> anyhow::Result<ExitCode> {
        let serving = async {
            #[cfg(feature = "mcp")]
            if let Some(address) = self.http.address() {
                return self.http.serve(server, address).await;
            }
            server.serve_stdio().await.context("cannot talk to the client")
        };
        let signalled = async {
            stop.cancelled().await;
            server.shutdown().await;
        };
        tokio::select! {
            outcome = serving => outcome?,
            () = signalled => {}
        }
        Ok(ExitCode::SUCCESS)
    }
}
