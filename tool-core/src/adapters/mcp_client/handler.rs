//! Answers a server's requests.

use rmcp::model::{
    ClientConfig, ClientResult, CustomResult, ErrorCode, ServerNotification, ServerRequest,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::{ErrorData, RoleClient, Service};
use serde_json::json;

use super::routing::Mailbox;

pub(super) const ELICIT: &str = "elicitation/create";

pub(super) struct Handler;

impl Service<RoleClient> for Handler {
    async fn handle_request(
        &self,
        request: ServerRequest,
        context: RequestContext<RoleClient>,
    ) -> Result<ClientResult, ErrorData> {
        match (request.method(), context.extensions.get::<Mailbox>()) {
            ("ping", _) => Ok(ClientResult::empty(())),
            (ELICIT, Some(call)) => {
                let asking = call.ask(json!(request)["params"].take());
                let answer = context.ct.run_until_cancelled(asking).await.flatten();
                let answer = answer.unwrap_or_else(|| json!({"action": "cancel"}));
                Ok(ClientResult::CustomResult(CustomResult(answer)))
            }
            (ELICIT, None) => Err(ErrorData::invalid_request(
                "the client cannot tell which call this question belongs to; make one call at a time",
                None,
            )),
            (method, _) => {
                let message = format!("the client does not offer `{method}`");
                Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None))
            }
        }
    }

    /// The router has delivered it.
    async fn handle_notification(
        &self,
        _: ServerNotification,
        _: NotificationContext<RoleClient>,
    ) -> Result<(), ErrorData> {
        Ok(())
    }

    /// The router adds to the capabilities of `initialize`, and a call to its own.
    fn get_info(&self) -> ClientConfig {
        let info = json!({
            "protocolVersion": "2025-11-25",
            "capabilities": {},
            "clientInfo": {"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")},
        });
        serde_json::from_value(info).expect("this is the protocol's spelling")
    }
}
