use std::sync::Arc;

use tool_core::{tool, toolset};

use crate::{Desk, User};

#[toolset(name = billing_tools, prefix = "billing_")]
impl Desk {
    /// Gives the caller's invoice for an order.
    #[tool(read_only)]
    async fn invoice(&self, #[context] user: &User, order: u32) -> String {
        self.ledger.lock().unwrap().push(format!("read {order}"));
        format!("Invoice {order} for {}", user.0)
    }

    /// Refunds an order.
    #[tool]
    async fn refund(self: Arc<Self>, #[context] user: &User, order: u32) {
        self.ledger.lock().unwrap().push(format!("{} refunded {order}", user.0));
    }

    /// Sends the customer a message.
    #[tool(destructive = false)]
    fn notify(&self, text: &str) {
        self.ledger.lock().unwrap().push(format!("sent {text}"));
    }
}
