//! The settings that a command may add to a repository: those that run nothing.

use std::path::Path;

use crate::roots::git::{Line, general_key, lines};
use crate::roots::real_path;

/// A key that ends with a dot stands for its whole section.
const HARMLESS: &[&str] = &[
    "advice.",
    "branch.",
    "color.",
    "commit.gpgsign",
    "core.autocrlf",
    "core.bare",
    "core.eol",
    "core.filemode",
    "core.ignorecase",
    "core.logallrefupdates",
    "core.precomposeunicode",
    "core.quotepath",
    "core.repositoryformatversion",
    "core.sparsecheckout",
    "core.sparsecheckoutcone",
    "core.symlinks",
    "extensions.",
    "gc.auto",
    "index.",
    "init.defaultbranch",
    "lfs.repositoryformatversion",
    "merge.conflictstyle",
    "merge.ff",
    "pull.ff",
    "pull.rebase",
    "push.autosetupremote",
    "push.default",
    "rebase.autosquash",
    "rebase.autostash",
    "remote.*.fetch",
    "remote.*.mirror",
    "remote.*.partialclonefilter",
    "remote.*.promisor",
    "remote.*.tagopt",
    "rerere.",
    "submodule.*.active",
    "submodule.active",
    "tag.gpgsign",
    "user.email",
    "user.name",
];

/// `new` without the lines that are neither harmless nor in `old`. `file` is where it lies.
pub(super) fn harmless_part(old: &[u8], new: &[u8], file: &Path) -> Vec<u8> {
    let (old, text) = (String::from_utf8_lossy(old), String::from_utf8_lossy(new));
    let old: Vec<_> = lines(&old).collect();
    let has_key = |wanted: &str| {
        old.iter().any(|(_, line)| matches!(line, Line::Setting { key, .. } if key == wanted))
    };
    let is_harmless = |key: &str, value: &str| match general_key(key).as_str() {
        // A second URL would get the user's pushes. Two colons name a program.
        "remote.*.url" | "submodule.*.url" => !has_key(key) && !value.contains("::"),
        // A submodule's work tree, which lies beside the `.git` that holds its data.
        "core.worktree" => {
            let top = file.ancestors().filter(|folder| folder.ends_with(".git")).last();
            let work_tree = real_path(&file.with_file_name(value));
            !value.contains('\\')
                && top.and_then(Path::parent).is_some_and(|top| work_tree.starts_with(top))
        }
        key => HARMLESS
            .iter()
            .any(|known| key == *known || (known.ends_with('.') && key.starts_with(known))),
    };
    let is_kept = |(raw, line): &(&str, Line)| match line {
        Line::Inert => true,
        Line::Setting { key, value } if is_harmless(key, value) => true,
        _ => old.iter().any(|(old_raw, old_line)| old_raw == raw && old_line == line),
    };
    let raw_lines = new.split_inclusive(|&byte| byte == b'\n');
    let kept = lines(&text).zip(raw_lines).filter(|(line, _)| is_kept(line));
    kept.flat_map(|(_, raw)| raw).copied().collect()
}
