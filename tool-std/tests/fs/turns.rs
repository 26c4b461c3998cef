//! Waiting for the turn to change files, and stopping.

use std::fs::{self, File};
use std::sync::Arc;

use serde_json::json;
use tokio::runtime::Builder;
use tokio::sync::Semaphore;
use tokio::task::{JoinSet, yield_now};
use tool_core::{Registry, ToolCall};

use crate::support::{Outcome, Project, RUNTIME};

#[test]
fn writers_that_wait_for_the_lock_hold_no_thread() {
    let project = Project::new();
    project.put("a", "text");
    let lock = File::open(project.toolbox.root()).unwrap();
    lock.lock().unwrap();
    let runtime =
        Builder::new_current_thread().max_blocking_threads(1).enable_all().build().unwrap();
    let (entered, mut tools) = (Arc::new(Semaphore::new(0)), Registry::new());
    let (write, count) =
        (project.toolbox.tools(["write_file"]).unwrap().remove(0), entered.clone());
    let write = write.with_middleware(move |_, next| {
        count.add_permits(1);
        next.run()
    });
    tools.register_all([write]).unwrap();
    runtime.block_on(async {
        let mut writers = JoinSet::new();
        for _ in 0..600 {
            let (tools, arguments) = (tools.clone(), json!({"path": "same", "content": ""}));
            writers.spawn(async move {
                tools.execute(&ToolCall::from_value("write_file", &arguments)).await
            });
        }
        drop(entered.acquire_many(600).await);
        // The one thread runs tasks in turn, so this one comes after those of all the writers.
        tokio::spawn(async {}).await.unwrap();
        project.tools.execute(&ToolCall::new("read_file", r#"{"path": "a"}"#)).await.ok();
        assert!(writers.try_join_next().is_none());
        lock.unlock().unwrap();
        for result in writers.join_all().await {
            result.ok();
        }
    });
}

#[test]
fn shutdown_waits_for_the_change_under_way_even_if_its_call_is_dropped() {
    let sections: Vec<_> =
        (0..100).map(|number| format!("*** Add File: {number}\n+text\n")).collect();
    let arguments =
        json!({"patch": format!("*** Begin Patch\n{}*** End Patch", sections.concat())});
    for is_dropped in [false, true] {
        let project = Project::new();
        let (tools, call) =
            (project.other_agent().tools.clone(), ToolCall::from_value("apply_patch", &arguments));
        let count = || fs::read_dir(project.toolbox.root()).unwrap().count();
        RUNTIME.block_on(async {
            let call = tokio::spawn(async move { tools.execute(&call).await });
            while count() == 0 {
                yield_now().await;
            }
            if is_dropped {
                call.abort();
            }
            project.toolbox.shutdown().await;
        });
        assert!(
            (count() == 100 && project.exists("99")) || (is_dropped && count() == 0),
            "{} files",
            count()
        );
    }
}
