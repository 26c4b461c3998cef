//! `check`, `contract` and `diff`.

use std::collections::HashSet;
use std::fmt::Display;
use std::panic;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Mutex;

use clap::Args;
use serde::Serialize;

use super::input::read_file;
use super::output::{note, print, printable, wrong_usage};
use crate::adapters::lock::lock;
use crate::contract::{self, Contract};
use crate::{Context, Registry};

/// The options of `check`.
#[derive(Args, Debug)]
pub struct Check {
    /// Also generate valid calls. They run on read-only tools, and are only decoded for the others
    #[arg(long)]
    calls: bool,

    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

impl Check {
    pub(super) async fn run(self, tools: &Registry, cx: &Context) -> anyhow::Result<ExitCode> {
        let report = if self.calls {
            let usual_hook = panic::take_hook();
            note_each_panic_once();
            let report = contract::check_calls_with(tools, cx).await;
            panic::set_hook(usual_hook);
            report
        } else {
            contract::check(tools)
        };
        anyhow::ensure!(!cx.is_cancelled(), "interrupted");
        conclude(&report, report.is_ok(), self.json)
    }
}

/// Hundreds of calls may meet one bug. The report has its message, but not its line.
fn note_each_panic_once() {
    let seen = Mutex::new(HashSet::new());
    panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        if lock(&seen).insert(place.clone()) {
            note(format_args!("note: a call panicked at {place}"));
        }
    }));
}

/// The options of `diff`.
#[derive(Args, Debug)]
pub struct Diff {
    /// What `contract` printed, or a server's answer to tools/list
    old: PathBuf,

    /// The same for the later version [default: this program's tools]
    new: Option<PathBuf>,

    /// Print the changes as a JSON array
    #[arg(long)]
    json: bool,
}

impl Diff {
    pub(super) fn run(self, tools: &Registry) -> anyhow::Result<ExitCode> {
        let old = read(&self.old)?;
        let new = self.new.as_deref().map_or_else(|| Ok(Contract::of(tools)), read)?;
        let diff = contract::diff(&old, &new);
        conclude(&diff, diff.is_ok(), self.json)
    }
}

fn read(path: &Path) -> anyhow::Result<Contract> {
    let contract = read_file(path).and_then(|text| text.parse());
    contract.map_err(|error| wrong_usage(format!("cannot read `{}`: {error}", path.display())))
}

fn conclude(
    outcome: &(impl Display + Serialize),
    is_ok: bool,
    as_json: bool,
) -> anyhow::Result<ExitCode> {
    let text = if as_json {
        serde_json::to_string_pretty(outcome)?
    } else {
        printable(&outcome.to_string())
    };
    print(&text)?;
    Ok(if is_ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
