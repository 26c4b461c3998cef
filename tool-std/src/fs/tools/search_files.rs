mod file_type;
mod hits;
mod pattern;
mod scanner;

use schemars::JsonSchema;
use serde::Deserialize;
use tool_core::{Context, tool};

use self::file_type::FileType;
use self::hits::Printer;
use self::pattern::{Options, Pattern};
use self::scanner::{ContextLines, Scanner};
use super::count::count;
use super::glob::Glob;
use super::paging::{Paging, left_out};
use crate::fs::disk::RootPath;
use crate::fs::error::{Result, check_cancelled, is_special};
use crate::fs::store::Store;
use crate::fs::walk::{Entry, EntryKind};

#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(extend("x-value-aliases" = {"content": "lines", "files_with_matches": "files"}))]
pub(super) enum Mode {
    #[default]
    Lines,
    Files,
    Count,
}

/// Searches the content of files, line by line, and returns `path:line:text` sorted by path.
///
/// Includes hidden files, and skips binary files, links, `.git` and what `.gitignore` names.
#[tool(read_only, idempotent, open_world = false)]
#[expect(
    clippy::too_many_arguments,
    clippy::fn_params_excessive_bools,
    reason = "they are the tool's parameters"
)]
pub(super) fn search_files(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// A regular expression, as in ripgrep.
    #[arg(alias = "regex", alias = "query")]
    pattern: &str,
    /// The file or directory to search; the root by default.
    #[arg(alias = "dir_path", alias = "directory", alias = "dir", alias = "file_path")]
    path: Option<&str>,
    /// Search only these files, such as `*.rs` or `!*.min.js`.
    #[arg(alias = "include", alias = "include_pattern", alias = "file_pattern")]
    glob: Option<&str>,
    /// Search only this kind of file, such as `rust` or `py`.
    #[arg(alias = "file_type")]
    r#type: Option<&str>,
    /// Take the pattern as plain text.
    #[arg(default, alias = "fixed_strings")]
    literal: bool,
    /// Match letters in either case.
    #[arg(default, alias = "-i", alias = "case_insensitive", alias = "ignoreCase")]
    ignore_case: bool,
    /// Let a match span lines. `\n` and `\s` then match a line's end, and `.` does after `(?s)`.
    #[arg(default)]
    multiline: bool,
    /// Lines to show before and after each hit.
    #[arg(range(max = 100), alias = "-C", alias = "context_lines")]
    context: Option<u8>,
    /// Lines to show before each hit.
    #[arg(range(max = 100), alias = "-B", alias = "before_context")]
    before: Option<u8>,
    /// Lines to show after each hit.
    #[arg(range(max = 100), alias = "-A", alias = "after_context")]
    after: Option<u8>,
    /// Show each line's number.
    #[arg(default = true, alias = "-n")]
    line_numbers: bool,
    /// Return the `lines` (default), only the `files`, or a `count` for each file.
    #[arg(alias = "output_mode")]
    mode: Option<Mode>,
    /// How many results to skip.
    offset: Option<usize>,
    /// Most results to return.
    #[arg(range(min = 1), alias = "head_limit", alias = "max_results")]
    limit: Option<usize>,
) -> Result<String> {
    let (settings, mode) = (store.settings(), mode.unwrap_or_default());
    let pattern = Pattern::new(pattern, Options { literal, ignore_case, multiline })?;
    let start = store.resolve_start_for(path, glob.unwrap_or_default())?;
    let glob = glob
        .filter(|glob| !glob.is_empty())
        .map(|glob| Glob::new(store, &start, glob))
        .transpose()?;
    let file_type = r#type.filter(|name| !name.is_empty()).map(FileType::new).transpose()?;
    let context = ContextLines {
        before: before.or(context).unwrap_or(0),
        after: after.or(context).unwrap_or(0),
    };
    let walk = store.walk(&start, cx)?;
    if walk.start_kind == EntryKind::Special {
        return Err(is_special(start));
    }

    // Hits are first only counted. Memory then does not grow with them, whatever the offset, and
    // only the few files of this page are read again for their lines.
    let parts = walk.run(
        || (Scanner::new(&pattern, None, settings.max_line_chars, cx), Tally::default()),
        |(scanner, tally), entry| {
            if entry.ignored {
                tally.ignored += 1;
            } else if entry.kind != EntryKind::Folder
                && glob.as_ref().is_none_or(|glob| glob.selects(&entry.path))
                && file_type.as_ref().is_none_or(|kind| kind.selects(&entry.path))
            {
                tally.search(scanner, entry, mode);
            }
        },
    )?;
    let mut tally = parts.into_iter().fold(Tally::default(), |sum, (_, part)| sum.join(part));
    let (files, hits) = (tally.files.len(), tally.files.iter().map(|(_, hits)| hits).sum());

    let mut page = Paging::new(settings, offset.unwrap_or(0), limit);
    let first_files = page.sort_enough(&mut tally.files, |(path, _)| path.as_bytes());
    match mode {
        Mode::Files => page.fill(first_files.iter().map(|(path, _)| path)),
        Mode::Count => page.fill(first_files.iter().map(|(path, hits)| format!("{path}:{hits}"))),
        Mode::Lines => Printer::new(settings, context, line_numbers, &mut page).print(
            &pattern,
            store,
            first_files,
            cx,
        )?,
    }
    check_cancelled(cx)?;

    let found = match mode {
        _ if tally.searched == 0 && tally.skipped() == 0 && file_type.is_some() => {
            format!("No file was searched: none of that type is selected in `{start}`")
        }
        _ if tally.searched == 0 && tally.skipped() == 0 && glob.is_some() => {
            format!("No file was searched: the glob selects none in `{start}`")
        }
        _ if tally.searched == 0 => "No file was searched".to_owned(),
        _ if files == 0 => "No matches".to_owned(),
        Mode::Files => format!("Hits in {}", count(files, "file")),
        Mode::Lines | Mode::Count => format!("{} in {}", count(hits, "hit"), count(files, "file")),
    };
    let continuation = if mode == Mode::Lines {
        page.continuation(hits, "hit")
    } else {
        page.continuation(files, "file")
    };
    let left_out = left_out(if files == 0 { tally.ignored } else { 0 }, &walk);
    let notes = [Some(found), Some(tally.coverage()), tally.doubt(), continuation];
    Ok(page.finish(notes.into_iter().chain(left_out)))
}

