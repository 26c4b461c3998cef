//! Turns what commands change into steps of the log.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::time::Duration;

use tool_core::Context;

use super::commands::{Command, Running};
use super::diff;
use super::log::Log;
use super::scan::{self, Found, Scan};
use super::step::Step;
use crate::fs::disk::{Root, RootPath};

const PROMPT_RESTART: Duration = Duration::from_mins(1);

impl Log {
    /// Records what the running commands have changed so far, if there are any.
    pub(crate) fn catch_up(&mut self, root: &Root) {
        let is_needed = self.commands.all().is_ok_and(|commands| !commands.is_empty());
        if is_needed && let Err(error) = self.scan(root, &Context::new()) {
            tracing::warn!(%error, "cannot record what the running commands have changed");
        }
    }

    /// Brings the index up to date, and adds the differences as a step of the running commands.
    fn scan(&mut self, root: &Root, cx: &Context) -> io::Result<()> {
        let mut commands = self.commands.all()?;
        self.unlocked.relock(root, BTreeMap::new())?;
        self.index.load()?;
        let scan = Scan::new(root, &self.index, &self.unlocked, !commands.is_empty(), cx);
        let changes = (scan.compare())
            .and_then(|(found, gone)| scan.look_at(found, gone, &self.objects, self.budget));
        self.unlocked.relock(root, BTreeMap::new())?;
        let changes = changes?;

        let mut step = diff::step(root, &self.index, &changes, step_of(&commands));
        if commands.is_empty() {
            // People and other programs get no undo, but what they replaced is kept.
            step.uncovered.clear();
            step.records
                .retain(|record| record.replaced_file().is_some_and(|file| self.objects.has(file)));
        }
        commands.retain(|command| command.abandoned_for.is_some());
        let is_step = step.changed_something() || !commands.is_empty();
        let pending = is_step.then(|| self.begin(step)).transpose()?;
        self.update_index(changes)?;
        pending.map(|_| self.publish()).transpose()?;
        commands.iter().try_for_each(|killed| self.commands.remove(killed))
    }

    /// Notes the tree as it is before `command`. `None` if that was cancelled, so it will not run.
    pub(crate) fn start_command(
        &mut self,
        root: &Root,
        mut command: Command,
        cx: &Context,
    ) -> Option<Running> {
        let lock = self.scan(root, cx).and_then(|()| {
            command.first_step = self.steps.next_number()?;
            self.commands.add(&mut command)
        });
        (lock.is_ok() || !cx.is_cancelled()).then_some(Running { command, lock })
    }

    /// Records the rest of what a command changed, and returns all its steps.
    pub(crate) fn end_command(
        &mut self,
        root: &Root,
        Running { command, lock }: Running,
    ) -> io::Result<Vec<(u64, Step)>> {
        let first_step = if lock.is_ok() { command.first_step } else { u64::MAX };
        // A command that was cancelled has changed files too, so nothing cancels this.
        let scanned = lock.and_then(|_lock| self.scan(root, &Context::new()));
        self.commands.remove(&command)?;
        let steps = (first_step..self.steps.next_number()?)
            .filter_map(|number| Some((number, self.steps.read(number).ok()?)));
        let mut own: Vec<_> =
            steps.filter(|(_, step)| step.commands.contains(&command.id)).collect();
        if own.is_empty() || scanned.is_err() {
            let unknown = scanned.err().map(|cause| cause.to_string());
            let step = self.begin(Step { unknown, ..step_of(&[command]) })?.step;
            own.push((self.publish()?, step));
        }
        Ok(own)
    }

    /// The wanted uncovered folders, apart from caches, in which something has changed at or after
    /// this time.
    pub(crate) fn uncovered_changes_since(
        &mut self,
        root: &Root,
        time: u64,
        is_wanted: impl Fn(&RootPath) -> bool,
        cx: &Context,
    ) -> io::Result<BTreeSet<RootPath>> {
        self.index.load()?;
        let uncovered = self.index.iter().filter(|(path, entry)| {
            !entry.is_covered() && is_wanted(path) && !scan::is_cache(root, path)
        });
        let folders = uncovered.map(|(folder, _)| folder.clone());
        Ok(folders.filter(|folder| scan::has_changed_since(root, folder, time, cx)).collect())
    }

    /// The files that the first command would have to copy, the largest first.
    pub(crate) fn find_uncopied(&mut self, root: &Root, cx: &Context) -> io::Result<Vec<Found>> {
        self.index.load()?;
        let compared = Scan::new(root, &self.index, &self.unlocked, false, cx).compare();
        self.unlocked.relock(root, BTreeMap::new())?;
        Ok(compared?.0.into_iter().rev().filter(Found::is_covered_file).collect())
    }

    /// Copies those of `files` that are still unknown. They were there before any later command.
    pub(crate) fn copy(
        &mut self,
        root: &Root,
        mut files: Vec<Found>,
        cx: &Context,
    ) -> io::Result<()> {
        self.index.load()?;
        files.retain(|file| self.index.get(&file.path).is_none());
        if !self.commands.all()?.is_empty() {
            return Ok(());
        }
        let scan = Scan::new(root, &self.index, &self.unlocked, false, cx);
        self.update_index(scan.look_at(files, Vec::new(), &self.objects, self.budget)?)
    }
}

/// An empty step of these commands.
fn step_of(commands: &[Command]) -> Step {
    let mut agents: Vec<_> = commands.iter().map(|command| command.agent).collect();
    let agent = agents.pop();
    agents.retain(|other| Some(*other) != agent);
    Step {
        agent,
        other_agents: agents,
        started: commands.iter().map(|command| command.started).min(),
        is_late: commands.iter().any(|command| command.abandoned_for > Some(PROMPT_RESTART)),
        tool: commands.last().map(|command| command.tool.clone()).unwrap_or_default(),
        commands: commands.iter().map(|command| command.id).collect(),
        ..Step::default()
    }
}
