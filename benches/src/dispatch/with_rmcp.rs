//! The tools with rmcp's `#[tool]`, called on a cached router with no transport between.

use rmcp::handler::server::tool::{ToolCallContext, ToolRouter};
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{CallToolRequestParams, CallToolResponse, RequestId};
use rmcp::service::{RequestContext, serve_directly};
use rmcp::{Peer, RoleServer, ServerHandler, tool, tool_router};
use serde_json::Value;

use super::with_serde::{Add, Order, Save};

struct Tools;

#[tool_router]
impl Tools {
    /// Adds two integers.
    #[tool]
    fn add(Parameters(Add { a, b }): Parameters<Add>) -> String {
        (a + b).to_string()
    }

    /// Places an order.
    #[tool]
    fn order(Parameters(order): Parameters<Order>) -> String {
        order.weight().to_string()
    }

    /// Saves a file.
    #[tool]
    fn save(Parameters(Save { path, content }): Parameters<Save>) -> String {
        (path.len() + content.len()).to_string()
    }
}

impl ServerHandler for Tools {}

pub struct Server {
    router: ToolRouter<Tools>,
    peer: Peer<RoleServer>,
}

impl Server {
    pub fn new() -> Self {
        // A request needs a peer, and only a running service has one.
        let service = serve_directly(Tools, (tokio::io::empty(), tokio::io::sink()), None);
        Self { router: Tools::tool_router(), peer: service.peer().clone() }
    }

    pub async fn answers(&self, name: &'static str, arguments: &str, expected: &str) -> bool {
        let Ok(arguments) = serde_json::from_str(arguments) else { return false };
        let request = CallToolRequestParams::new(name).with_arguments(arguments);
        let cx = RequestContext::new(RequestId::Number(1), self.peer.clone());
        match self.router.call(ToolCallContext::new(&Tools, request, cx)).await {
            Ok(CallToolResponse::Complete(result)) => {
                result.content[0].as_text().is_some_and(|block| block.text == expected)
            }
            _ => false,
        }
    }
}

pub fn schemas() -> Vec<Value> {
    Tools::tool_router().list_all().iter().map(rmcp::model::Tool::schema_as_json_value).collect()
}
