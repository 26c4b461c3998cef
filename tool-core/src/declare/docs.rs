//! From a doc comment to what a model reads.

const FOR_RUST_READERS: [&str; 6] =
    ["arguments", "errors", "panics", "safety", "examples", "example"];

/// The docs without the sections that are for Rust readers.
pub fn description(docs: &[&str]) -> String {
    let kept: Vec<&str> = sections(docs)
        .into_iter()
        .filter(|(section, _)| section.is_none())
        .map(|it| it.1)
        .collect();
    kept.join("\n").trim().to_owned()
}

/// The text of the bullet under `# Arguments` that names one of `names`.
pub(super) fn argument(docs: &[&str], names: &[&str]) -> Option<String> {
    let sections = sections(docs);
    let mut lines =
        sections.iter().filter(|(section, _)| *section == Some("arguments")).map(|it| it.1);
    let first = lines.find_map(|line| {
        let rest = line
            .strip_prefix(['*', '-', '+'])?
            .trim_start_matches([' ', '`', '*'])
            .trim_start_matches("r#");
        let ends_name = |text: &&str| text.is_empty() || text.starts_with(['`', '*', ' ', ':']);
        names.iter().find_map(|name| rest.strip_prefix(name).filter(ends_name))
    })?;
    let first = first.trim_start_matches(['`', '*']).trim_start();
    let first = first.strip_prefix([':', '-', '–', '—']).unwrap_or(first);
    let more = lines.take_while(|line| !line.is_empty() && !line.starts_with(['*', '-', '+']));
    Some(std::iter::once(first).chain(more).map(str::trim).collect::<Vec<_>>().join(" "))
}

/// Each line, with the Rust section that it stands in.
fn sections<'a>(docs: &[&'a str]) -> Vec<(Option<&'static str>, &'a str)> {
    let (mut in_code, mut section) = (false, None);
    let lines = lines(docs).into_iter().map(|line| {
        in_code ^= line.trim_start().starts_with("```");
        let title = line.trim_start_matches('#');
        let level = line.len() - title.len();
        if !in_code && level > 0 && title.starts_with(' ') {
            let title = title.trim().trim_end_matches(':');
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
        let indents = lines
            .iter()
            .filter(|line| !line.is_empty())
            .map(|line| line.len() - line.trim_ascii_start().len());
        let indent = indents.min().unwrap_or(0);
        all.extend(lines.into_iter().map(|line| line.get(indent..).unwrap_or("")));
    }
    all
}
