//! Earlier contents, kept for `undo_change` within a budget.

use std::collections::VecDeque;

use super::RootPath;
use super::node::{Identity, Node};

/// Bounds the time of a look-up, however small the steps are.
const MAX_STEPS: usize = 10_000;

pub(super) struct History {
    steps: VecDeque<Step>,
    bytes: usize,
    budget: usize,
}

pub(super) struct Step {
    pub(super) path: RootPath,
    pub(super) agent: u64,
    /// What the step left at `path`.
    pub(super) left: Identity,
    pub(super) way_back: WayBack,
}

#[derive(Clone)]
pub(super) enum WayBack {
    /// Put `node` back. A file keeps its present attributes unless the step changed them.
    Restore {
        /// The step's own path, unless a patch moved the file.
        at: RootPath,
        node: Option<Node>,
        with_attributes: bool,
    },
    MoveTo(RootPath),
    NotKept,
}

impl Step {
    fn bytes(&self) -> usize {
        match &self.way_back {
            WayBack::Restore { node: Some(Node::File(file)), .. } => file.bytes().len(),
            _ => 0,
        }
    }

    fn touches(&self, path: &RootPath) -> bool {
        self.path.as_bytes() == path.as_bytes()
            || matches!(&self.way_back, WayBack::MoveTo(from) | WayBack::Restore { at: from, .. } if from.as_bytes() == path.as_bytes())
    }
}

impl History {
    pub(super) fn new(budget: usize) -> Self {
        Self { steps: VecDeque::new(), bytes: 0, budget }
    }

    /// Records a step, and says whether it can be taken back.
    pub(super) fn push(&mut self, mut step: Step) -> bool {
        if self.budget == 0 {
            return false;
        }
        if step.bytes() > self.budget
            || matches!(step.way_back, WayBack::Restore { node: Some(Node::Opaque(_)), .. })
        {
            step.way_back = WayBack::NotKept;
        }
        let kept = !matches!(step.way_back, WayBack::NotKept);
        self.bytes += step.bytes();
        self.steps.push_back(step);
        while self.bytes > self.budget || self.steps.len() > MAX_STEPS {
            self.remove(0);
        }
        kept
    }

    /// The last step that touched `path`, and its index.
    pub(super) fn last(&self, path: &RootPath) -> Option<(usize, &Step)> {
        self.steps.iter().enumerate().rfind(|(_, step)| step.touches(path))
    }

    pub(super) fn get(&self, index: usize) -> Option<&Step> {
        self.steps.get(index)
    }

    pub(super) fn remove(&mut self, index: usize) {
        self.bytes -= self.steps.remove(index).map_or(0, |step| step.bytes());
    }
}
