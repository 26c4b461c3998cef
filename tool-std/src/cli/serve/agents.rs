//! An agent for each HTTP session.

use std::collections::HashSet;
use std::sync::{Mutex, OnceLock, PoisonError};

use tool_core::mcp::Server;
use tool_core::{Registry, ToolCall, ToolError};
use tool_std::Toolbox;

/// The standard tools of one session. Its jobs end when this is dropped.
///
/// Each part is made at its first use, since schemas would be most of an idle session's memory.
struct Agent {
    parent: Toolbox,
    toolbox: OnceLock<Toolbox>,
    tools: Mutex<Registry>,
}

impl Agent {
    /// The session's registry, with the tool `name` in it.
    fn registry_with(&self, name: &str) -> Result<Registry, ToolError> {
        let mut tools = self.tools.lock().unwrap_or_else(PoisonError::into_inner);
        if tools.get(name).is_none() {
            let all = self.toolbox.get_or_init(|| self.parent.for_agent()).all_tools();
            let named = all.into_iter().filter(|tool| tool.name() == name);
            tools.register_all(named).map_err(|error| error.to_string())?;
        }
        Ok(tools.clone())
    }
}

/// Sends each session's calls of the standard tools to an agent of its own.
///
/// This is middleware, so that the served list can change and the agents stay. Requests without a
/// session share the server's own tools: nothing in them tells one client from another, and an
/// agent for each request would forget every read.
pub fn one_for_each_session(server: Server, toolbox: Toolbox) -> Server {
    let standard: HashSet<_> =
        toolbox.all_tools().iter().map(|tool| tool.name().to_owned()).collect();
    let (mut shared, mut empty) = (server.tools(), Registry::new());
    *empty.limits_mut() = shared.limits().clone();
    shared.add_middleware(move |call, next| {
        let is_standard = standard.contains(call.name());
        async move {
            let cx = call.context();
            let Some(agent) = cx.value::<Agent>().filter(|_| is_standard) else {
                return next.run().await;
            };
            drop(next);
            let own = ToolCall::from_value(call.name(), call.arguments()).with_id(cx.call_id());
            agent.registry_with(call.name())?.execute_with(&own, cx).await.into_outcome()
        }
    });
    server.set_tools(shared);
    server.with_session_value(move || Agent {
        parent: toolbox.clone(),
        toolbox: OnceLock::new(),
        tools: empty.clone().into(),
    })
}