#[derive(Default)]
struct Tally {
    /// The files with hits, and how many each has.
    files: Vec<(RootPath, usize)>,
    searched: usize,
    /// Those of the searched files in which a very long match may have been missed.
    doubtful: usize,
    binary: usize,
    not_files: usize,
    unreadable: usize,
    ignored: usize,
}

impl Tally {
    fn search(&mut self, scanner: &mut Scanner<'_>, entry: Entry<'_>, mode: Mode) {
        if entry.kind != EntryKind::File {
            self.not_files += 1;
            return;
        }
        match entry.open().and_then(|file| scanner.count(file, mode == Mode::Files)) {
            Ok(Some(hits)) => {
                self.searched += 1;
                self.doubtful += usize::from(scanner.may_have_missed());
                self.files.extend((hits > 0).then_some((entry.path, hits)));
            }
            Ok(None) => self.binary += 1,
            Err(_) => self.unreadable += 1,
        }
    }

    fn join(mut self, other: Self) -> Self {
        self.files.extend(other.files);
        self.searched += other.searched;
        self.doubtful += other.doubtful;
        self.binary += other.binary;
        self.not_files += other.not_files;
        self.unreadable += other.unreadable;
        self.ignored += other.ignored;
        self
    }

    fn skipped(&self) -> usize {
        self.binary + self.not_files + self.unreadable
    }

    fn doubt(&self) -> Option<String> {
        (self.doubtful > 0).then(|| {
            format!(
                r"In {} with long non-ASCII text, a match over 64 KiB may be missing; `(?-u:\b)` in place of `\b` has no such limit",
                count(self.doubtful, "file")
            )
        })
    }

    fn coverage(&self) -> String {
        let reasons = [
            (self.binary, "binary"),
            (self.not_files, "link or special"),
            (self.unreadable, "unreadable or too large to hold"),
        ];
        let reasons: Vec<_> = reasons
            .iter()
            .filter(|(files, _)| *files > 0)
            .map(|(files, reason)| format!("{files} {reason}"))
            .collect();
        let reasons =
            if reasons.is_empty() { String::new() } else { format!(" ({})", reasons.join(", ")) };
        format!("{} searched, {} skipped{reasons}", count(self.searched, "file"), self.skipped())
    }
}
