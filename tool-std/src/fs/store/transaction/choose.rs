//! Which step an undo means, and which of its records.

use std::collections::BTreeSet;
use std::{io, mem};

use tool_core::ToolError;

use super::plan::Transaction;
use crate::fs::disk::{Node, RootPath};
use crate::fs::error::{Result, error, extend, list, quoted, refuse};
use crate::fs::store::history::{Command, Log, Record, Remaining, Reverts, Step};
use crate::lock::lock;
use crate::roots::LastLink;

const MAX_STEPS_LISTED: usize = 5;

pub(crate) struct UndoRequest {
    pub(crate) step: Option<u64>,
    pub(crate) path: Option<String>,
    pub(crate) except: Vec<String>,
    pub(crate) is_redo: bool,
}

impl Transaction<'_> {
    /// The step to take back, with only the records that are asked for. `number` is set as soon as
    /// a step is found, also if that is then refused.
    pub(super) fn choose(
        &mut self,
        log: &mut Log,
        request: &UndoRequest,
        number: &mut u64,
    ) -> Result<(Step, Reverts)> {
        let mut named = Vec::new();
        if let Some(asked) = &request.path {
            // Through a link, the last change is the link's own or its target's, whichever is later.
            named.push(self.resolve_unchecked(asked, LastLink::Keep)?);
            named.extend(self.resolve_unchecked(asked, LastLink::Follow));
        }
        let is_named =
            |record: &Record| named.is_empty() || named.iter().any(|path| record.is_within(path));
        let mut quiet = Vec::new();
        let Remaining { mut step, positions, .. } =
            self.find(log, request, &named, number, &mut quiet)?;
        if request.step.is_none() && named.is_empty() {
            self.check_is_clearly_meant(log, &step, *number, &quiet)?;
        }

        let mut left_out = Vec::new();
        for asked in &request.except {
            let path = self.resolve_unchecked(asked, LastLink::Keep)?;
            if !step.records.iter().any(|record| record.is_within(&path)) {
                refuse!(INVALID_INPUT, "Step {number} did not change `{path}`. Correct `except`.");
            }
            left_out.push(path);
        }
        // A path comes back into the folders that it was in.
        let is_parent = |record: &Record| {
            matches!(
                (&record.from, &record.before, &record.after),
                (None, Some(Node::Folder(_)), None)
            ) && named.iter().any(|path| path.is_within(&record.path))
        };
        let wanted = positions.into_iter().zip(step.records).filter(|(_, record)| {
            (is_named(record) || is_parent(record))
                && !left_out.iter().any(|path| record.is_within(path))
        });
        let records;
        (records, step.records) = wanted.unzip();
        let is_asked_for =
            |lost: &RootPath| named.is_empty() || named.iter().any(|path| overlap(lost, path));
        step.uncovered.retain(is_asked_for);

        if let Some(cause) = &step.unknown {
            refuse!(
                NOT_FOUND,
                "Step {number} cannot be undone, since its changes are not known: {cause}."
            );
        }
        match (step.records.is_empty(), quoted(&step.uncovered)) {
            (true, lost) if lost.is_empty() => refuse!(
                NOT_FOUND,
                "Step {number} has no such change left to take back. A redo has a new number, and `path` alone finds a file's last change."
            ),
            (true, lost) => refuse!(
                NOT_FOUND,
                "Step {number} cannot be undone, since it only removed, overwrote or moved what undo does not cover: {lost}."
            ),
            (false, lost) if lost.is_empty() => {}
            (false, lost) => self.notes.push(format!("Not covered, and so not restored: {lost}.")),
        }
        let is_wanted =
            |folder: &RootPath| is_asked_for(folder) && !step.uncovered.contains(folder);
        let unseen = self.uncovered_changes_since(log, step.started, is_wanted)?;
        if !unseen.is_empty() {
            self.notes.push(format!(
                "Changed since the command began, and not covered, so left as it is now: {}.",
                quoted(unseen)
            ));
        }
        Ok((step, Reverts { step: *number, records, closes: named.is_empty() }))
    }

    /// This walks the ignored folders, which would take too long after every command.
    fn uncovered_changes_since(
        &self,
        log: &mut Log,
        time: Option<u64>,
        is_wanted: impl Fn(&RootPath) -> bool,
    ) -> Result<BTreeSet<RootPath>> {
        let Some(time) = time else { return Ok(BTreeSet::new()) };
        log.uncovered_changes_since(self.root, time, is_wanted, self.cx)
            .map_err(cannot_read_history)
    }

    /// `quiet` gets the commands that are passed over, each with the time of its start.
    fn find(
        &self,
        log: &Log,
        request: &UndoRequest,
        named: &[RootPath],
        found: &mut u64,
        quiet: &mut Vec<(u64, u64)>,
    ) -> Result<Remaining> {
        for (number, remaining) in log.steps.newest_first().map_err(cannot_read_history)? {
            let is_meant = match (request.step, &remaining) {
                // A result names the step that was undone, so a redo goes by that number too.
                (Some(wanted), Ok(Remaining { step, is_closed, .. })) if request.is_redo => {
                    let undid_it = step.reverts.as_ref().is_some_and(|it| it.step == wanted);
                    step.is_undo && (number == wanted || (undid_it && !is_closed))
                }
                (Some(wanted), _) => number == wanted,
                // A damaged step may be this agent's last. A path is checked against the disk.
                (None, Err(_)) => named.is_empty(),
                (None, Ok(Remaining { step, .. })) if step.is_undo != request.is_redo => false,
                (None, Ok(Remaining { step, is_closed, .. })) if named.is_empty() => {
                    let is_own = step.is_by(self.agent.id) && !is_closed;
                    if is_own && !step.changed_something() {
                        quiet.push((number, step.started.unwrap_or(0)));
                    }
                    is_own && step.changed_something()
                }
                (None, Ok(Remaining { step, .. })) => named.iter().any(|path| {
                    step.agent.is_some()
                        && (step.records.iter().any(|record| record.is_within(path))
                            || step.uncovered.iter().any(|lost| overlap(lost, path)))
                }),
            };
            if is_meant {
                *found = number;
                return remaining
                    .map_err(|cause| error!(READ_ERROR, "Step {number} is damaged: {cause}."));
            }
        }
        let (noun, verb) =
            if request.is_redo { ("undone change", "redo") } else { ("change", "undo") };
        match (request.step, named.first()) {
            (Some(number), _) if request.is_redo => {
                refuse!(NOT_FOUND, "Step {number} is not undone, so there is nothing to redo.")
            }
            (Some(number), _) => refuse!(NOT_FOUND, "There is no step {number}."),
            (None, Some(path)) => refuse!(
                NOT_FOUND,
                "No {noun} to `{path}` by these tools is on record, so there is nothing to {verb}."
            ),
            (None, None) => refuse!(
                NOT_FOUND,
                "No {noun} of yours is on record, so there is nothing to {verb}."
            ),
        }
    }

    /// A scan neither tells who wrote a file nor enters ignored folders, so an undo without
    /// arguments does not guess.
    fn check_is_clearly_meant(
        &mut self,
        log: &mut Log,
        step: &Step,
        number: u64,
        quiet: &[(u64, u64)],
    ) -> Result<()> {
        let running = log.commands.all().map_err(cannot_read_history)?;
        let runs = |id: &u64| running.iter().any(|command| command.id == *id);
        let is_unlisted = |id: &u64| {
            runs(id) || lock(&self.agent.unreported_jobs).values().any(|(job, _)| job == id)
        };
        let is_later = |it: &&Command| it.agent == self.agent.id && it.first_step > number;
        let later = running.iter().filter(is_later).map(|command| command.started);
        let since = quiet.iter().map(|&(_, started)| started).chain(later).min();
        let unseen =
            self.uncovered_changes_since(log, since.filter(|_| !step.is_undo), |_| true)?;
        let doubt = if step.agent != Some(self.agent.id) || !step.other_agents.is_empty() {
            "another agent's command was running too"
        } else if step.is_late {
            "its command was killed, and it has all that changed afterwards too"
        } else if !step.commands.is_empty() && step.commands.iter().all(is_unlisted) {
            if step.commands.iter().any(runs) {
                "it comes from a command or job that is still running"
            } else {
                "it has all that anyone changed during a job that has now ended"
            }
        } else if !unseen.is_empty() {
            &format!(
                "a later command may have changed {}, which undo does not cover",
                quoted(unseen)
            )
        } else {
            if !quiet.is_empty() {
                self.notes.push(format!(
                    "Later commands changed nothing that undo covers (step {}). What they did to caches or outside the roots stays.",
                    list(quiet.iter().map(|(number, _)| number.to_string()), ", ")
                ));
            }
            return Ok(());
        };
        let changes = describe_changes(&step.records);
        refuse!(
            STALE_READ,
            "Step {number} ({changes}) may not be the one you mean, since {doubt}. Nothing was changed. If it is, give it as `step`."
        )
    }
}

