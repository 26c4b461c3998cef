//! Measures the project beside its peers, and prints the tables of `docs/performance.md`.
//!
//! With arguments, it runs only the sections that they name. It needs Linux, and for `files` and
//! `serve` it needs `rg` and `npm` on the `PATH`. For `gateway` and `search` it needs `python3`.

mod builds;
mod client;
mod dispatch;
mod fastmcp;
mod files;
mod gateway;
mod load;
mod measure;
mod scripts;
mod search;
mod serve;
mod server_builds;
mod shell;
mod stream;

use anyhow::{Context, Result, ensure};

type Section = (&'static str, fn() -> Result<()>);

const SECTIONS: &[Section] = &[
    ("dispatch", dispatch::run),
    ("stream", stream::run),
    ("search", search::run),
    ("scripts", scripts::run),
    ("check", builds::check),
    ("build", builds::clean),
    ("server-build", server_builds::run),
    ("files", files::run),
    ("serve", serve::run),
    ("gateway", gateway::run),
    ("load", load::run),
    ("shell", shell::run),
];

fn main() -> Result<()> {
    let chosen: Vec<String> = std::env::args().skip(1).collect();
    let names: Vec<&str> = SECTIONS.iter().map(|(name, _)| *name).collect();
    ensure!(
        chosen.iter().all(|name| names.contains(&name.as_str())),
        "the sections are {}",
        names.join(", ")
    );
    for (name, run) in SECTIONS {
        if chosen.is_empty() || chosen.iter().any(|wanted| wanted == name) {
            run().with_context(|| format!("in the section `{name}`"))?;
        }
    }
    Ok(())
}
