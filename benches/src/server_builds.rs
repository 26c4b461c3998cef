//! What it takes to build one MCP server on stdio, written with tool-core and with rmcp.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;

use crate::builds::{DERIVES, RMCP, clean_build, write_manifest};
use crate::measure::{Contender, cargo, duration, race, seconds, table};

const TOKIO: &str = r#"tokio = { version = "1", features = ["macros", "rt", "time"] }"#;

/// The nested types of a module's tools.
const TYPES: &str = "
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    pub struct Item { sku: String, count: u32, size: Size }
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    pub enum Size { Small, Large }";
const PARAMETERS: &str = "
    /// Who orders.
    customer: String,
    /// What they order.
    items: Vec<Item>,
    /// A remark.
    note: Option<String>,";
const BODY: &str = r#"format!("{customer} {} {note:?} EDIT", items.len())"#;

/// In the templates, `$M` is a module's number and `$T` a tool's.
struct Framework {
    name: &'static str,
    dependencies: &'static [&'static str],
    /// What each tool needs outside the `impl`.
    item: &'static str,
    block: &'static str,
    method: &'static str,
    /// Adds a module's tools to `tools`.
    register: &'static str,
    main: &'static str,
}

const FRAMEWORKS: [Framework; 2] = [
    Framework {
        name: "rmcp",
        dependencies: &[DERIVES, TOKIO, RMCP],
        item: "#[derive(serde::Deserialize, schemars::JsonSchema)] pub struct Input$T { PARAMETERS }",
        block: "use rmcp::handler::server::wrapper::Parameters;
            #[rmcp::tool_router(router = tools_$M, vis = \"pub\")]",
        method: "#[rmcp::tool] async fn order_$M_$T(
            &self, Parameters(Input$T { customer, items, note }): Parameters<Input$T>)",
        register: "tools.merge(Shop::tools_$M());",
        main: "pub struct Shop(rmcp::handler::server::router::tool::ToolRouter<Self>);
            #[rmcp::tool_handler(router = self.0)] impl rmcp::ServerHandler for Shop {}
            #[tokio::main(flavor = \"current_thread\")] async fn main() {
                let mut tools = rmcp::handler::server::router::tool::ToolRouter::new();
                REGISTER
                let serving = rmcp::ServiceExt::serve(Shop(tools), rmcp::transport::stdio());
                serving.await.unwrap().waiting().await.unwrap();
            }",
    },
    Framework {
        name: "tool-core",
        dependencies: &[
            DERIVES,
            TOKIO,
            "tool-core = { path = 'PROJECT/tool-core', features = ['mcp-stdio'] }",
        ],
        item: "",
        block: "use tool_core::tool; #[tool_core::toolset(name = tools_$M)]",
        method: "#[tool] async fn order_$M_$T(&self, PARAMETERS)",
        register: "tools.register_all(shop.tools_$M()).unwrap();",
        main: "pub struct Shop;
            #[tokio::main(flavor = \"current_thread\")] async fn main() {
                let (shop, mut tools) = (std::sync::Arc::new(Shop), tool_core::Registry::new());
                REGISTER
                tool_core::mcp::Server::new(tools).serve_stdio().await.unwrap();
            }",
    },
];

/// The template once for each number below `count`, with the number in place of `mark`.
fn repeat(template: &str, mark: &str, count: usize) -> String {
    (0..count).map(|number| template.replace(mark, &number.to_string()) + "\n").collect()
}

impl Framework {
    fn module(&self, number: usize, tools: usize) -> String {
        let method = format!("/// Places an order.\n{} -> String {{ {BODY} }}", self.method);
        let (items, methods) = (repeat(self.item, "$T", tools), repeat(&method, "$T", tools));
        format!("{TYPES}\n{items}{} impl super::Shop {{\n{methods}}}", self.block)
            .replace("PARAMETERS", PARAMETERS)
            .replace("$M", &number.to_string())
    }

    /// A server of `size` modules with `size` tools each.
    fn write_crate(&self, size: usize) -> Result<PathBuf> {
        let folder =
            write_manifest(&format!("server-{}", self.name), self.dependencies, "main.rs")?;
        for number in 0..size {
            fs::write(folder.join(format!("src/module_{number}.rs")), self.module(number, size))?;
        }
        let main = self.main.replace("REGISTER", &repeat(self.register, "$M", size));
        let modules = repeat("mod module_$M;", "$M", size);
        fs::write(folder.join("src/main.rs"), format!("#![allow(unused)]\n{modules}{main}"))?;
        Ok(folder)
    }
}

pub fn run() -> Result<()> {
    let mut clean = Vec::new();
    let mut edits: Vec<Contender<'_>> = Vec::new();
    for framework in &FRAMEWORKS {
        clean.push(clean_build(&framework.write_crate(1)?)?);
        let (folder, mut edit) = (framework.write_crate(10)?, 0);
        edits.push(Box::new(move || {
            edit += 1;
            let source = framework.module(0, 10).replacen("EDIT", &edit.to_string(), 1);
            fs::write(folder.join("src/module_0.rs"), source)?;
            seconds(|| cargo(&folder, &["build"]))
        }));
    }
    let edits = race(7, &mut edits)?;
    let [(rmcp_crates, rmcp_time), (crates, time)] = [clean[0], clean[1]];
    table(&["A server on stdio", "rmcp", "tool-core with `mcp-stdio`", "Ratio"]);
    println!("| Crates | {rmcp_crates} | {crates} | |");
    println!(
        "| Clean build with one tool, CPU time | {rmcp_time:.0} s | {time:.0} s | {:.2}x |",
        time / rmcp_time
    );
    println!(
        "| Edit one body of 100 and `cargo build` | {} | {} | {:.2}x |",
        duration(edits[0]),
        duration(edits[1]),
        edits[1] / edits[0]
    );
    Ok(())
}
