//! The handle that a host keeps on its servers.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use super::catalog::Catalog;
use super::config::ServerConfig;
use super::event::{Event, EventKind, Listener, Reporter};
use super::publisher::SETTLING_TIME;
use super::status::{self, Server};
use super::supervisor::Supervisor;
use super::tasks::Tasks;
use crate::DynTool;

/// Connections to MCP servers, and the tools that they offer. Clones share the connections.
///
/// The servers run until [`shutdown`](Self::shutdown), or until the client and all of its tools
/// are dropped.
#[derive(Clone)]
pub struct McpClient {
    catalog: Arc<Catalog>,
    seen: watch::Receiver<Vec<Vec<DynTool>>>,
    servers: Vec<Server>,
    tasks: Tasks,
}

impl McpClient {
    /// The error code of a call whose server cannot be reached. The call was not sent.
    pub const UNAVAILABLE: &str = status::UNAVAILABLE;

    /// Starts the servers side by side, and returns when each has listed its tools or failed.
    ///
    /// A server that fails is reported to `listener`, which must not block, and is tried again in
    /// the background. The other servers are not affected.
    pub async fn connect(
        servers: impl IntoIterator<Item = ServerConfig>,
        listener: impl Fn(Event) + Send + Sync + 'static,
    ) -> Self {
        let mut client = Self::start(servers, listener);
        client.ready().await;
        client.seen.mark_unchanged();
        client
    }

    /// Like [`connect`](Self::connect), but returns at once. The tools of each server arrive as a
    /// [change](Self::changed).
    ///
    /// # Panics
    ///
    /// Outside a tokio runtime.
    pub fn start(
        servers: impl IntoIterator<Item = ServerConfig>,
        listener: impl Fn(Event) + Send + Sync + 'static,
    ) -> Self {
        let (tasks, listener): (_, Listener) = (Tasks::default(), Arc::new(listener));
        let (lists, seen) = watch::channel(Vec::new());
        let keep_running = Arc::new(tasks.stop.clone().drop_guard());
        let catalog = Arc::new(Catalog { lists, keep_running });

        let (mut prefixes, mut started) = (HashSet::new(), Vec::new());
        for config in servers {
            let reporter = Reporter::new(&config.name, &listener);
            let prefix = config.prefix();
            if !prefixes.insert(prefix.clone()) {
                let reason = format!("another server has the prefix `{prefix}`; rename one");
                reporter.report(EventKind::Failed, reason);
                continue;
            }
            started.push(Supervisor::new(config, reporter, &catalog, &tasks).spawn());
        }
        Self { catalog, seen, servers: started, tasks }
    }

    /// Completes when each server has listed its tools or failed, for the first time.
    pub async fn ready(&self) {
        for server in &self.servers {
            server.tried().await;
        }
    }

    /// Completes when [`tools`](Self::tools) has the changes that the servers have announced. A call
    /// may enable tools, so await this between a turn's calls and the next request. It waits at
    /// most five seconds for a server.
    pub async fn settled(&self) {
        if !self.servers.is_empty() {
            // A notice may come just after its call's result.
            sleep(SETTLING_TIME).await;
        }
        for server in &self.servers {
            let _keeps_its_tools = timeout(Duration::from_secs(5), server.listed()).await;
        }
    }

    /// The current tools of all servers, named as in `github__create_issue`.
    ///
    /// The names are unique, and a registry accepts every tool. Each has two tags: the name of its
    /// server, and `mcp`.
    pub fn tools(&self) -> Vec<DynTool> {
        self.catalog.lists.borrow().concat()
    }

    /// Completes when [`tools`](Self::tools) has changed since the last time that this completed,
    /// or since the start. Each clone tracks changes separately.
    pub async fn changed(&mut self) {
        let _this_client_holds_the_sender = self.seen.changed().await;
    }

    /// Closes every connection, and waits until the child processes are gone.
    ///
    /// Call it before the process exits. Dropping the runtime kills the children too, but gives
    /// them no time to tidy up.
    pub async fn shutdown(&self) {
        self.tasks.stop.cancel();
        self.tasks.running.close();
        self.tasks.running.wait().await;
    }
}

impl fmt::Debug for McpClient {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tools = self.tools();
        let names: Vec<&str> = tools.iter().map(DynTool::name).collect();
        f.debug_struct("McpClient").field("tools", &names).finish_non_exhaustive()
    }
}
