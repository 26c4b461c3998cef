//! Unified diffs, as `git diff`, `diff -u` and models write them.

use super::model::{Action, Hunk, Mode, Place, Section};
use super::names;
use super::reader::Reader;
use crate::fs::error::{Result, refuse};
use crate::fs::text::Op;

const GIT_HEADER: &str = "diff --git ";
/// The start of the hashes that git gives an empty file, in SHA-1 and SHA-256.
const EMPTY_BLOBS: [&str; 2] = ["e69de29", "473a0f4"];
/// What ends the diff in a mail by `git format-patch`.
const SIGNATURE: &str = "-- \n";
/// Line prefixes that end a hunk, whatever its counts say.
const AFTER_A_HUNK: [&str; 8] =
    ["@@", "--- ", "diff ", "Index: ", "Only in ", "```", "EOF", "*** End Patch"];
const HUNK_LINES: &str =
    "a line of a hunk starts with a space, `-` or `+`, and a hunk starts with `@@`";

pub(super) fn opens(line: &str) -> bool {
    line.starts_with(GIT_HEADER) || line.starts_with("+++ ")
}

pub(super) fn parse(mut reader: Reader<'_>) -> Result<Vec<Section<'_>>> {
    let mut sections = Vec::new();
    // A diff may be surrounded by prose. If prose interrupts a hunk, the rest of the hunk must
    // cause an error and not be skipped.
    let mut interruption = None;
    while let Some(line) = reader.peek() {
        if line.starts_with(GIT_HEADER) || at_file_header(&reader) {
            sections.push(section(&mut reader)?);
            interruption = Some(reader.clone());
            continue;
        }
        if line.starts_with("Binary files ") || line.starts_with("diff --cc ") {
            return Err(reader.error(
                "the diff of a binary file or of a merge cannot be applied; leave that file out",
            ));
        }
        match &interruption {
            _ if line == SIGNATURE => interruption = None,
            Some(at) if line.starts_with(['+', '-']) || line.starts_with("@@") => {
                return Err(at.error(HUNK_LINES));
            }
            None if line.starts_with("@@") => {
                return Err(reader.error("a hunk needs `--- a/PATH` and `+++ b/PATH` above it"));
            }
            _ => {}
        }
        reader.next();
    }
    Ok(sections)
}

fn at_file_header(reader: &Reader<'_>) -> bool {
    let mut ahead = reader.clone();
    ["--- ", "+++ ", "@@"].iter().all(|start| ahead.take_after(start).is_some())
}

/// What the lines before the first hunk say.
#[derive(Default)]
struct Header {
    path: Option<String>,
    action: Option<Action>,
    mode: Option<Mode>,
    /// The `index` line, which no one but git writes.
    hashes: Option<String>,
    binary: bool,
}

fn section<'a>(reader: &mut Reader<'a>) -> Result<Section<'a>> {
    let start = reader.clone();
    let git_names = reader.take_after(GIT_HEADER);
    let mut header =
        git_names.map(|names| git_header(names, reader)).transpose()?.unwrap_or_default();
    if let Some(old) = reader.take_after("--- ") {
        let new = reader.take_after("+++ ").ok_or_else(|| reader.error("expected `+++ b/PATH`"))?;
        if let Some((path, action)) =
            from_file_names(names::from_header(old), names::from_header(new))
        {
            header.path.get_or_insert(path);
            // `diff -N` writes a deleted file as an empty one from the start of 1970, in local time.
            let is_gone = ["\t1970-01-01 ", "\t1969-12-31 "].iter().any(|day| new.contains(day))
                && reader.peek().is_some_and(|ranges| ranges.contains(" +0,0 @@"));
            header.action.get_or_insert(if is_gone {
                Action::Delete { checked: true }
            } else {
                action
            });
        }
    }
    let path = header.path.ok_or_else(|| start.error("it does not name a file"))?;

    let mut hunks = Vec::new();
    while let Some(ranges) = reader.take_after("@@") {
        hunks.push(hunk(ranges, reader, header.hashes.is_some())?);
    }
    let mut action = header.action.unwrap_or(Action::Update);
    match &mut action {
        Action::Delete { checked } => {
            let was_empty = header
                .hashes
                .is_some_and(|hashes| EMPTY_BLOBS.iter().any(|empty| hashes.starts_with(empty)));
            *checked = was_empty || !hunks.is_empty();
        }
        _ if header.binary => refuse!(
            NOT_TEXT,
            "The patch changes the binary file `{path}`, which cannot be applied. Leave that file out."
        ),
        Action::Add => hunks.iter_mut().for_each(Hunk::add_empty_lines),
        Action::Update if hunks.is_empty() && header.mode.is_none() => {
            return Err(reader.error("expected a hunk, which starts with `@@`"));
        }
        _ => {}
    }
    Ok(Section { path, action, hunks, mode: header.mode, by_git: git_names.is_some() })
}

