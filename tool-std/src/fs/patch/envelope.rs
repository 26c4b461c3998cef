//! The format between `*** Begin Patch` and `*** End Patch`.
//!
//! The text after `@@` is an anchor, a line somewhere above the change. With `*** End of File`, a
//! hunk must match at the end. One with only `+` lines goes after its anchor, or at the end of the
//! file if it has none. An empty line counts as context.

use std::path::Path;

use super::model::{Action, Hunk, Place, Section};
use super::reader::Reader;
use super::{names, unified};
use crate::fs::error::{Result, refuse};
use crate::fs::text::Op;

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const ADD: &str = "*** Add File:";
const DELETE: &str = "*** Delete File:";
const UPDATE: &str = "*** Update File:";
const MOVE: &str = "*** Move to:";
const END_OF_FILE: &str = "*** End of File";

/// Whether this line occurs only in the envelope format.
pub(super) fn is_marker(line: &str) -> bool {
    is(line, BEGIN) || opens_section(line)
}

/// Whether the envelope is complete, and wraps a unified diff instead of sections.
pub(super) fn only_wraps(patch: &str) -> bool {
    !patch.lines().any(opens_section)
        && patch.lines().any(unified::opens)
        && patch.lines().any(|line| is(line, END))
}

fn opens_section(line: &str) -> bool {
    [ADD, DELETE, UPDATE].iter().any(|marker| after(line, marker).is_some())
}

fn is(line: &str, marker: &str) -> bool {
    after(line.trim_start(), marker).is_some_and(|rest| rest.trim_matches('*').is_empty())
}

/// What follows `marker`. Models vary its case, and close the line with stars.
fn after<'a>(line: &'a str, marker: &str) -> Option<&'a str> {
    let (start, rest) = line.split_at_checked(marker.len())?;
    let rest = rest.trim_end();
    start.eq_ignore_ascii_case(marker).then(|| rest.strip_suffix(" ***").unwrap_or(rest).trim())
}

fn take<'a>(reader: &mut Reader<'a>, marker: &str) -> Option<&'a str> {
    let rest = after(reader.peek()?, marker)?;
    reader.next();
    Some(rest)
}

pub(super) fn parse(mut reader: Reader<'_>) -> Result<Vec<Section<'_>>> {
    let mut sections = Vec::new();
    let mut inside = false;
    while let Some(line) = reader.peek() {
        if inside && !line.trim().is_empty() && !is(line, END) {
            sections.push(section(&mut reader)?);
            continue;
        }
        // A code fence or a shell wrapper may surround the envelope, but a change outside it is an
        // error.
        if !inside && !is(line, BEGIN) && line.starts_with("*** ") && !is(line, END) {
            return Err(reader.error(format_args!("it is not between `{BEGIN}` and `{END}`")));
        }
        inside = is(line, BEGIN) || (inside && !is(line, END));
        reader.next();
    }
    if inside {
        refuse!(
            INVALID_INPUT,
            "The patch has no `{END}`, so it may have been cut short. Nothing was changed. Send it whole."
        );
    }
    Ok(sections)
}

fn section<'a>(reader: &mut Reader<'a>) -> Result<Section<'a>> {
    let (path, action, hunks) = if let Some(path) = take(reader, ADD) {
        if skip_diff_header(reader, path) {
            reader.take_after("@@");
        }
        (path, Action::Add, vec![new_file(reader)?])
    } else if let Some(path) = take(reader, DELETE) {
        (path, Action::Delete { checked: false }, Vec::new())
    } else if let Some(path) = take(reader, UPDATE) {
        skip_diff_header(reader, path);
        let target = take(reader, MOVE);
        skip_diff_header(reader, target.unwrap_or(path));
        let hunks = chunks(reader)?;
        if hunks.is_empty() && target.is_none() {
            return Err(reader.error(
                "the `*** Update File:` before it changes nothing; give it lines that start with `-` or `+`",
            ));
        }
        (path, target.map_or(Action::Update, |target| Action::MoveTo(target.to_owned())), hunks)
    } else {
        return Err(
            reader.error(format_args!("expected `{ADD}`, `{UPDATE}`, `{DELETE}` or `{END}`"))
        );
    };
    Ok(Section { path: path.to_owned(), action, hunks, mode: None, by_git: false })
}

