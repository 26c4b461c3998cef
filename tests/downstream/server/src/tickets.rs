use tool_core::{Nullable, ToolError, serde_json::json, tool, toolset};

use crate::{Desk, User};

pub struct Ticket {
    title: String,
    assignee: Option<String>,
}

#[toolset(name = ticket_tools, prefix = "ticket_")]
impl Desk {
    /// Opens a ticket, assigned to the caller if there is one, and gives its number.
    #[tool(destructive = false, example(title = "The printer is jammed"))]
    async fn open(&self, #[context] user: Option<&User>, title: String) -> usize {
        let mut tickets = self.tickets.lock().unwrap();
        tickets.push(Ticket { title, assignee: user.map(|user| user.0.clone()) });
        tickets.len() - 1
    }

    /// Changes a ticket. Pass null as the assignee to remove them.
    #[tool(idempotent, example(id = 0, assignee = null))]
    async fn update(
        &self,
        id: usize,
        title: Option<String>,
        assignee: Nullable<String>,
    ) -> Result<String, ToolError> {
        let mut tickets = self.tickets.lock().unwrap();
        let Some(ticket) = tickets.get_mut(id) else {
            return Err(ToolError::new("not_found", "no such ticket; open one first")
                .with_data(json!({"id": id})));
        };
        if let Some(title) = title {
            ticket.title = title;
        }
        match assignee {
            Nullable::Omitted => {}
            Nullable::Null => ticket.assignee = None,
            Nullable::Value(name) => ticket.assignee = Some(name),
        }
        Ok(format!("{} ({})", ticket.title, ticket.assignee.as_deref().unwrap_or("unassigned")))
    }
}
