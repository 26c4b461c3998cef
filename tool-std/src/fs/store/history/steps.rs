//! The folder of steps. A step's file is named by its number, and never changes.

use std::collections::{HashMap, HashSet};
use std::io;

use cap_std::fs::Dir;

use super::state::{self, if_found};
use super::step::{Record, Step};

pub(crate) struct Steps(pub(super) Dir);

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
        state::subfolder(state, "steps").map(Self)
    }

    /// Oldest first.
    pub(super) fn numbers(&self) -> io::Result<Vec<u64>> {
        let number = |name: &String| name.strip_suffix(".json")?.parse().ok();
        let mut numbers: Vec<_> = state::names(&self.0)?.iter().filter_map(number).collect();
        numbers.sort_unstable();
        Ok(numbers)
    }

    pub(crate) fn next_number(&self) -> io::Result<u64> {
        Ok(self.numbers()?.last().map_or(1, |last| last.saturating_add(1)))
    }

    pub(super) fn read(&self, number: u64) -> io::Result<Step> {
        Ok(serde_json::from_slice(&self.0.read(file_name(number))?)?)
    }

    pub(super) fn remove(&self, number: u64) -> io::Result<()> {
        if_found(self.0.remove_file(file_name(number))).map(drop)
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