/// Skips the `---` and `+++` lines of a unified diff, if they come next and name `path`.
///
/// With other names they are a removed `-- x` and an added `++ y`.
fn skip_diff_header(reader: &mut Reader<'_>, path: &str) -> bool {
    let mut ahead = reader.clone();
    for start in ["diff --git ", "new file mode ", "index "] {
        ahead.take_after(start);
    }
    let sides = [ahead.take_after("--- "), ahead.take_after("+++ ")];
    let [Some(old), Some(new)] = sides else { return false };
    let names_it = |header| {
        names::from_header(header)
            .is_some_and(|name| Path::new(&name).file_name() == Path::new(path).file_name())
    };
    let is_header = names_it(old) || names_it(new);
    if is_header {
        *reader = ahead;
    }
    is_header
}

fn in_section(line: &str) -> bool {
    !line.starts_with("*** ")
}

fn new_file<'a>(reader: &mut Reader<'a>) -> Result<Hunk<'a>> {
    let mut hunk = Hunk::new(Place::Stated(Some(0)));
    while let Some(line) = reader.peek().filter(|line| in_section(line)) {
        if line.starts_with([' ', '-']) || !hunk.push(line) {
            return Err(reader.error("every line of a new file starts with `+`"));
        }
        reader.next();
    }
    take(reader, END_OF_FILE);
    hunk.add_empty_lines();
    Ok(hunk)
}

fn chunks<'a>(reader: &mut Reader<'a>) -> Result<Vec<Hunk<'a>>> {
    let mut hunks = Vec::new();
    while reader.peek().is_some_and(in_section) {
        let (mut anchors, mut first_line) = (Vec::new(), None);
        while let Some(header) = reader.take_after("@@") {
            let (number, anchor) = chunk_header(header);
            anchors.extend(anchor);
            first_line = number.or(first_line);
        }
        let mut hunk = Hunk::new(Place::Stated(None));
        while let Some(line) =
            reader.peek().filter(|line| in_section(line) && !line.starts_with("@@"))
        {
            if !hunk.push(line) {
                return Err(reader.error("a line of a chunk starts with a space, `-` or `+`"));
            }
            reader.next();
        }
        hunk.at_end_of_file = take(reader, END_OF_FILE).is_some();
        // With no old lines, the number is that of the line before.
        let has_old_lines = hunk.without_empty_tail().iter().any(|line| line.op != Op::Add);
        let stated = first_line.map(|number| number.saturating_sub(usize::from(has_old_lines)));
        hunk.place = Place::After { anchors, stated };
        if hunk.lines.len() > hunk.empty_tail {
            hunks.push(hunk);
        }
    }
    Ok(hunks)
}

/// The number of the first old line, which a model may add out of habit, and the anchor.
fn chunk_header(header: &str) -> (Option<usize>, Option<&str>) {
    let is_ranges = |text: &str| text.chars().all(|c| c.is_ascii_digit() || " ,+-".contains(c));
    let has_both = ['-', '+'].iter().all(|&sign| unified::range(header, sign).is_some());
    let (ranges, anchor) = match header.split_once("@@") {
        Some((ranges, anchor)) if is_ranges(ranges) => (ranges, anchor),
        None if has_both && is_ranges(header) => (header, ""),
        _ => ("", header),
    };
    let anchor = anchor.strip_prefix(' ').unwrap_or(anchor);
    let first_line = unified::range(ranges, '-').map(|(first, _)| first);
    (first_line, Some(anchor).filter(|anchor| !anchor.trim().is_empty()))
}
