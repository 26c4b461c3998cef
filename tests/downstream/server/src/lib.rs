//! A help desk whose tools are spread over modules and share one service type.

mod billing;
mod middleware;
#[cfg(test)]
mod tests;
mod tickets;

use std::sync::{Arc, Mutex};

use tool_core::{Approval, Registry, RegistryError};

/// The caller, whom the host attaches to each call's context.
pub struct User(pub String);

/// The service behind every tool.
#[derive(Default)]
pub struct Desk {
    tickets: Mutex<Vec<tickets::Ticket>>,
    /// What the billing tools have done, in order.
    ledger: Mutex<Vec<String>>,
}

impl Desk {
    /// Every tool of the desk, behind a rate limit. A refund waits for a person's verdict.
    pub fn registry(self: &Arc<Self>) -> Result<Registry, RegistryError> {
        let mut tools = Registry::new();
        tools.register_all(self.ticket_tools())?;
        tools.register_all(self.billing_tools().into_iter().map(middleware::cache_if_read_only))?;
        middleware::limit_rate(&mut tools);
        tools.add_approval_hook(|call| async move {
            if call.name() == "billing_refund" { Approval::Defer } else { Approval::Allow }
        });
        Ok(tools)
    }
}
