//! Puts a long page's main content first, and its navigation last. No line is left out.

use super::verbatim;
use crate::fetch::markdown::{after_target, headings};

const MOVED: [&str; 3] = ["", "# Navigation, moved here from the page above", ""];
/// A line with this many letters outside links is prose.
const PROSE_LETTERS: usize = 60;
/// This many links to places in the page, one to a line, are a table of contents.
const CONTENTS_LINES: usize = 20;
/// Less than this before the main content is not worth moving.
const MIN_MOVED_BYTES: usize = 300;

/// The lines of `markdown` in their new order. `main` is the mark where `<main>` starts.
pub(super) fn main_content_first(
    markdown: &str,
    main: Option<usize>,
    has_title: bool,
) -> Vec<&str> {
    let lines: Vec<_> = markdown.split('\n').collect();
    let kept = usize::from(has_title);
    let start =
        main.and_then(|mark| line_of(&lines, mark)).or_else(|| first_prose(markdown, &lines, kept));
    let is_worth = |&start: &usize| {
        lines[..start].iter().map(|line| line.len()).sum::<usize>() >= MIN_MOVED_BYTES
    };
    let start = start.filter(is_worth).unwrap_or(0).max(kept);

    let (mut content, mut moved) = (lines[..kept].to_vec(), lines[kept..start].to_vec());
    content.extend((has_title && start > kept).then_some(""));
    let in_list = |line: &&str| line.trim().is_empty() || is_contents_entry(line);
    for run in lines[start..].chunk_by(|a, b| in_list(a) && in_list(b)) {
        if run.iter().filter(|line| is_contents_entry(line)).count() >= CONTENTS_LINES {
            moved.extend(run);
            content.push("");
        } else {
            content.extend(run);
        }
    }
    if !moved.is_empty() {
        content.extend(MOVED);
        content.extend(moved.into_iter().skip_while(|line| line.is_empty()));
    }
    content
}

fn line_of(lines: &[&str], mark: usize) -> Option<usize> {
    lines.iter().position(|line| verbatim::reveal(line).1.iter().any(|&found| found >= mark))
}

/// The heading above the first prose, or else that prose, unless it is as late as a footer's.
fn first_prose(markdown: &str, lines: &[&str], skipped: usize) -> Option<usize> {
    let prose =
        (skipped..lines.len()).find(|&line| letters_outside_links(lines[line]) >= PROSE_LETTERS)?;
    let position: usize = lines[..prose].iter().map(|line| line.len() + 1).sum();
    let above = headings(&markdown[..position]).last().map_or(position, |(start, ..)| start);
    (position < markdown.len() / 2).then(|| markdown[..above].matches('\n').count())
}

/// The page's own brackets are hidden, so each one here belongs to a link.
fn letters_outside_links(line: &str) -> usize {
    let mut pieces = line.split('[');
    let before = pieces.next();
    let after = pieces.filter_map(|piece| after_target(piece.rsplit_once(']')?.1));
    before.into_iter().chain(after).flat_map(str::chars).filter(|c| c.is_alphabetic()).count()
}

fn is_contents_entry(line: &str) -> bool {
    let item = line.trim_start_matches(|c: char| " -.`".contains(c) || c.is_ascii_digit());
    item.starts_with('[') && item.contains("](#") && letters_outside_links(item) == 0
}
