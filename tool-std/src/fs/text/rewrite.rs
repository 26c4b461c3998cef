//! Writes the replacement for matched lines, for an edit and a patch alike.

use std::collections::VecDeque;

use super::indent::Reindent;
use super::lines::{content, ending, lines};
use super::look_alike::keep_look_alikes;

#[derive(Clone, Copy, PartialEq)]
pub(in crate::fs) enum Op {
    Keep,
    Remove,
    Add,
}

/// One line of a change, with its ending if it has one.
#[derive(Clone, Copy)]
pub(in crate::fs) struct Line<'a> {
    pub(in crate::fs) op: Op,
    pub(in crate::fs) text: &'a [u8],
}

/// Appends to `out` what `script` makes of the lines of `found`.
///
/// A kept line is copied from the file, so whatever the match tolerated in it survives. An added
/// line takes the ending of the line that it replaces or follows, starting from `nearby`. Without
/// `nearby`, it is written as it is.
pub(in crate::fs) fn rewrite(
    out: &mut Vec<u8>,
    found: &[u8],
    script: &[Line<'_>],
    reindent: &Reindent,
    nearby: Option<&'static [u8]>,
) {
    let mut found = lines(found);
    let mut current = nearby;
    let mut replaced = VecDeque::new();
    let mut lacks_ending = false;
    for line in script {
        // A line that lacks an ending is no longer the last.
        if lacks_ending && line.op != Op::Remove {
            out.extend_from_slice(current.unwrap_or(b"\n"));
            lacks_ending = false;
        }
        match line.op {
            Op::Keep => {
                let kept = found.next().unwrap_or_default();
                out.extend_from_slice(kept);
                lacks_ending = ending(kept).is_none();
                current = ending(kept).or(current);
                replaced.clear();
            }
            Op::Remove => replaced.push_back((line.text, found.next().unwrap_or_default())),
            Op::Add => {
                let mut restored = None;
                if let Some((asked, old)) = replaced.pop_front() {
                    current = ending(old).or(nearby).or(current);
                    restored = keep_look_alikes(content(asked), content(old), content(line.text));
                }
                reindent.push(out, restored.as_deref().unwrap_or(content(line.text)));
                match (ending(line.text), nearby) {
                    (None, _) => lacks_ending = true,
                    (Some(as_written), None) => out.extend_from_slice(as_written),
                    (Some(as_written), Some(_)) => {
                        out.extend_from_slice(current.unwrap_or(as_written));
                    }
                }
            }
        }
    }
}
