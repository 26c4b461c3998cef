//! `check` and `diff`.

use std::collections::HashSet;
use std::fmt::Display;
use std::panic;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Mutex;

use anyhow::Result;
use serde::Serialize;

use super::input::read_file;
use super::output::{note, print, printable, wrong_usage};
use crate::adapters::lock::lock;
use crate::contract::{self, Contract};
use crate::{Context, Registry};

pub(super) async fn check(
    tools: &Registry,
    cx: &Context,
    calls: bool,
    json: bool,
) -> Result<ExitCode> {
    let report = if calls {
        let usual_hook = panic::take_hook();
        note_each_panic_once();
        let report = contract::check_calls_with(tools, cx).await;
        panic::set_hook(usual_hook);
        report
    } else {
        contract::check(tools)
    };
    anyhow::ensure!(!cx.is_cancelled(), "interrupted");
    conclude(&report, report.is_ok(), json)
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

pub(super) fn diff(
    tools: &Registry,
    old: &Path,
    new: Option<&Path>,
    json: bool,
) -> Result<ExitCode> {
    let diff = contract::diff(&read(old)?, &new.map_or_else(|| Ok(Contract::of(tools)), read)?);
    conclude(&diff, diff.is_ok(), json)
}

fn read(path: &Path) -> Result<Contract> {
    let contract = read_file(path).and_then(|text| text.parse());
    contract.map_err(|error| wrong_usage(format!("cannot read `{}`: {error}", path.display())))
}

fn conclude(outcome: &(impl Display + Serialize), is_ok: bool, json: bool) -> Result<ExitCode> {
    let text =
        if json { serde_json::to_string_pretty(outcome)? } else { printable(&outcome.to_string()) };
    print(&text)?;
    Ok(if is_ok { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
