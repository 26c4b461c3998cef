//! Keeps one server's part of the catalog current.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::sync::{Arc, Weak};
use std::time::Duration;

use serde_json::Value;
use tokio::time::{sleep, timeout};

use super::call::RemoteTool;
use super::catalog::Catalog;
use super::config::ServerConfig;
use super::connection::Connection;
use super::event::{EventKind, Reporter};
use super::paused::PausedCalls;
use super::status::Server;
use super::{definition, listing, names};
use crate::__private::mcp_result::excludes;
use crate::tool::wording::clip;
use crate::{DynTool, Registry};

/// Gathers a burst of notices into one reading of the list.
pub(super) const SETTLING_TIME: Duration = Duration::from_millis(50);

pub(super) struct Publisher {
    config: ServerConfig,
    reporter: Reporter,
    server: Server,
    paused: PausedCalls,
    catalog: Weak<Catalog>,
    /// The place of this server's tools in the catalog.
    index: usize,
    /// The list as the server last gave it.
    definitions: Vec<Value>,
}

impl Publisher {
    pub fn new(
        config: &ServerConfig,
        reporter: &Reporter,
        server: &Server,
        catalog: &Arc<Catalog>,
    ) -> Self {
        let index = catalog.lists.borrow().len();
        catalog.lists.send_if_modified(|lists| {
            lists.push(Vec::new());
            false
        });
        Self {
            config: config.clone(),
            reporter: reporter.clone(),
            server: server.clone(),
            paused: PausedCalls::default(),
            catalog: Arc::downgrade(catalog),
            index,
            definitions: Vec::new(),
        }
    }

    /// Reads the list again after each notice, and when it is no longer fresh.
    pub async fn follow(&mut self, connection: &Connection, mut fresh_for: Duration) -> Infallible {
        loop {
            let _is_stale = timeout(fresh_for, connection.signals.list_changed.notified()).await;
            sleep(SETTLING_TIME).await;
            let notices = *connection.signals.unread_notices.borrow();
            match timeout(self.config.startup_timeout, listing::list(connection)).await {
                Ok(Ok(listing)) => {
                    fresh_for = listing.fresh_for;
                    self.publish(listing.definitions);
                }
                Ok(Err(reason)) if !connection.signals.broken.is_cancelled() => {
                    self.reporter.report(EventKind::Failed, reason);
                }
                Ok(Err(_the_supervisor_reports_it)) => {}
                // A server that is busy with a call keeps its tools, and is asked again.
                Err(_elapsed) => connection.signals.list_changed.notify_one(),
            }
            connection.signals.unread_notices.send_modify(|count| *count -= notices);
        }
    }

    pub fn publish(&mut self, definitions: Vec<Value>) {
        if let Some(catalog) = self.catalog.upgrade()
            && definitions != self.definitions
        {
            let tools = self.tools(&definitions, &catalog);
            catalog.lists.send_modify(|lists| lists[self.index] = tools);
            self.definitions = definitions;
        }
    }

    fn tools(&self, definitions: &[Value], catalog: &Catalog) -> Vec<DynTool> {
        let named = self.named(definitions);
        let mut claims = HashMap::<String, usize>::new();
        for (name, _) in &named {
            *claims.entry(names::portable(name)).or_default() += 1;
        }
        // A trial, so that no tool can make the host's `register_all` refuse the others.
        let (mut accepted, prefix) = (Registry::new(), self.config.prefix());
        for (name, definition) in named {
            let remote = RemoteTool {
                server: self.server.clone(),
                name: name.into(),
                paused: self.paused.clone(),
                _keep_running: Arc::clone(&catalog.keep_running),
            };
            let shown = names::tool_name(&prefix, name, |portable| claims[portable] > 1);
            let tool = definition::tool(shown, definition, remote, &self.config);
            let registered = tool
                .and_then(|tool| accepted.register_tool(tool).map_err(|error| error.to_string()));
            if let Err(reason) = registered {
                let message = format!("left out the tool `{}`: {reason}", clip(name));
                self.reporter.report(EventKind::ToolSkipped, message);
            }
        }
        accepted.tools().to_vec()
    }

    /// The wanted definitions with their names, each once, since pages may overlap.
    fn named<'a>(&self, definitions: &'a [Value]) -> Vec<(&'a str, &'a Value)> {
        let (mut named, mut seen) = (Vec::new(), HashSet::new());
        for definition in definitions.iter().filter(|definition| !is_for_an_app(definition)) {
            match definition["name"].as_str().filter(|name| !name.is_empty()) {
                Some(name) if (self.config.filter)(name) && seen.insert(name) => {
                    named.push((name, definition));
                }
                Some(_) => {}
                None => {
                    let text = definition.to_string();
                    let message = format!("left out a tool that has no name: {}", clip(&text));
                    self.reporter.report(EventKind::ToolSkipped, message);
                }
            }
        }
        named
    }
}

/// Such a tool is called by a server's own user interface, and must be kept from the model.
fn is_for_an_app(definition: &Value) -> bool {
    let meta = &definition["_meta"];
    excludes(&meta["ui"]["visibility"], "model") || meta["openai/visibility"] == "private"
}
