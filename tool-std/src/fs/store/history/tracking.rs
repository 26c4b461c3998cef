//! Turns what commands change into steps of the log.

use std::collections::{BTreeMap, HashSet};
use std::io;
use std::time::Duration;

use tool_core::Context;

use super::commands::{Command, Running};
use super::diff;
use super::log::Log;
use super::scan::{Found, Scan};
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
        let commands = self.commands.all()?;
        self.unlocked.relock(root, BTreeMap::new())?;
        self.index.load()?;
        let scan = Scan::new(root, &self.index, &self.unlocked, !commands.is_empty(), cx);
        let changes = scan.compare().and_then(|(found, gone)| {
            let entries = scan.look_at(found, &gone, &self.objects, self.budget)?;
            let entries = entries.into_iter().map(|(path, entry)| (path, Some(entry)));
            Ok(entries.chain(gone.into_iter().map(|path| (path, None))).collect::<Vec<_>>())
        });
        self.unlocked.relock(root, BTreeMap::new())?;
        let changes = changes?;

        let started = commands.iter().filter_map(|command| command.started).min();
        let mut step = diff::step(root, &self.index, &changes, started);
        let mut replaces = None;
        if let Some(newest) = commands.last() {
            step = Step { records: step.records, uncovered: step.uncovered, ..step_of(&commands) };
            replaces = self.absorb_earlier_part(&mut step, newest.first_step)?;
        } else {
            // People and other programs get no undo, but what they replaced is kept.
            step.uncovered.clear();
            step.records
                .retain(|record| record.replaced_file().is_some_and(|file| self.objects.has(file)));
        }
        let pending = step.changed_something().then(|| self.begin(step, replaces)).transpose()?;
        self.update_index(changes)?;
        pending.map_or(Ok(()), |pending| self.publish(pending.replaces))?;
        commands
            .iter()
            .filter(|command| command.abandoned_for.is_some())
            .try_for_each(|dead| self.commands.remove(dead))
    }

    /// Joins the commands' previous step to `step`, if that changes the order of nothing that
    /// matters. So other calls split a command only if they touch the same paths.
    fn absorb_earlier_part(&self, step: &mut Step, first_step: u64) -> io::Result<Option<u64>> {
        let mut later: HashSet<_> = HashSet::new();
        let numbers = self.steps.numbers()?.into_iter().rev();
        for number in numbers.take_while(|&number| number >= first_step && step.changed_something())
        {
            let Ok(mut earlier) = self.steps.read(number) else { break };
            if earlier.commands != step.commands {
                later.extend(earlier.paths().cloned());
                continue;
            }
            let own: HashSet<_> = earlier.paths().map(RootPath::as_path).collect();
            let is_apart = !step.paths().any(|path| own.contains(path.as_path()))
                && !own.iter().any(|path| path.ancestors().any(|above| later.contains(above)))
                && !later.iter().any(|path| path.0.ancestors().any(|above| own.contains(above)));
            if !is_apart {
                break;
            }
            step.records.append(&mut earlier.records);
            step.records.sort_by(|a, b| a.path.cmp(&b.path));
            step.uncovered.append(&mut earlier.uncovered);
            return Ok(Some(number));
        }
        Ok(None)
    }

    /// Notes the tree as it is before `command`.
    pub(crate) fn start_command(
        &mut self,
        root: &Root,
        mut command: Command,
        cx: &Context,
    ) -> Running {
        let lock = self.scan(root, cx).and_then(|()| {
            command.first_step = self.steps.next_number()?;
            self.commands.add(&command)
        });
        Running { command, lock }
    }

    /// Records the rest of what a command changed, and returns all its steps, the newest first.
    pub(crate) fn end_command(
        &mut self,
        root: &Root,
        running: Running,
    ) -> io::Result<Vec<(u64, Step)>> {
        let Running { command, lock } = running;
        // A command that was cancelled has changed files too, so nothing cancels this.
        let (first_step, scanned) = match lock {
            Ok(_lock) => (command.first_step, self.scan(root, &Context::new())),
            Err(cause) => (self.steps.next_number()?, Err(cause)),
        };
        self.commands.remove(&command)?;
        let numbers =
            self.steps.numbers()?.into_iter().rev().take_while(|&number| number >= first_step);
        let steps = numbers.filter_map(|number| Some((number, self.steps.read(number).ok()?)));
        let mut own: Vec<_> =
            steps.filter(|(_, step)| step.commands.contains(&command.id)).collect();
        if own.is_empty() || scanned.is_err() {
            let unknown = scanned.err().map(|cause| cause.to_string());
            let step = self.begin(Step { unknown, ..step_of(&[command]) }, None)?.step;
            own.insert(0, (self.steps.next_number()?, step));
            self.publish(None)?;
        }
        Ok(own)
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
        let entries = scan.look_at(files, &[], &self.objects, self.budget)?;
        self.update_index(entries.into_iter().map(|(path, entry)| (path, Some(entry))).collect())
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
        is_late: commands.iter().any(|command| command.abandoned_for > Some(PROMPT_RESTART)),
        tool: commands.last().map(|command| command.tool.clone()).unwrap_or_default(),
        commands: commands.iter().map(|command| command.id).collect(),
        ..Step::default()
    }
}
