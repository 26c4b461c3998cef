//! Git's files, read without running Git, which could run what they name.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::{env, fs};

use super::real_path::real_path;

const MAX_CONFIG_FILES: usize = 64;
const MAX_FILE_BYTES: usize = 1 << 20;

/// The folders in which Git keeps a work tree's data.
#[derive(PartialEq)]
pub(crate) struct Repository {
    pub(crate) work_tree: PathBuf,
    pub(crate) git_dir: PathBuf,
    /// The same as `git_dir`, except for a linked worktree.
    pub(crate) common_dir: PathBuf,
}

impl Repository {
    /// The repository whose `.git` is in `folder`.
    pub(crate) fn at(folder: &Path) -> Option<Self> {
        let dot_git = folder.join(".git").canonicalize().ok()?;
        let git_dir = if dot_git.is_dir() { dot_git } else { pointer(&folder.join(".git"))? };
        let common_dir = pointer(&git_dir.join("commondir")).unwrap_or_else(|| git_dir.clone());
        let repository = Self { work_tree: folder.to_owned(), git_dir, common_dir };
        repository.git_dir.join("HEAD").exists().then_some(repository)
    }

    /// Whether Git's folders belong to this work tree. Otherwise a `.git` file from a stranger
    /// could name any repository on the machine.
    pub(crate) fn is_own(&self) -> bool {
        let Self { work_tree, git_dir, common_dir } = self;
        if git_dir != common_dir {
            return git_dir.parent() == Some(&common_dir.join("worktrees"))
                && pointer(&git_dir.join("gitdir")) == Some(work_tree.join(".git"));
        }
        let names_work_tree = |(key, value): (String, String)| {
            key == "core.worktree" && real_path(&git_dir.join(value)) == *work_tree
        };
        git_dir.starts_with(work_tree) || settings(&git_dir.join("config")).any(names_work_tree)
    }

    pub(crate) fn config_files(&self) -> Vec<PathBuf> {
        vec![self.common_dir.join("config"), self.git_dir.join("config.worktree")]
    }
}

/// Where a file such as `.git` or `commondir` points.
pub(crate) fn pointer(file: &Path) -> Option<PathBuf> {
    let text = read(file).filter(|text| !text.contains(char::REPLACEMENT_CHARACTER))?;
    let target = text.strip_prefix("gitdir: ").unwrap_or(&text).trim_end_matches(['\r', '\n']);
    Some(real_path(&file.parent()?.join(target)))
}

/// The user's configuration files, which need not exist.
pub(crate) fn user_config_files() -> Vec<PathBuf> {
    let Some(home) = env::home_dir() else { return Vec::new() };
    let folder = env::var_os("XDG_CONFIG_HOME").map_or_else(|| home.join(".config"), PathBuf::from);
    vec![folder.join("git/config"), home.join(".gitconfig")]
}

/// Adds the files that `files` include, under any condition.
pub(crate) fn with_includes(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let mut done = 0;
    while let Some(file) = files.get(done).filter(|_| done < MAX_CONFIG_FILES).cloned() {
        for (key, value) in settings(&file) {
            if matches!(general_key(&key).as_str(), "include.path" | "includeif.*.path") {
                let included = file.with_file_name("").join(expand_home(&value));
                files.extend(Some(included).filter(|included| !files.contains(included)));
            }
        }
        done += 1;
    }
    files
}

/// Whether `file` has settings in Git's syntax, and nothing else.
pub(crate) fn is_config(file: &Path) -> bool {
    read(file).is_some_and(|text| lines(&text).all(|(_, line)| line != Line::Unknown))
}

/// The paths that `files` give for any of `keys`. A relative one stays relative.
pub(crate) fn path_settings(files: &[PathBuf], keys: &[&str]) -> Vec<PathBuf> {
    let all = files.iter().flat_map(|file| settings(file));
    all.filter(|(key, _)| keys.contains(&key.as_str()))
        .map(|(_, path)| expand_home(&path))
        .collect()
}

/// A path that may start with `~/`.
pub(crate) fn expand_home(value: &str) -> PathBuf {
    let in_home = value.strip_prefix("~/").and_then(|rest| Some(env::home_dir()?.join(rest)));
    in_home.unwrap_or_else(|| value.into())
}

