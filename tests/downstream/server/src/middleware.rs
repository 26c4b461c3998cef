use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tool_core::{DynTool, Registry, ToolOutput};

use crate::User;

pub const CALL_INTERVAL: Duration = Duration::from_millis(100);

/// Keeps the results of a read-only tool, for each user apart.
pub fn cache_if_read_only(tool: DynTool) -> DynTool {
    if !tool.hints().read_only() {
        return tool;
    }
    let cache = Arc::new(Mutex::new(HashMap::<_, ToolOutput>::new()));
    tool.with_middleware(move |call, next| {
        let cache = Arc::clone(&cache);
        let key = (
            call.context().value::<User>().map(|user| user.0.clone()),
            call.arguments().to_string(),
        );
        async move {
            if let Some(hit) = cache.lock().unwrap().get(&key) {
                return Ok(hit.clone());
            }
            let output = next.run().await?;
            cache.lock().unwrap().insert(key, output.clone());
            Ok(output)
        }
    })
}

/// Starts at most one call in each interval.
pub fn limit_rate(tools: &mut Registry) {
    let turn = Arc::new(tokio::sync::Mutex::new(()));
    tools.add_middleware(move |_call, next| {
        let turn = Arc::clone(&turn);
        async move {
            let held = turn.lock().await;
            tokio::time::sleep(CALL_INTERVAL).await;
            drop(held);
            next.run().await
        }
    });
}
