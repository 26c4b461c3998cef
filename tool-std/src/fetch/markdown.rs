//! Minimal Markdown parsing: finds headings and strips markup.

use std::mem;

/// Where each line starts, and the line with its ending.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        let start = *next;
        *next += line.len();
        Some((start, line))
    })
}

/// Like `lines`, but skips fenced code after its opening line.
fn lines_outside_code(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut open_fence = None::<&str>;
    lines(text).filter(move |(_, line)| {
        let is_outside = open_fence.is_none();
        match (open_fence, fence(line)) {
            (None, opening) => open_fence = opening,
            (Some(open), Some(fence)) if fence.starts_with(open) && line.trim() == fence => {
                open_fence = None;
            }
            (Some(_), _) => {}
        }
        is_outside
    })
}

/// Where the paragraph, list, table or code starts that holds `position`.
pub(super) fn block_start(text: &str, position: usize) -> usize {
    let earlier = lines_outside_code(text).take_while(|&(start, _)| start < position);
    let blank = earlier.filter(|(_, line)| line.trim().is_empty()).last();
    blank.map_or(0, |(start, line)| start + line.len())
}

/// The position, level and text of each heading, whether it starts with `#` or is underlined.
pub(super) fn headings(text: &str) -> impl Iterator<Item = (usize, usize, &str)> {
    let mut follows_blank = true;
    lines_outside_code(text).filter_map(move |(start, line)| {
        let starts_block = mem::replace(&mut follows_blank, line.trim().is_empty());
        let title = line.trim_start_matches('#');
        let level = line.len() - title.len();
        if (1..=6).contains(&level) && title.starts_with(' ') {
            return Some((start, level, title));
        }
        let next = text[start + line.len()..].lines().next()?.trim_end();
        let underline = ['=', '-'].iter().position(|&mark| next.trim_matches(mark).is_empty())?;
        let is_title = starts_block && !follows_blank && fence(line).is_none();
        (is_title && next.len() >= 3).then_some((start, underline + 1, line))
    })
}

/// The backticks or tildes of a line that opens or closes code, which may be in a list item.
fn fence(line: &str) -> Option<&str> {
    let line = line.trim_start_matches(|c: char| " -*.".contains(c) || c.is_ascii_digit());
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (fence, rest) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (fence.len() >= 3 && !rest.contains(mark)).then_some(fence)
}

/// A short text without the targets of its links, and without marks of code and emphasis.
pub(super) fn plain(markdown: &str) -> String {
    let (mut text, mut open, mut rest) = (String::new(), Vec::new(), markdown);
    while let Some(next) = rest.chars().next() {
        rest = &rest[next.len_utf8()..];
        match next {
            '`' | '*' => {}
            ']' => match (open.pop(), after_target(rest)) {
                (Some(bracket), Some(after)) => {
                    text.remove(bracket);
                    rest = after;
                }
                _ => text.push(next),
            },
            _ => {
                open.extend((next == '[').then_some(text.len()));
                text.push(next);
            }
        }
    }
    text
}

/// What follows the `(target)` that `text` starts with.
pub(super) fn after_target(text: &str) -> Option<&str> {
    let target = text.strip_prefix('(')?;
    let (end, _) = target
        .match_indices(['(', ')', ' ', '\n'])
        .find(|&(position, _)| !target[..position].ends_with('\\'))?;
    target[end..].strip_prefix(')')
}