/// A key with `*` for its subsection, such as `remote.*.url`.
pub(crate) fn general_key(key: &str) -> String {
    match (key.split_once('.'), key.rsplit_once('.')) {
        (Some((section, rest)), Some((_, name))) if rest != name => format!("{section}.*.{name}"),
        _ => key.to_owned(),
    }
}

fn settings(file: &Path) -> impl Iterator<Item = (String, String)> + use<> {
    let text = read(file).unwrap_or_default();
    let settings = lines(&text).filter_map(|(_, line)| match line {
        Line::Setting { key, value } => Some((key, value)),
        Line::Inert | Line::Unknown => None,
    });
    settings.collect::<Vec<_>>().into_iter()
}

fn read(file: &Path) -> Option<String> {
    Some(String::from_utf8_lossy(&read_bytes(file, MAX_FILE_BYTES)?).into_owned())
}

/// The start of a regular file that may lie outside the roots.
pub(crate) fn read_bytes(file: &Path, limit: usize) -> Option<Vec<u8>> {
    let (mut options, mut bytes) = (fs::File::options(), Vec::new());
    // A command may put a pipe there just after the check, and opening that would block.
    #[cfg(all(unix, any(feature = "fs", feature = "shell")))]
    std::os::unix::fs::OpenOptionsExt::custom_flags(
        &mut options,
        (rustix::fs::OFlags::NONBLOCK | rustix::fs::OFlags::NOCTTY).bits().cast_signed(),
    );
    let file = options.read(true).open(Some(file).filter(|file| file.is_file())?).ok()?;
    file.take(limit as u64).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}

/// One line of a configuration file.
#[derive(PartialEq)]
pub(crate) enum Line {
    /// A blank line, a comment or the name of a section.
    Inert,
    /// The key is in lower case, except for its subsection.
    Setting { key: String, value: String },
    /// A rare form, such as a continued line, and each line whose section is in doubt after one.
    Unknown,
}

/// Each line of a configuration file, with its meaning.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (&str, Line)> {
    let (mut section, mut is_continued) = (None, false);
    text.split_inclusive('\n').map(move |raw| {
        let line = raw.trim_start_matches('\u{feff}').trim_matches([' ', '\t', '\r', '\n']);
        let follows = std::mem::replace(&mut is_continued, line.ends_with('\\'));
        let meaning = if follows || is_continued {
            // Git may or may not take this line for the start of a section.
            section = section.take().filter(|_| !line.contains('['));
            None
        } else if is_comment(line) {
            Some(Line::Inert)
        } else if line.starts_with('[') {
            section = section_name(line);
            section.as_ref().map(|_| Line::Inert)
        } else {
            section.as_deref().and_then(|section| setting(section, line))
        };
        (raw, meaning.unwrap_or(Line::Unknown))
    })
}

fn is_comment(text: &str) -> bool {
    text.is_empty() || text.starts_with(['#', ';'])
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}

fn section_name(line: &str) -> Option<String> {
    let (name, rest) = line[1..].split_at(line[1..].find([' ', ']'])?);
    let (subsection, rest) = match rest.strip_prefix(" \"") {
        Some(quoted) => quoted.split_once('"').map(|(name, rest)| (format!(".{name}"), rest))?,
        None => (String::new(), rest),
    };
    let is_plain = is_name(name) && !subsection.contains('\\');
    (is_plain && is_comment(rest.strip_prefix(']')?.trim_start()))
        .then(|| name.to_ascii_lowercase() + &subsection)
}

fn setting(section: &str, line: &str) -> Option<Line> {
    let (name, value) = line.split_once('=').unwrap_or((line, "true"));
    let mut is_quoted = false;
    let before_comment = value.chars().take_while(|&c| {
        is_quoted ^= c == '"';
        is_quoted || !matches!(c, '#' | ';')
    });
    let value = before_comment.collect::<String>().trim().replace('"', "");
    let name = Some(name.trim_end()).filter(|name| is_name(name))?.to_ascii_lowercase();
    Some(Line::Setting { key: format!("{section}.{name}"), value })
}
