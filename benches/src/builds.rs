//! What the macros and their crates cost at compile time.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::measure::{Contender, cargo, duration, project, race, seconds, table, workplace};

pub const RMCP: &str = r#"rmcp = { version = "3.16", default-features = false, features = ["macros", "server", "transport-io"] }"#;
pub const DERIVES: &str = "serde = { version = \"1\", features = [\"derive\"] }\nschemars = \"1\"";
const STRUCT: &str =
    "#[derive(serde::Deserialize, schemars::JsonSchema)] pub struct Input$ { PARAMETERS }";
const PARAMETERS: &str =
    "\n/// Words.\nquery: String,\n/// Most hits.\nlimit: u32,\n/// Exact.\nexact: Option<bool>,\n";

const TOOL: &str =
    "/// Searches.\n#[tool_core::tool] pub async fn search$(PARAMETERS) -> String { query }";

/// A way to declare tools. Their bodies are as good as empty, since the structs have none.
/// In its templates, `$` stands for a tool's number.
struct Library {
    name: &'static str,
    dependencies: &'static [&'static str],
    item: &'static str,
    /// A method for each tool, to stand in rmcp's router.
    method: Option<&'static str>,
}

const LIBRARIES: [Library; 5] = [
    Library { name: "derived-structs", dependencies: &[DERIVES], item: STRUCT, method: None },
    Library {
        name: "tool-core",
        dependencies: &["tool-core = { path = 'PROJECT/tool-core' }"],
        item: TOOL,
        method: None,
    },
    Library {
        name: "tool-core-bare",
        dependencies: &["tool-core = { path = 'PROJECT/tool-core', default-features = false }"],
        item: TOOL,
        method: None,
    },
    Library {
        name: "rmcp",
        dependencies: &[DERIVES, RMCP],
        item: STRUCT,
        method: Some(
            "/// Searches.\n#[rmcp::tool] pub async fn search$(&self, Parameters(Input$ { query, limit, exact }): Parameters<Input$>) \
             -> String { query }",
        ),
    },
    Library {
        name: "rig",
        dependencies: &[
            "rig-core = { version = \"0.44\", default-features = false, features = [\"derive\"] }",
        ],
        item: "/// Searches.\n#[rig_core::rig_tool] pub async fn search$(PARAMETERS) -> Result<String, rig_core::tool::ToolExecutionError> \
               { Ok(query) }",
        method: None,
    },
];

impl Library {
    fn source(&self, tools: usize) -> String {
        let repeat = |template: &str| {
            let one = |n: usize| {
                template.replace("PARAMETERS", PARAMETERS).replace('$', &n.to_string()) + "\n"
            };
            (0..tools).map(one).collect::<String>()
        };
        let router = self.method.map(|method| {
            let head = "use rmcp::handler::server::wrapper::Parameters; pub struct Tools; #[rmcp::tool_router(vis = \"pub\")]";
            format!("{head} impl Tools {{\n{}}}", repeat(method))
        });
        // Printing a warning for each unread field or parameter would be timed too.
        format!("#![allow(unused)]\n{}{}", repeat(self.item), router.unwrap_or_default())
    }

    fn write_crate(&self, tools: usize) -> Result<PathBuf> {
        let folder = write_manifest(self.name, self.dependencies, "lib.rs")?;
        fs::write(folder.join("src/lib.rs"), self.source(tools))?;
        Ok(folder)
    }
}

/// A package with an empty `src/{root}`, whose dependencies are downloaded.
pub fn write_manifest(name: &str, dependencies: &[&str], root: &str) -> Result<PathBuf> {
    let folder = workplace(name)?;
    let dependencies = dependencies.join("\n").replace("PROJECT", &project().to_string_lossy());
    let package =
        "[package]\nname = 'subject'\nedition = '2024'\nrust-version = '1.95'\n[workspace]";
    // Cargo builds a dependency by path incrementally, unlike one that a user gets from git.
    let profile = "[profile.dev.package.'*']\nincremental = false";
    let manifest = format!("{package}\n{profile}\n[dependencies]\n{dependencies}\n");
    fs::write(folder.join("Cargo.toml"), manifest)?;
    fs::create_dir_all(folder.join("src"))?;
    fs::write(folder.join("src").join(root), "")?;
    cargo(&folder, &["fetch"])?;
    Ok(folder)
}

/// The number of crates that a package needs, and the CPU seconds of its debug build.
pub fn clean_build(folder: &Path) -> Result<(usize, f64)> {
    let tree = cargo(folder, &["tree", "--edges", "normal,build", "--prefix", "none"])?;
    let crates: BTreeSet<&str> =
        tree.lines().skip(1).map(|line| line.trim_end_matches(" (*)")).collect();
    cargo(folder, &["clean"])?;
    let before = cpu_seconds_of_children()?;
    cargo(folder, &["build"])?;
    Ok((crates.len(), cpu_seconds_of_children()? - before))
}

pub fn check() -> Result<()> {
    let mut contenders: Vec<Contender<'_>> = Vec::new();
    for library in &LIBRARIES {
        let (folder, source) = (library.write_crate(100)?, library.source(100));
        contenders.push(Box::new(move || {
            fs::write(folder.join("src/lib.rs"), &source)?;
            seconds(|| cargo(&folder, &["check"]))
        }));
    }
    let times = race(7, &mut contenders)?;
    table(&["`cargo check` of a touched file of 100 tools", "Time", "Against derived structs"]);
    for (library, time) in LIBRARIES.iter().zip(&times) {
        println!("| {} | {} | {:.2}x |", library.name, duration(*time), time / times[0]);
    }
    Ok(())
}

pub fn clean() -> Result<()> {
    let mut rows = Vec::new();
    for library in &LIBRARIES {
        let (crates, time) = clean_build(&library.write_crate(1)?)?;
        rows.push((library.name, crates, time));
    }
    table(&["Clean debug build of one tool", "Crates", "CPU time", "Against rmcp"]);
    let rmcp = rows.iter().find(|row| row.0 == "rmcp").context("rmcp was not built")?.2;
    for (name, crates, time) in rows {
        println!("| {name} | {crates} | {time:.1} s | {:.2}x |", time / rmcp);
    }
    Ok(())
}

/// `cutime` and `cstime` of proc(5), which count hundredths of a second.
fn cpu_seconds_of_children() -> Result<f64> {
    let stat = fs::read_to_string("/proc/self/stat")?;
    let fields = stat.rsplit_once(") ").context("an odd /proc/self/stat")?.1.split(' ');
    Ok(fields.skip(13).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
}
