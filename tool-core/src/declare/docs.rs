//! From a doc comment to what a model reads.
//!
//! `tool-macros` reads the same text for its errors. Its `docs/tests.rs` tests both parsers.

use std::ops::Range;

const FOR_RUST_READERS: [&str; 5] = ["errors", "panics", "safety", "examples", "example"];
const ABOUT_ARGUMENTS: [&str; 2] = ["arguments", "parameters"];

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Description,
    Arguments,
    ForRustReaders,
}

/// The docs without the sections that are for Rust readers. Of `# Arguments`, the prose stays, and
/// the bullets only where they do not become the descriptions of parameters.
pub fn description(docs: &[&str], keeps_bullets: bool) -> String {
    let lines = sections(docs);
    let items = if keeps_bullets { Vec::new() } else { items(&lines) };
    let mut kept: Vec<&str> = Vec::new();
    for (index, &(section, line)) in lines.iter().enumerate() {
        let is_second_blank = line.is_empty() && kept.last().is_some_and(|last| last.is_empty());
        match section {
            Section::Description => kept.push(line),
            Section::Arguments if is_second_blank => {}
            Section::Arguments if !items.iter().any(|item| item.contains(&index)) => {
                kept.push(line);
            }
            _ => {}
        }
    }
    kept.join("\n").trim().to_owned()
}

/// The text of the bullet under `# Arguments` that names one of `names`.
pub fn argument(docs: &[&str], names: &[&str]) -> Option<String> {
    let lines = sections(docs);
    items(&lines).into_iter().find_map(|item| {
        let (subjects, first) = subjects(bullet(lines[item.start].1)?);
        let more = lines[item][1..].iter().map(|(_, line)| *line);
        let parts = std::iter::once(first).chain(more).map(str::trim);
        let text = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ");
        subjects.iter().any(|subject| names.contains(subject)).then_some(text)
    })
}

/// The lines of each outermost bullet under `# Arguments`.
fn items(lines: &[(Section, &str)]) -> Vec<Range<usize>> {
    let bullets = lines
        .iter()
        .enumerate()
        .filter(|(_, (section, line))| *section == Section::Arguments && bullet(line).is_some());
    let outermost = bullets.clone().map(|(_, (_, line))| indent(line)).min();
    // An item goes on while it is indented, or while its paragraph does.
    let goes_on = |pair: &&[(Section, &str)]| {
        let ((_, last), (section, line)) = (pair[0], pair[1]);
        let runs_on = !last.is_empty() && bullet(line).is_none() && !line.starts_with('#');
        section == Section::Arguments
            && (line.is_empty() || Some(indent(line)) > outermost || runs_on)
    };
    let starts = bullets.filter(|(_, (_, line))| Some(indent(line)) == outermost);
    let length = |start: usize| 1 + lines[start..].windows(2).take_while(goes_on).count();
    starts.map(|(start, _)| start..start + length(start)).collect()
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

fn bullet(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix(['*', '-', '+']).filter(|rest| rest.starts_with([' ', '`']))
}

/// The names that a bullet starts with, as in `` `x`, `y` - Where. ``, and what it says of them.
fn subjects(mut text: &str) -> (Vec<&str>, &str) {
    let mut names = Vec::new();
    loop {
        text = text.trim_start_matches([' ', '`', '*']).trim_start_matches("r#");
        let (name, rest) =
            text.split_at(text.find(['`', '*', ' ', ':', ',']).unwrap_or(text.len()));
        names.push(name);
        text = rest.trim_start_matches(['`', '*']).trim_start();
        match [",", "/", "and `"].into_iter().find_map(|joint| text.strip_prefix(joint)) {
            Some(rest) => text = rest,
            None => return (names, text.strip_prefix([':', '-', '–', '—']).unwrap_or(text)),
        }
    }
}

/// Each line, with the section that it stands in.
fn sections<'a>(docs: &[&'a str]) -> Vec<(Section, &'a str)> {
    let (mut fence, mut section) = (None, None);
    let lines = lines(docs).into_iter().map(|line| {
        let mark = ["```", "~~~"].into_iter().find(|mark| line.trim_start().starts_with(mark));
        fence = if fence == mark { None } else { fence.or(mark) };
        let title = line.trim_start().trim_start_matches('#');
        let level = line.trim_start().len() - title.len();
        // Four spaces start a block of code.
        if fence.is_none() && indent(line) < 4 && level > 0 && title.starts_with(' ') {
            let title = title.trim_matches([' ', ':']).to_ascii_lowercase();
            if ABOUT_ARGUMENTS.contains(&title.as_str()) {
                section = Some((Section::Arguments, level));
                return (Section::ForRustReaders, line);
            }
            let known = FOR_RUST_READERS.contains(&title.as_str());
            section = (known.then_some((Section::ForRustReaders, level)))
                .or(section.filter(|(_, outer)| level > *outer));
        }
        (section.map_or(Section::Description, |(section, _)| section), line)
    });
    lines.collect()
}

/// The lines without their common indentation. Block comments and included files have their own.
fn lines<'a>(docs: &[&'a str]) -> Vec<&'a str> {
    let mut all = Vec::new();
    for run in docs.chunk_by(|a, b| !a.contains('\n') && !b.contains('\n')) {
        let mut lines: Vec<&str> = run
            .iter()
            .flat_map(|doc| doc.trim_start_matches('\u{feff}').split('\n'))
            .map(str::trim_end)
            .collect();
        let is_starred = |line: &&str| {
            line.is_empty() || (line.starts_with(' ') && line.trim_start().starts_with('*'))
        };
        if run.len() == 1 && lines[1..].iter().all(is_starred) {
            lines[1..]
                .iter_mut()
                .for_each(|line| *line = line.split_once('*').map_or("", |(_, text)| text));
        }
        let indents = lines.iter().filter(|line| !line.is_empty()).map(|line| indent(line));
        let indent = indents.min().unwrap_or(0);
        all.extend(lines.into_iter().map(|line| line.get(indent..).unwrap_or("")));
    }
    all
}
