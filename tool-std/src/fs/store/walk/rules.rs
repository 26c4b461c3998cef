//! The rules of `.gitignore` files, as git reads them.

use std::iter;
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::MAX_GLOB_BYTES;

pub(super) const MAX_FILE_BYTES: usize = 1 << 20;

const NAMED_CLASSES: [(&str, &str); 11] = [
    ("[:alnum:]", "0-9A-Za-z"),
    ("[:alpha:]", "A-Za-z"),
    ("[:blank:]", " \t"),
    ("[:cntrl:]", "\x01-\x1F\x7F"),
    ("[:digit:]", "0-9"),
    ("[:graph:]", "\"-~!"),
    ("[:lower:]", "a-z"),
    ("[:print:]", " -~"),
    ("[:space:]", " \t\n\r"),
    ("[:upper:]", "A-Z"),
    ("[:xdigit:]", "0-9A-Fa-f"),
];

/// The rules of one `.gitignore`, and of those above it.
pub(super) struct Rules {
    /// In the file's order. There are several only where one would be too large to compile.
    own: Vec<Gitignore>,
    above: Option<Arc<Rules>>,
    /// Whether a limit left some of the file's rules out.
    pub(super) is_cut: bool,
}

impl Rules {
    /// `file` is the start of the `.gitignore` in `folder`: more than the limit, if it has more.
    pub(super) fn new(folder: &Path, file: &[u8], above: Option<Arc<Self>>) -> Self {
        let text = encoding_rs::UTF_8.decode(file).0;
        let mut lines: Vec<_> = text.lines().collect();
        // The last line that was read may be half a rule.
        let mut is_cut = lines.pop_if(|_| file.len() > MAX_FILE_BYTES).is_some();
        lines.retain(|line| !line.starts_with('#'));
        is_cut |= lines.iter().any(|line| line.len() > MAX_GLOB_BYTES);
        lines.retain(|line| line.len() <= MAX_GLOB_BYTES);
        Self { own: compile(folder, &lines), above, is_cut }
    }

    /// The last matching rule in the nearest `.gitignore` decides.
    pub(super) fn ignore(&self, path: &Path, is_folder: bool) -> bool {
        iter::successors(Some(self), |rules| rules.above.as_deref())
            .flat_map(|rules| rules.own.iter().rev())
            .map(|rules| rules.matched(path, is_folder))
            .find(|verdict| !verdict.is_none())
            .is_some_and(|verdict| verdict.is_ignore())
    }
}

fn compile(folder: &Path, lines: &[&str]) -> Vec<Gitignore> {
    let mut builder = GitignoreBuilder::new(folder);
    builder.allow_unclosed_class(false);
    for line in lines {
        // For git too, a malformed rule matches nothing.
        let _malformed = builder.add_line(None, &to_glob(line));
    }
    match builder.build() {
        Ok(rules) => vec![rules],
        Err(_) if lines.len() > 1 => {
            lines.chunks(lines.len().div_ceil(2)).flat_map(|half| compile(folder, half)).collect()
        }
        Err(_) => Vec::new(),
    }
}

/// Rewrites a rule for `globset`, to which braces are special and named classes are not.
fn to_glob(mut rule: &str) -> String {
    let mut glob = String::with_capacity(rule.len());
    // Where the members of the open class start in `glob`.
    let mut class = None;
    loop {
        let named =
            class.and_then(|_| NAMED_CLASSES.iter().find(|(name, _)| rule.starts_with(name)));
        if let Some((name, members)) = named {
            glob.push_str(members);
            rule = &rule[name.len()..];
            continue;
        }
        let mut chars = rule.chars();
        let Some(next) = chars.next() else { return glob };
        match (next, class) {
            ('{' | '}', None) => glob.extend(['\\', next]),
            ('\\', None) => glob.extend(iter::once(next).chain(chars.next())),
            ('\\', Some(_)) => glob.extend(chars.next()),
            ('[', None) => {
                glob.push(next);
                class = Some(glob.len() + usize::from(chars.as_str().starts_with(['!', '^'])));
            }
            (']', Some(start)) if glob.len() > start => {
                glob.push(next);
                class = None;
            }
            _ => glob.push(next),
        }
        rule = chars.as_str();
    }
}
