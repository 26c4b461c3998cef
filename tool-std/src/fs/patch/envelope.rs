//! The format between `*** Begin Patch` and `*** End Patch`.

use super::reader::Reader;
use super::{Action, Hunk, Place, Section};
use crate::fs::error::{Result, refuse};

const BEGIN: &str = "*** Begin Patch";
const END: &str = "*** End Patch";
const ADD: &str = "*** Add File:";
const DELETE: &str = "*** Delete File:";
const UPDATE: &str = "*** Update File:";

/// Whether no other format has such a line.
pub(super) fn is_marker(line: &str) -> bool {
    opens(line) || [ADD, DELETE, UPDATE].iter().any(|start| line.starts_with(start))
}

fn opens(line: &str) -> bool {
    line.trim() == BEGIN
}

pub(super) fn parse(mut reader: Reader<'_>) -> Result<Vec<Section<'_>>> {
    let mut sections = Vec::new();
    let mut inside = false;
    while let Some(line) = reader.peek() {
        if inside && !line.trim().is_empty() && line.trim() != END {
            sections.push(section(&mut reader)?);
            continue;
        }
        // Outside there may be a fence or a shell's wrapper, but no change may go unnoticed.
        if !inside && !opens(line) && line.starts_with("*** ") && line.trim() != END {
            return Err(reader.error(format_args!("it is not between `{BEGIN}` and `{END}`")));
        }
        inside = opens(line) || (inside && line.trim() != END);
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
    let (path, action, hunks) = if let Some(path) = reader.take_after(ADD) {
        (path, Action::Add, vec![new_file(reader)?])
    } else if let Some(path) = reader.take_after(DELETE) {
        (path, Action::Delete { checked: false }, Vec::new())
    } else if let Some(path) = reader.take_after(UPDATE) {
        let target = reader.take_after("*** Move to:");
        let hunks = chunks(reader)?;
        if hunks.is_empty() && target.is_none() {
            return Err(reader.error(
                "the `*** Update File:` before it changes nothing; give it lines led by `-` or `+`",
            ));
        }
        (
            path,
            target.map_or(Action::Update, |target| Action::MoveTo(target.trim().to_owned())),
            hunks,
        )
    } else {
        return Err(
            reader.error(format_args!("expected `{ADD}`, `{UPDATE}`, `{DELETE}` or `{END}`"))
        );
    };
    Ok(Section { path: path.trim().to_owned(), action, hunks, mode: None, by_git: false })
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
    reader.take_after("*** End of File");
    hunk.add_empty_lines();
    Ok(hunk)
}

fn chunks<'a>(reader: &mut Reader<'a>) -> Result<Vec<Hunk<'a>>> {
    let mut hunks = Vec::new();
    while reader.peek().is_some_and(in_section) {
        let mut anchors = Vec::new();
        while let Some(header) = reader.take_after("@@") {
            anchors.extend(anchor(header));
        }
        let mut hunk = Hunk::new(Place::After(anchors));
        while let Some(line) =
            reader.peek().filter(|line| in_section(line) && !line.starts_with("@@"))
        {
            if !hunk.push(line) {
                return Err(reader.error("a line of a chunk starts with a space, `-` or `+`"));
            }
            reader.next();
        }
        hunk.at_end_of_file = reader.take_after("*** End of File").is_some();
        if hunk.lines.len() > hunk.empty_tail {
            hunks.push(hunk);
        }
    }
    Ok(hunks)
}

/// The anchor line, without the line numbers that a model may add out of habit.
fn anchor(header: &str) -> Option<&str> {
    let is_ranges = |text: &str| text.chars().all(|c| c.is_ascii_digit() || " ,+-".contains(c));
    let anchor = header
        .split_once("@@")
        .filter(|(ranges, _)| is_ranges(ranges))
        .map_or(header, |(_, rest)| rest);
    Some(anchor.strip_prefix(' ').unwrap_or(anchor)).filter(|anchor| !anchor.trim().is_empty())
}
