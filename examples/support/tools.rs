//! What the assistant can do, and who has to agree.

use std::sync::Arc;

use regex_lite::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tool_core::anyhow::{Context as _, Result};
use tool_core::serde_json::json;
use tool_core::{Approval, Context, Principal, Progress, Registry, toolset};

use crate::shop::{Shop, User};

/// The position of the approval hook whose decisions are the customer's own.
pub const CUSTOMERS_HOOK: usize = 0;

pub fn registry(shop: &Arc<Shop>) -> Result<Registry> {
    let mut tools = Registry::new();
    tools.register_all(shop.customer_tools())?;
    tools.add_approval_hook(|call| async move {
        if call.name() == "refund" { Approval::Confirm } else { Approval::Allow }
    });
    tools.add_approval_hook(|call| async move {
        let needs_supervisor = call.arguments()["cents"].as_u64() > Some(5000);
        if needs_supervisor { Approval::Defer } else { Approval::Allow }
    });
    let card = Regex::new(r"\b\d{12}(\d{4})\b")?;
    tools.add_result_hook(move |result, _| {
        result.rewrite(|text| card.replace_all(text, "*$1").into_owned());
    });

    // These tools keep their hook when they join the others.
    let mut staff = Registry::new();
    staff.register_all(shop.staff_tools())?;
    staff.add_visibility_hook(|_, cx| cx.value::<User>().is_some_and(|user| user.is_supervisor));
    tools.register_all(staff.tools())?;
    Ok(tools)
}

#[derive(Serialize, Deserialize, JsonSchema)]
struct Order {
    id: u32,
    cents: u32,
}

#[toolset(name = customer_tools)]
impl Shop {
    /// Lists the customer's orders.
    #[tool(read_only)]
    async fn orders(&self, #[context] customer: &Principal) -> Result<Vec<Order>> {
        let path = format!("customers/{}/orders", customer.as_str());
        self.get(&path).await.context("could not load the orders")
    }

    /// Refunds all or part of an order.
    #[tool]
    async fn refund(
        &self,
        #[context] cx: &Context,
        #[context] customer: &Principal,
        order: u32,
        cents: u32,
    ) -> Result<String> {
        let (path, key) = (format!("customers/{}", customer.as_str()), cx.idempotency_key());
        let refund = json!({"order": order, "cents": cents});
        let paid = self.post(&format!("{path}/payments"), key, &refund).await;
        let card = paid.context("could not pay the refund")?;
        cx.report_progress(Progress::new(1).with_message(format!("Paid to {card}")));
        let booked = self.post(&format!("{path}/ledger"), key, &refund).await;
        booked.context("the refund is paid, but could not be booked")?;
        Ok(format!("Refunded {cents} cents to {card}"))
    }

    /// Sends the customer an email.
    #[tool]
    async fn notify(
        &self,
        #[context] cx: &Context,
        #[context] customer: &Principal,
        text: &str,
    ) -> Result<String> {
        let path = format!("customers/{}/emails", customer.as_str());
        self.post(&path, cx.idempotency_key(), &json!(text)).await.context("could not send it")
    }
}

#[toolset(name = staff_tools)]
impl Shop {
    /// Gives the share of today's orders that were refunded.
    #[tool(read_only)]
    async fn refund_rate(&self) -> Result<f64> {
        let (refunds, orders): (f64, f64) = self.get("today").await.context("no figures")?;
        Ok(refunds / orders)
    }
}
