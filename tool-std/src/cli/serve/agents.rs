//! `--agent-per-session`.

use tool_core::mcp::Server;
use tool_core::{Registry, RegistryError, ToolCall, ToolError};
use tool_std::Toolbox;

/// The standard tools of one session. Its jobs end when this is dropped.
struct Agent(Result<Registry, RegistryError>);

/// Sends each session's calls of the standard tools to an agent of its own.
///
/// This is middleware, so that the served list can change and the agents stay.
pub fn one_for_each_session(server: Server, toolbox: Toolbox) -> Server {
    let mut shared = server.tools();
    let limits = shared.limits().clone();
    shared.add_middleware(|call, next| async move {
        let tools = match call.context().value() {
            Some(Agent(Ok(tools))) if tools.get(call.name()).is_some() => tools,
            Some(Agent(Err(error))) => return Err(ToolError::from(error.to_string())),
            _ => return next.run().await,
        };
        drop(next);
        let own = ToolCall::from_value(call.name(), call.arguments());
        tools
            .execute_with(&own.with_id(call.context().call_id()), call.context())
            .await
            .into_outcome()
    });
    server.set_tools(shared);
    server.with_session_value(move || {
        let mut tools = Registry::new();
        *tools.limits_mut() = limits.clone();
        Agent(tools.register_all(toolbox.for_agent().all_tools()).map(|()| tools))
    })
}
