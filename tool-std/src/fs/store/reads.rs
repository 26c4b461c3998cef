//! Which version of each file an agent has seen.

use std::collections::HashMap;
use std::mem;

use super::{RootPath, Version};

/// At least this many files are remembered, and at most twice as many.
const GENERATION: usize = 10_000;

#[derive(Default)]
pub(super) struct Reads {
    recent: HashMap<RootPath, Version>,
    older: HashMap<RootPath, Version>,
}

impl Reads {
    pub(super) fn get(&self, path: &RootPath) -> Option<Version> {
        self.recent.get(path).or_else(|| self.older.get(path)).copied()
    }

    pub(super) fn set(&mut self, path: &RootPath, version: Version) {
        if self.recent.len() >= GENERATION {
            self.older = mem::take(&mut self.recent);
        }
        self.recent.insert(path.clone(), version);
    }

    pub(super) fn forget(&mut self, path: &RootPath) {
        self.recent.remove(path);
        self.older.remove(path);
    }

    /// Follows the move of a file, or of a folder with all that is in it.
    pub(super) fn moved(&mut self, from: &RootPath, to: &RootPath) {
        for generation in [&mut self.older, &mut self.recent] {
            let moved: Vec<_> =
                generation.extract_if(|path, _| path.0.starts_with(&from.0)).collect();
            for (path, version) in moved {
                let below = path.0.iter().skip(from.0.iter().count());
                generation.insert(RootPath(to.0.iter().chain(below).collect()), version);
            }
        }
    }
}