fn git_header(git_names: &str, reader: &mut Reader<'_>) -> Result<Header> {
    let mut header = Header { path: names::from_git_line(git_names), ..Header::default() };
    while let Some(line) = reader.peek().map(|line| line.trim_end_matches(['\r', '\n'])) {
        let after = |prefix| line.strip_prefix(prefix);
        let mode = |digits| match digits {
            "100755" => Ok(Mode::Executable),
            "120000" => Ok(Mode::Link),
            "160000" => Err(reader.error("a submodule cannot be patched; leave it out")),
            _ => Ok(Mode::Plain),
        };
        if let Some(digits) = after("new file mode ") {
            (header.action, header.mode) = (Some(Action::Add), Some(mode(digits)?));
        } else if let Some(digits) = after("deleted file mode ") {
            (header.action, header.mode) =
                (Some(Action::Delete { checked: true }), Some(mode(digits)?));
        } else if let Some(digits) = after("new mode ") {
            header.mode = Some(mode(digits)?);
        } else if let Some(name) = after("rename from ").or(after("copy from ")) {
            header.path = Some(names::unquote(name));
        } else if let Some(name) = after("rename to ") {
            header.action = Some(Action::MoveTo(names::unquote(name)));
        } else if let Some(name) = after("copy to ") {
            header.action = Some(Action::CopyTo(names::unquote(name)));
        } else if let Some(index) = after("index ") {
            let (hashes, digits) = index.split_once(' ').unwrap_or((index, ""));
            header.hashes = Some(hashes.to_owned());
            header.mode = Some(mode(digits)?).filter(|&mode| mode == Mode::Link).or(header.mode);
        } else if line.starts_with("Binary files ") || line == "GIT binary patch" {
            header.binary = true;
        } else if !["old mode ", "similarity index ", "dissimilarity index "]
            .iter()
            .any(|prefix| line.starts_with(prefix))
        {
            break;
        }
        reader.next();
    }
    Ok(header)
}

fn from_file_names(old: Option<String>, new: Option<String>) -> Option<(String, Action)> {
    let without = |prefix, name: &str| name.strip_prefix(prefix).unwrap_or(name).to_owned();
    Some(match (old, new) {
        (None, None) => return None,
        (None, Some(new)) => (without("b/", &new), Action::Add),
        (Some(old), None) => (without("a/", &old), Action::Delete { checked: true }),
        (Some(old), Some(new)) => match (old.strip_prefix("a/"), new.strip_prefix("b/")) {
            (Some(old), Some(new)) if old != new => {
                (old.to_owned(), Action::MoveTo(new.to_owned()))
            }
            _ => (names::shared(&old, &new).unwrap_or(&new).to_owned(), Action::Update),
        },
    })
}

/// The first line and the line count of the range that starts with `sign`, as in `-12,3`.
pub(super) fn range(ranges: &str, sign: char) -> Option<(usize, usize)> {
    let range = ranges.split_whitespace().take(2).find_map(|word| word.strip_prefix(sign))?;
    let (first, count) = range.split_once(',').unwrap_or((range, "1"));
    Some((first.parse().ok()?, count.parse().ok()?))
}

/// Parses a hunk. Its counts are often wrong, so they are used only where the lines are ambiguous.
fn hunk<'a>(ranges: &str, reader: &mut Reader<'a>, by_git: bool) -> Result<Hunk<'a>> {
    let (old, new) = (range(ranges, '-'), range(ranges, '+'));
    let stated = old.zip(new).map(|((_, old), (_, new))| (old, new));
    let mut hunk = Hunk { verbatim: by_git, ..Hunk::new(Place::Stated(None)) };
    let (mut counted, mut complete_at) = ((0, 0), None);
    while let Some(line) = reader.peek() {
        let is_complete = stated == Some(counted);
        // A removed `-- x` and an added `++ y` look like a file header, but git always writes
        // `diff --git` before a real one.
        if (is_complete && line == SIGNATURE)
            || ((is_complete || !by_git) && at_file_header(reader))
        {
            break;
        }
        if line.starts_with('\\') {
            hunk.drop_empty_tail();
            hunk.at_end_of_file = true;
            if let Some(last) = hunk.lines.last_mut() {
                last.text = last.text.strip_suffix(b"\n").unwrap_or(last.text);
            }
        } else if hunk.push(line) {
            counted = (
                counted.0 + usize::from(!line.starts_with('+')),
                counted.1 + usize::from(!line.starts_with('-')),
            );
            if stated == Some(counted) {
                complete_at = Some(hunk.lines.len());
            }
        } else {
            break;
        }
        reader.next();
    }
    // Empty lines past the stated counts are spacing.
    let spacing = hunk.lines.len() - hunk.empty_tail..hunk.lines.len();
    if let Some(length) = complete_at.filter(|length| spacing.contains(length)) {
        hunk.empty_tail -= hunk.lines.len() - length;
        hunk.lines.truncate(length);
    }
    // If a hunk is shorter than its counts and other text follows, a line has lost its prefix.
    let is_whole = complete_at == Some(hunk.lines.len());
    let is_other_text = |line: &str| !AFTER_A_HUNK.iter().any(|start| line.starts_with(start));
    if !is_whole && reader.peek().is_some_and(is_other_text) {
        return Err(reader.error(HUNK_LINES));
    }
    // With no old lines, the number is that of the line before.
    let has_old_lines = hunk.lines.iter().any(|line| line.op != Op::Add);
    hunk.place =
        Place::Stated(old.map(|(first, _)| first.saturating_sub(usize::from(has_old_lines))));
    Ok(hunk)
}
