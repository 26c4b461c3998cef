//! A buffer for a series of edits, in which an edit costs only the lines around its match.
//!
//! The text is kept in blocks of whole lines, and an index tells which blocks hold each line of
//! the edits' old texts. An edit is tried only around the blocks that hold its rarest line.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use aho_corasick::AhoCorasick;

use super::edit::{Edit, Edited};
use super::fold::{Tolerance, fold};
use super::lines::{count_newlines, line_end, lines};
use super::mismatch::Mismatch;

const BLOCK_BYTES: usize = 1024;
/// Up to this many edits, a pass over the text for each is quicker than making the index.
const FEW_EDITS: usize = 16;
const MAX_KEY_BYTES: usize = 128;

pub(super) struct EditBuffer<'a> {
    blocks: Vec<Cow<'a, [u8]>>,
    len: usize,
    max_bytes: usize,
    is_unicode: bool,
    index: Option<Index>,
}

/// A run of blocks, and what an edit makes of it.
type Change = (Range<usize>, Edited);

impl<'a> EditBuffer<'a> {
    pub(super) fn new(
        text: &'a [u8],
        edits: &[Edit<'_>],
        is_unicode: bool,
        max_bytes: usize,
    ) -> Self {
        let mut index = (edits.len() > FEW_EDITS).then(|| Index::new(edits)).flatten();
        let count = if index.is_some() { text.len() / BLOCK_BYTES + 1 } else { 1 };
        let blocks: Vec<_> = split(text, count).map(Cow::Borrowed).collect();
        if let Some(index) = &mut index {
            blocks.iter().enumerate().for_each(|(number, block)| index.add(number, block));
        }
        Self { blocks, len: text.len(), max_bytes, is_unicode, index }
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn text(&self) -> Cow<'_, [u8]> {
        self.join(0..self.blocks.len())
    }

    pub(super) fn into_text(mut self) -> Vec<u8> {
        if self.blocks.len() == 1 {
            self.blocks.remove(0).into_owned()
        } else {
            self.blocks.concat()
        }
    }

    /// Makes one of the edits, and returns the number of replacements and the tolerance that
    /// matched.
    pub(super) fn apply(&mut self, edit: &Edit<'_>) -> Result<(usize, Tolerance), Mismatch> {
        let changes = match self.local_changes(edit) {
            Some(changes) => changes,
            None => vec![self.change(edit, 0..self.blocks.len())?],
        };
        let (mut replacements, mut tolerance) = (0, Tolerance::Exact);
        for (blocks, edited) in changes {
            (replacements, tolerance) = (replacements + edited.replacements, edited.tolerance);
            self.put(blocks, edited.text);
        }
        Ok((replacements, tolerance))
    }

    /// `None` if the whole text is needed to decide, or to describe an error.
    fn local_changes(&self, edit: &Edit<'_>) -> Option<Vec<Change>> {
        let (mut changes, mut bytes) = (Vec::new(), 0);
        for blocks in self.regions(edit)? {
            match self.change(edit, blocks) {
                Ok(change) if bytes <= self.max_bytes => {
                    bytes += change.1.text.len();
                    changes.push(change);
                }
                Err(Mismatch::Missing(_)) => {}
                _ => return None,
            }
        }
        // At a looser tolerance, a match that one region skipped could change the result for all of
        // them.
        let tolerance = changes.iter().map(|(_, edited)| edited.tolerance).min()?;
        let is_strict = tolerance <= Tolerance::LineEndings;
        changes.retain(|(_, edited)| edited.tolerance == tolerance || !is_strict);
        (changes.len() == 1 || (is_strict && edit.replace_all)).then_some(changes)
    }

    /// Separate runs of blocks that hold every match of `edit`, with a line to spare on each side.
    fn regions(&self, edit: &Edit<'_>) -> Option<Vec<Range<usize>>> {
        let margin = count_newlines(edit.old) + 2;
        let blocks_for_margin = |blocks: &mut dyn Iterator<Item = &Cow<'_, [u8]>>| {
            let mut missing = margin;
            let is_needed = |block: &&Cow<'_, [u8]>| {
                let needed = missing > 0;
                missing -= lines(block).take(missing).count();
                needed
            };
            blocks.take_while(is_needed).count()
        };
        let mut regions: Vec<Range<usize>> = Vec::new();
        for &block in self.index.as_ref()?.candidates(edit)? {
            let start = block - blocks_for_margin(&mut self.blocks[..block].iter().rev());
            let end = block + 1 + blocks_for_margin(&mut self.blocks[block + 1..].iter());
            match regions.last_mut() {
                Some(last) if start <= last.end => last.end = end,
                _ => regions.push(start..end),
            }
        }
        Some(regions)
    }

    fn change(&self, edit: &Edit<'_>, blocks: Range<usize>) -> Result<Change, Mismatch> {
        let edited = edit.apply(&self.join(blocks.clone()), self.max_bytes)?;
        match edited.line_after_high_byte {
            Some(line) if !self.is_unicode => Err(Mismatch::InsideCharacter { line }),
            _ => Ok((blocks, edited)),
        }
    }

    fn join(&self, blocks: Range<usize>) -> Cow<'_, [u8]> {
        match &self.blocks[blocks] {
            [only] => Cow::Borrowed(only),
            several => several.concat().into(),
        }
    }

    fn put(&mut self, blocks: Range<usize>, text: Vec<u8>) {
        self.len += text.len();
        self.len -= self.blocks[blocks.clone()].iter().map(|block| block.len()).sum::<usize>();
        let Some(index) = &mut self.index else {
            self.blocks = vec![text.into()];
            return;
        };
        for (part, number) in split(&text, blocks.len()).zip(blocks) {
            index.add(number, part);
            self.blocks[number] = part.to_vec().into();
        }
    }
}