/// Adds to a refusal the steps before `number` that can be named instead.
pub(super) fn with_earlier_steps(
    error: ToolError,
    log: &Log,
    agent: u64,
    number: u64,
) -> ToolError {
    let earlier =
        log.steps.newest_first().into_iter().flatten().filter(|(earlier, _)| *earlier < number);
    let mut last_commands = Vec::new();
    let lines = earlier.filter_map(|(number, remaining)| {
        let Remaining { step, .. } =
            remaining.ok().filter(|left| !left.is_closed && !left.step.records.is_empty())?;
        // A job that keeps writing adds a step at each call, and those would fill the list.
        if mem::replace(&mut last_commands, step.commands.clone()) == step.commands
            && !step.commands.is_empty()
        {
            return None;
        }
        let what = match (step.agent, step.is_undo) {
            (None, _) => "changes by other programs".to_owned(),
            (Some(_), true) => format!("an undo of {}", step.tool),
            (Some(_), false) => step.tool.clone(),
        };
        let whose =
            if step.agent.is_none() || step.is_by(agent) { "" } else { " by another agent" };
        Some(format!("\n{number}: {what}{whose}: {}", describe_changes(&step.records)))
    });
    match lines.take(MAX_STEPS_LISTED).collect::<String>() {
        lines if lines.is_empty() => error,
        lines => extend(error, &format!("Earlier steps, which `step` can name:{lines}")),
    }
}

