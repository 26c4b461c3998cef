//! Which paths Git ignores.

use std::iter;
use std::path::Path;
use std::sync::Arc;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::repository::Repository;
use crate::roots::git;

/// A glob is compiled by recursion, so one of any length could overflow the stack.
pub(crate) const MAX_GLOB_BYTES: usize = 1024;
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

/// The rules that apply in one folder. All paths are absolute.
#[derive(Clone, Default)]
pub(super) struct Rules {
    nearest: Option<Arc<RuleFile>>,
    repository: Option<Arc<Repository>>,
    /// The folder is excluded, and is entered only for its tracked files.
    pub(super) excludes_all: bool,
}

struct RuleFile {
    /// In the file's order. There are several only where one would be too large to compile.
    own: Vec<Gitignore>,
    above: Option<Arc<RuleFile>>,
}

impl Rules {
    /// The rules at the top of a repository, where those from above end.
    pub(super) fn of_repository(top: &Path) -> Self {
        let (repository, mut rules) = (Repository::at(top), Self::default());
        for file in repository.iter().flat_map(Repository::exclude_files) {
            rules.add(top, &git::read_bytes(&file, MAX_FILE_BYTES + 1).unwrap_or_default());
        }
        Self { repository: repository.map(Arc::new), ..rules }
    }

    /// Adds the rules in `file`, which holds more than the limit if the whole file does. Returns
    /// whether all of them were within the limits.
    pub(super) fn add(&mut self, folder: &Path, file: &[u8]) -> bool {
        let text = encoding_rs::UTF_8.decode(file).0;
        let mut lines: Vec<_> = text.lines().collect();
        // The last line that was read may be half a rule.
        let mut is_cut = lines.pop_if(|_| file.len() > MAX_FILE_BYTES).is_some();
        lines.retain(|line| !line.starts_with('#'));
        is_cut |= lines.iter().any(|line| line.len() > MAX_GLOB_BYTES);
        lines.retain(|line| line.len() <= MAX_GLOB_BYTES);
        if !lines.is_empty() {
            let (own, above) = (compile(folder, &lines), self.nearest.take());
            self.nearest = Some(RuleFile { own, above }.into());
        }
        !is_cut
    }

    pub(super) fn is_empty(&self) -> bool {
        self.nearest.is_none()
    }

    /// The last matching rule in the nearest file decides.
    pub(super) fn exclude(&self, path: &Path, is_folder: bool) -> bool {
        self.excludes_all
            || iter::successors(self.nearest.as_deref(), |file| file.above.as_deref())
                .flat_map(|file| file.own.iter().rev())
                .map(|rules| rules.matched(path, is_folder))
                .find(|verdict| !verdict.is_none())
                .is_some_and(|verdict| verdict.is_ignore())
    }

    /// No rule applies to what Git tracks.
    pub(super) fn is_tracked(&self, path: &Path) -> bool {
        self.repository.as_ref().is_some_and(|repository| repository.tracks(path))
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
