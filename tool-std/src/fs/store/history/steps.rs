//! The folder of steps. A step's file is named by its number, and never changes.

use std::cell::Cell;
use std::collections::{HashMap, HashSet};
use std::io;

use cap_std::fs::Dir;

use super::state;
use super::step::{Record, Step};

pub(crate) struct Steps {
    pub(super) folder: Dir,
    /// The newest number when this process last looked.
    newest: Cell<u64>,
}

/// A step without the records that later steps have taken back.
pub(crate) struct Remaining {
    pub(crate) step: Step,
    /// Where each of its records stands in the stored step.
    pub(crate) positions: Vec<usize>,
    /// Whether an undo is done with it, though some records may be left.
    pub(crate) is_closed: bool,
}

impl Steps {
    pub(super) fn open(state: &Dir) -> io::Result<Self> {
        Ok(Self { folder: state::subfolder(state, "steps")?, newest: Cell::new(0) })
    }

    /// Oldest first.
    pub(super) fn numbers(&self) -> io::Result<Vec<u64>> {
        let number = |name: &String| name.strip_suffix(".json")?.parse().ok();
        let mut numbers: Vec<_> = state::names(&self.folder)?.iter().filter_map(number).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// Steps are added in order and the oldest go first, so a known one saves listing the folder.
    pub(crate) fn next_number(&self) -> io::Result<u64> {
        let kept = (self.newest.get()..u64::MAX).take_while(|&n| self.folder.exists(file_name(n)));
        self.newest.set(match kept.last() {
            Some(newest) => newest,
            None => self.numbers()?.pop().unwrap_or(0),
        });
        Ok(self.newest.get().saturating_add(1))
    }

    pub(super) fn read(&self, number: u64) -> io::Result<Step> {
        Ok(serde_json::from_slice(&self.folder.read(file_name(number))?)?)
    }

    /// Each step with its number, from the newest on. They are read as they are needed.
    pub(crate) fn newest_first(
        &self,
    ) -> io::Result<impl Iterator<Item = (u64, io::Result<Remaining>)>> {
        let (mut reverted, mut closed) = (HashMap::<_, HashSet<_>>::new(), HashSet::new());
        Ok(self.numbers()?.into_iter().rev().map(move |number| {
            let remaining = self.read(number).map(|mut step| {
                if let Some(reverts) = &step.reverts {
                    reverted
                        .entry(reverts.step)
                        .or_default()
                        .extend(reverts.records.iter().copied());
                    closed.extend(reverts.closes.then_some(reverts.step));
                }
                let gone = reverted.remove(&number).unwrap_or_default();
                let left =
                    step.records.into_iter().enumerate().filter(|(at, _)| !gone.contains(at));
                let positions;
                (positions, step.records) = left.unzip();
                // Once its files are gone, the folders made for them are not worth an undo.
                let is_spent =
                    !gone.is_empty() && step.records.iter().all(Record::only_made_a_folder);
                Remaining { step, positions, is_closed: is_spent || closed.contains(&number) }
            });
            (number, remaining)
        }))
    }
}

pub(super) fn file_name(number: u64) -> String {
    format!("{number}.json")
}
