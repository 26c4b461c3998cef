//! An agent for each HTTP client.

use std::collections::{HashSet, VecDeque};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use tokio::sync::{Mutex, OnceCell};
use tool_core::mcp::{Client, Server};
use tool_core::{Context, Registry, ToolCall};
use tool_std::Toolbox;

/// A client without a session never says that it is done, so past this the longest idle agent ends.
const MAX_NAMED_AGENTS: usize = 64;

/// The standard tools of one client, which are made at its first call. Its jobs end with it.
#[derive(Clone, Default)]
struct Agent(Arc<OnceCell<Registry>>);

struct Agents {
    parent: Toolbox,
    /// It has the server's limits.
    empty: Registry,
    /// Each with the hash of its name, which may be huge. The one that was used last comes first.
    named: Mutex<VecDeque<(u64, Agent)>>,
    hasher: RandomState,
}

impl Agents {
    /// A request without a session has only the name of its program to tell it from another's. An
    /// agent for each request would forget every read.
    async fn of(&self, cx: &Context) -> Option<Agent> {
        if let Some(agent) = cx.value::<Agent>() {
            return Some(agent.clone());
        }
        let program = cx.value::<Client>()?.meta().get("io.modelcontextprotocol/clientInfo")?;
        let name = self.hasher.hash_one(program["name"].as_str()?);
        let mut named = self.named.lock().await;
        let known = named.iter().position(|(other, _)| *other == name);
        let (_, agent) = known.and_then(|at| named.remove(at)).unwrap_or_default();
        named.push_front((name, agent.clone()));
        named.truncate(MAX_NAMED_AGENTS);
        Some(agent)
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
    let agents = Arc::new(Agents {
        parent: toolbox,
        empty,
        named: Mutex::default(),
        hasher: RandomState::new(),
    });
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
