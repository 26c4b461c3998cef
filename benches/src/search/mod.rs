//! Tool search: the size of the first request, the time of a search, and what it finds.
//!
//! `SEARCH_DATA` names a folder with real tools and tasks. Without it, tools are generated and recall
//! is left out.

mod catalogue;

use anyhow::{Result, ensure};
use catalogue::{Catalogue, Definition};
use serde_json::{Value, json};
use tool_core::{DynTool, Format, Registry, ToolCall};

use crate::fastmcp;
use crate::measure::{duration, median, output, seconds, table, workplace};

const MANY: usize = 10_000;
const QUERIES: usize = 21;

pub fn run() -> Result<()> {
    let folder = std::env::var_os("SEARCH_DATA");
    let catalogue = match &folder {
        Some(folder) => Catalogue::read(folder.as_ref())?,
        None => Catalogue::generated(),
    };
    sizes(&catalogue.tools)?;
    if folder.is_some() {
        recall(&catalogue)?;
    }
    times(&catalogue)
}

fn registry(definitions: &[Definition], defer_loading: bool) -> Result<Registry> {
    let mut tools = Registry::new();
    for Definition { server, name, description, input_schema } in definitions {
        let tool = DynTool::forwarding(name, description, input_schema.clone(), |_, _| async {
            Ok("ok".into())
        });
        tools.register_tool(tool.with_tag(server).with_defer_loading(defer_loading))?;
    }
    Ok(tools)
}

fn sizes(definitions: &[Definition]) -> Result<()> {
    let (loaded, deferred) = (registry(definitions, false)?, registry(definitions, true)?);
    let heading = format!("Definitions of {} tools, in bytes", definitions.len());
    table(&[&heading, "All loaded", "Deferred: sent", "Deferred: in the context", "Share"]);
    for format in [Format::Anthropic, Format::OpenAiChat, Format::OpenAiResponses, Format::Gemini] {
        let sent = Vec::from_iter(deferred.definitions(format));
        // Anthropic is sent every definition, and keeps the marked ones from the model.
        let read: Vec<_> = sent.iter().filter(|tool| tool["defer_loading"] != true).collect();
        let [full, sent, read] = [json!(loaded.definitions(format)), json!(sent), json!(read)]
            .map(|tools| tools.to_string().len());
        println!(
            "| `{format}` | {full} | {sent} | {read} | {} |",
            percent(read as f64 / full as f64)
        );
    }
    Ok(())
}

/// The share of a task's tools that are among the first results of any of its searches.
fn recall(Catalogue { tools, tasks }: &Catalogue) -> Result<()> {
    let tools = registry(tools, true)?;
    let recall_at = |limit| {
        let shares = tasks.iter().map(|task| {
            let found = task.searches.iter().flat_map(|query| tools.search(query, limit));
            let found: Vec<&str> = found.map(DynTool::name).collect();
            let is_found = |names: &&Vec<String>| names.iter().any(|name| found.contains(&&**name));
            task.needed.iter().filter(is_found).count() as f64 / task.needed.len() as f64
        });
        percent(shares.sum::<f64>() / tasks.len() as f64)
    };
    table(&["Tasks", "Recall at 1", "At 5", "At 10"]);
    println!("| {} | {} |", tasks.len(), [1, 5, 10].map(recall_at).join(" | "));
    Ok(())
}

fn times(catalogue: &Catalogue) -> Result<()> {
    let definitions = catalogue.repeated(MANY);
    let searches: Vec<_> = catalogue.tasks.iter().flat_map(|task| &task.searches).collect();
    let step = (searches.len() / QUERIES).max(1);
    let queries: Vec<_> = searches.into_iter().step_by(step).take(QUERIES).collect();
    let ours = our_times(&registry(&definitions, true)?, &queries)?;
    let theirs = fastmcp_times(&json!({"tools": definitions, "queries": queries}))?;

    table(&[&format!("{MANY} tools"), "tool-core", "FastMCP", "Ratio"]);
    let rows =
        ["The first `search_tools`, which builds the index", "A later one", "Its ranking alone"];
    for ((row, ours), theirs) in rows.iter().zip(ours).zip(theirs) {
        println!("| {row} | {} | {} | {:.4}x |", duration(ours), duration(theirs), ours / theirs);
    }
    Ok(())
}

fn our_times(tools: &Registry, queries: &[&String]) -> Result<[f64; 3]> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let (mut calls, mut rankings) = (Vec::new(), Vec::new());
    for query in queries {
        let call = ToolCall::from_value("search_tools", &json!({"query": query}));
        calls.push(seconds(|| {
            let result = runtime.block_on(tools.execute(&call));
            ensure!(result.text().starts_with(r#"{"tools":[{"#), "{}", result.text());
            Ok(())
        })?);
        rankings.push(seconds(|| {
            ensure!(tools.search(query, 5).len() == 5, "too few tools match {query:?}");
            Ok(())
        })?);
    }
    Ok([calls.remove(0), median(calls), median(rankings)])
}

fn fastmcp_times(job: &Value) -> Result<[f64; 3]> {
    let job_file = workplace("search")?.join("job.json");
    std::fs::write(&job_file, job.to_string())?;
    Ok(serde_json::from_str(&output(fastmcp::script("fastmcp_search.py")?.arg(job_file))?)?)
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}
