//! Puts a long page's main content first, and its navigation last. No line is left out.

use super::verbatim;
use crate::fetch::markdown::{after_target, block_start, headings};

const MOVED: [&str; 3] = ["", "# Navigation, moved here from the page above", ""];
/// A line with this many letters outside links is prose.
const PROSE_LETTERS: usize = 60;
/// This many links, one to a line, are a menu or a table of contents.
const MENU_LINES: usize = 20;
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
    let main = main.and_then(|mark| line_of(&lines, mark));
    let prose = first_prose(markdown, &lines, main.unwrap_or(kept));
    let position = match (main, prose) {
        (Some(main), _) => position_of(&lines, main),
        (None, Some(prose)) => {
            let prose = position_of(&lines, prose);
            headings(&markdown[..prose]).last().map_or(prose, |(start, ..)| start)
        }
        (None, None) => 0,
    };
    // Code or a table that was cut in two would no longer read as one.
    let before = &markdown[..block_start(markdown, position)];
    let start = if before.len() < MIN_MOVED_BYTES { 0 } else { before.matches('\n').count() };
    let start = start.max(kept);
    let prose = prose.unwrap_or(start).max(start);

    let (mut content, mut moved) = (lines[..kept].to_vec(), lines[kept..start].to_vec());
    content.extend((has_title && start > kept).then_some(""));
    // Once the prose has begun, a list of links to other pages is part of the content.
    for (lines, link) in [(&lines[start..prose], "]("), (&lines[prose..], "](#")] {
        let is_entry = |line: &str| line.contains(link) && is_only_links(line);
        let in_list = |line: &str| line.trim().is_empty() || is_entry(line);
        for run in lines.chunk_by(|a, b| in_list(a) && in_list(b)) {
            if run.iter().filter(|line| is_entry(line)).count() >= MENU_LINES {
                moved.extend(run);
                content.push("");
            } else {
                content.extend(run);
            }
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

fn position_of(lines: &[&str], line: usize) -> usize {
    lines[..line].iter().map(|line| line.len() + 1).sum()
}

/// The first line of prose from the line `from` on, unless it is as late as a footer's.
fn first_prose(markdown: &str, lines: &[&str], from: usize) -> Option<usize> {
    let prose =
        (from..lines.len()).find(|&line| letters_outside_links(lines[line]) >= PROSE_LETTERS)?;
    (position_of(lines, prose) < markdown.len() / 2).then_some(prose)
}

/// Brackets in the page's text are replaced by placeholders, so each one here belongs to a link.
fn letters_outside_links(line: &str) -> usize {
    let mut pieces = line.split('[');
    let before = pieces.next();
    let after = pieces.filter_map(|piece| after_target(piece.rsplit_once(']')?.1));
    before.into_iter().chain(after).flat_map(str::chars).filter(|c| c.is_alphabetic()).count()
}

fn is_only_links(line: &str) -> bool {
    let item = line.trim_start_matches(|c: char| " -.`".contains(c) || c.is_ascii_digit());
    item.starts_with('[') && letters_outside_links(item) == 0
}
