//! An agent for each HTTP client.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use tokio::sync::{Mutex, OnceCell};
use tool_core::mcp::{Client, Server};
use tool_core::{Context, Registry, ToolCall};
use tool_std::Toolbox;

/// Nothing ends the agent of a client without a session, so their number is limited.
const MAX_NAMED_AGENTS: usize = 64;
const MAX_NAME_BYTES: usize = 256;

/// The standard tools of one client, which are made at its first call. Its jobs end with it.
#[derive(Clone, Default)]
struct Agent(Arc<OnceCell<Registry>>);

struct Agents {
    parent: Toolbox,
    /// It has the server's limits.
    empty: Registry,
    by_name: Mutex<HashMap<String, Agent>>,
}

impl Agents {
    /// A request without a session has only the name of its program to tell it from another's. An
    /// agent for each request would forget every read.
    async fn of(&self, cx: &Context) -> Option<Agent> {
        if let Some(agent) = cx.value::<Agent>() {
            return Some(agent.clone());
        }
        let program = cx.value::<Client>()?.meta().get("io.modelcontextprotocol/clientInfo")?;
        let name = program["name"].as_str().filter(|name| name.len() <= MAX_NAME_BYTES)?;
        let mut by_name = self.by_name.lock().await;
        let has_room = by_name.len() < MAX_NAMED_AGENTS || by_name.contains_key(name);
        has_room.then(|| by_name.entry(name.to_owned()).or_default().clone())
    }

    fn new_tools(&self) -> Result<Registry, String> {
        let mut tools = self.empty.clone();
        tools
            .register_all(self.parent.for_agent().all_tools())
            .map_err(|error| error.to_string())?;
        Ok(tools)
    }
}

/// Sends each client's calls of the standard tools to an agent of its own. Those that cannot be told
/// apart share the server's own tools.
///
/// This is middleware, so that the served list can change and the agents stay.
pub fn one_for_each_client(server: Server, toolbox: Toolbox) -> Server {
    let standard: HashSet<_> =
        toolbox.all_tools().iter().map(|tool| tool.name().to_owned()).collect();
    let (mut shared, mut empty) = (server.tools(), Registry::new());
    *empty.limits_mut() = shared.limits().clone();
    let agents = Arc::new(Agents { parent: toolbox, empty, by_name: Mutex::default() });
    shared.add_middleware(move |call, next| {
        let (agents, is_standard) = (Arc::clone(&agents), standard.contains(call.name()));
        async move {
            let cx = call.context();
            let agent = if is_standard { agents.of(cx).await } else { None };
            let Some(Agent(tools)) = agent else { return next.run().await };
            drop(next);
            let tools = tools.get_or_try_init(|| async { agents.new_tools() }).await?;
            let own = ToolCall::from_value(call.name(), call.arguments()).with_id(cx.call_id());
            tools.execute_with(&own, cx).await.into_outcome()
        }
    });
    server.set_tools(shared);
    server.with_session_value(Agent::default)
}
