//! `--agent-per-session`.

use tool_core::mcp::Server;
use tool_core::{Registry, ToolCall};
use tool_std::Toolbox;

/// The standard tools of one session. Its jobs end when this is dropped.
struct Agent(Toolbox);

/// Sends each session's calls of the standard tools to an agent of its own.
///
/// This is middleware, so that the served list can change and the agents stay.
pub fn one_for_each_session(server: Server, toolbox: Toolbox) -> Server {
    let mut shared = server.tools();
    let limits = shared.limits().clone();
    shared.add_middleware(move |call, next| {
        let limits = limits.clone();
        async move {
            let cx = call.context();
            let own_tools =
                cx.value().map(|Agent(toolbox)| toolbox.all_tools()).unwrap_or_default();
            let Some(tool) = own_tools.into_iter().find(|tool| tool.name() == call.name()) else {
                return next.run().await;
            };
            drop(next);
            // Made for each call, since a registry's schemas would be most of a session's memory.
            let mut tools = Registry::new();
            *tools.limits_mut() = limits;
            tools.register_all([tool]).map_err(|error| error.to_string())?;
            let own = ToolCall::from_value(call.name(), call.arguments()).with_id(cx.call_id());
            tools.execute_with(&own, cx).await.into_outcome()
        }
    });
    server.set_tools(shared);
    server.with_session_value(move || Agent(toolbox.for_agent()))
}