/// The first few paths of each kind of change. A folder that came or went stands for its content.
pub(crate) fn describe_changes(records: &[Record]) -> String {
    let mut kinds = ["changed", "created", "moved", "removed"].map(|verb| (verb, Vec::new()));
    let mut whole_folder = [None::<&RootPath>; 4];
    for record in records {
        let Record { path, from, before, after } = record;
        let kind = match (from, before, after) {
            (Some(_), ..) => 2,
            (None, None, _) => 1,
            (None, _, None) => 3,
            _ => 0,
        };
        if whole_folder[kind].is_some_and(|folder| path.is_within(folder)) {
            continue;
        }
        let is_folder = after.as_ref().or(before.as_ref()).is_some_and(Node::is_folder);
        whole_folder[kind] = (is_folder && kind != 0).then_some(path);
        let source = from.as_ref().map(|from| format!("`{from}` to ")).unwrap_or_default();
        kinds[kind].1.push(format!("{source}`{path}{}`", if is_folder { "/" } else { "" }));
    }
    let kinds = kinds.into_iter().filter(|(_, paths)| !paths.is_empty());
    kinds
        .map(|(verb, paths)| format!("{verb} {}", list(paths.into_iter(), ", ")))
        .collect::<Vec<_>>()
        .join("; ")
}

fn overlap(a: &RootPath, b: &RootPath) -> bool {
    a.is_within(b) || b.is_within(a)
}

pub(super) fn cannot_read_history(cause: io::Error) -> ToolError {
    error!(READ_ERROR, "Cannot read the undo history: {cause}. Make the opposite change instead.")
        .with_original(cause)
}
