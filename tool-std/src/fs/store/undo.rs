//! Taking back one step of the history.

use super::history::WayBack;
use super::node::Identity;
use super::{File, LastLink, Node, RootPath, Transaction, Version};
use crate::fs::error::{Result, already_exists, refuse};

/// What an undo did. A move that is taken back restores one path and removes another.
pub(in crate::fs) struct Undone {
    pub(in crate::fs) restored: Option<RootPath>,
    pub(in crate::fs) removed: Option<RootPath>,
    pub(in crate::fs) version: Option<Version>,
}

impl Transaction<'_> {
    /// Takes back the last change to `asked`, and says what that did.
    pub(in crate::fs) fn undo(mut self, asked: &str) -> Result<Undone> {
        if self.store.settings().max_undo_bytes == 0 {
            refuse!(
                NOT_FOUND,
                "No history is kept here, so there is nothing to undo. Make the opposite change instead."
            );
        }
        // Through a link, the last change is the link's own or its target's, whichever is later.
        let named = self.resolve(asked, LastLink::Keep)?;
        let target = self.resolve(asked, LastLink::Follow).ok();
        let steps = target.iter().chain([&named]).filter_map(|path| self.history.last(path));
        let Some((index, step)) = steps.max_by_key(|&(index, _)| index) else {
            refuse!(
                NOT_FOUND,
                "No change to `{named}` by these tools is on record, so there is nothing to undo."
            );
        };
        let (path, agent, way_back) = (step.path.clone(), step.agent, step.way_back.clone());

        self.check_unmoved(&path)?;
        let current = self.get(&path)?;
        let identity = Node::identity(current.as_ref());
        if self.history.get(index).is_none_or(|step| step.left != identity) {
            refuse!(
                STALE_READ,
                "`{path}` has changed since these tools last changed it, and an undo would lose that. Read it and edit it instead."
            );
        }
        if let (Identity::File(version), true) = (identity, agent != self.store.agent) {
            self.check_read(&path, version, None)?;
        }

        let version = |node: Option<&Node>| node.and_then(Node::as_file).map(File::version);
        let done = match way_back {
            WayBack::NotKept => refuse!(
                TOO_LARGE,
                "The earlier content of `{path}` was not kept, so its last change cannot be undone."
            ),
            WayBack::MoveTo(from) => {
                self.check_unmoved(&from)?;
                self.move_on_disk(&path, &from)?;
                Undone {
                    restored: Some(from),
                    removed: Some(path),
                    version: version(current.as_ref()),
                }
            }
            WayBack::Restore { at, mut node, with_attributes } => {
                if let (Some(Node::File(old)), Some(Node::File(now)), false) =
                    (&mut node, &current, with_attributes)
                {
                    old.attributes = now.attributes.clone();
                }
                if at != path {
                    self.check_unmoved(&at)?;
                    if self.get(&at)?.is_some() {
                        return Err(already_exists(at));
                    }
                    self.put(&path, None)?;
                }
                let done = Undone {
                    restored: node.is_some().then(|| at.clone()),
                    removed: (node.is_none() || at != path).then_some(path),
                    version: version(node.as_ref()),
                };
                self.put(&at, node)?;
                self.apply()?;
                done
            }
        };
        self.history.remove(index);
        Ok(done)
    }

    /// Refuses a recorded path that a link now leads elsewhere.
    fn check_unmoved(&self, path: &RootPath) -> Result<()> {
        for folder in path.folders() {
            if self.store.root().stat(folder)?.is_some_and(|it| it.is_symlink()) {
                refuse!(
                    STALE_READ,
                    "`{}` has become a link since `{path}` was changed, so that change cannot be undone.",
                    folder.display()
                );
            }
        }
        Ok(())
    }
}