/// `count` runs of whole lines, of about the same size. Some may be empty.
fn split(text: &[u8], count: usize) -> impl Iterator<Item = &[u8]> {
    let (size, mut start) = (text.len().div_ceil(count), 0);
    (1..=count).map(move |number| {
        let goal = (number * size).min(text.len());
        let end = if goal > start { line_end(text, goal - 1) } else { start };
        let part = &text[start..end];
        start = end;
        part
    })
}

struct Index {
    finder: AhoCorasick,
    /// The number that `finder` gives each key.
    numbers: HashMap<Vec<u8>, usize>,
    /// For each key, the blocks that hold it or once did.
    blocks: Vec<BTreeSet<usize>>,
}

impl Index {
    fn new(edits: &[Edit<'_>]) -> Option<Self> {
        let keys: BTreeSet<_> = edits.iter().flat_map(keys).collect();
        Some(Self {
            finder: AhoCorasick::new(&keys).ok()?,
            blocks: vec![BTreeSet::new(); keys.len()],
            numbers: keys.into_iter().zip(0..).collect(),
        })
    }

    fn add(&mut self, number: usize, block: &[u8]) {
        for found in self.finder.find_overlapping_iter(&fold(block, Tolerance::LOOSEST)) {
            self.blocks[found.pattern()].insert(number);
        }
    }

    fn candidates(&self, edit: &Edit<'_>) -> Option<&BTreeSet<usize>> {
        keys(edit)
            .filter_map(|key| Some(&self.blocks[*self.numbers.get(&key)?]))
            .min_by_key(|blocks| blocks.len())
    }
}

/// Substrings that the folded text must contain wherever `edit` matches, at any tolerance.
fn keys(edit: &Edit<'_>) -> impl Iterator<Item = Vec<u8>> {
    lines(edit.old).flat_map(|line| {
        let folded = fold(line, Tolerance::LOOSEST);
        folded.trim_ascii().chunks(MAX_KEY_BYTES).map(<[u8]>::to_vec).collect::<Vec<_>>()
    })
}
