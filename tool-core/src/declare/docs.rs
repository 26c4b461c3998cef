//! From a doc comment to what a model reads.
//!
//! `tool-macros` reads the same text for its errors. Its `docs/tests.rs` tests both parsers.

const FOR_RUST_READERS: [&str; 6] =
    ["arguments", "errors", "panics", "safety", "examples", "example"];

/// The docs without the sections that are for Rust readers.
pub fn description(docs: &[&str]) -> String {
    let kept: Vec<&str> = sections(docs)
        .into_iter()
        .filter(|(section, _)| section.is_none())
        .map(|(_, line)| line)
        .collect();
    kept.join("\n").trim().to_owned()
}

/// The text of the bullet under `# Arguments` that names one of `names`.
pub fn argument(docs: &[&str], names: &[&str]) -> Option<String> {
    let sections = sections(docs);
    let lines: Vec<&str> = sections
        .iter()
        .filter(|(section, _)| *section == Some("arguments"))
        .map(|(_, line)| *line)
        .collect();
    let outermost =
        lines.iter().filter(|line| bullet(line).is_some()).map(|line| indent(line)).min()?;
    let (start, first) = lines.iter().enumerate().find_map(|(index, line)| {
        let (subjects, text) = subjects(bullet(line).filter(|_| indent(line) == outermost)?);
        subjects.iter().any(|subject| names.contains(subject)).then_some((index, text))
    })?;
    // An item goes on while it is indented, or while its paragraph does.
    let more = lines[start..].windows(2).take_while(|pair| {
        let runs_on = !pair[0].is_empty() && bullet(pair[1]).is_none() && !pair[1].starts_with('#');
        pair[1].is_empty() || indent(pair[1]) > outermost || runs_on
    });
    let parts = std::iter::once(first).chain(more.map(|pair| pair[1])).map(str::trim);
    Some(parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" "))
}

fn indent(line: &str) -> usize {
    line.len() - line.trim_ascii_start().len()
}

fn bullet(line: &str) -> Option<&str> {
    line.trim_start().strip_prefix(['*', '-', '+'])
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

/// Each line, with the Rust section that it stands in.
fn sections<'a>(docs: &[&'a str]) -> Vec<(Option<&'static str>, &'a str)> {
    let (mut fence, mut section) = (None, None);
    let lines = lines(docs).into_iter().map(|line| {
        let mark = ["```", "~~~"].into_iter().find(|mark| line.trim_start().starts_with(mark));
        fence = if fence == mark { None } else { fence.or(mark) };
        let title = line.trim_start().trim_start_matches('#');
        let level = line.trim_start().len() - title.len();
        // Four spaces start a block of code.
        if fence.is_none() && indent(line) < 4 && level > 0 && title.starts_with(' ') {
            let title = title.trim_matches([' ', ':']);
            let known = FOR_RUST_READERS.into_iter().find(|name| title.eq_ignore_ascii_case(name));
            section =
                known.map(|name| (name, level)).or(section.filter(|(_, outer)| level > *outer));
        }
        (section.map(|(name, _)| name), line)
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
