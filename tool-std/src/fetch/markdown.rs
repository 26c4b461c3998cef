//! The little that is read of Markdown: its headings, and its words without their markup.

/// Each line with its ending, after the position where it starts.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        let start = *next;
        *next += line.len();
        Some((start, line))
    })
}

/// The position, level and text of each `#` heading outside fenced code.
pub(super) fn headings(text: &str) -> impl Iterator<Item = (usize, usize, &str)> {
    let mut open_fence = None::<&str>;
    lines(text).filter_map(move |(start, line)| {
        match (open_fence, fence(line)) {
            (None, None) => {
                let title = line.trim_start_matches('#');
                let level = line.len() - title.len();
                let is_heading = (1..=6).contains(&level) && title.starts_with(' ');
                return is_heading.then_some((start, level, title));
            }
            (None, opening) => open_fence = opening,
            (Some(open), Some(fence)) if fence.starts_with(open) && line.trim() == fence => {
                open_fence = None;
            }
            (Some(_), _) => {}
        }
        None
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
