use std::collections::BinaryHeap;

use tool_core::{Context, tool};

use super::paging::left_out;
use crate::fs::disk::{RootPath, printable};
use crate::fs::error::{Result, refuse};
use crate::fs::store::Store;
use crate::fs::walk::{Entry, EntryKind};

/// Lists a directory, sorted.
///
/// Shows `PATH/` for a directory, `PATH (N bytes)` for a file and `PATH -> TARGET` for a link.
/// `.git` and what `.gitignore` names are marked as ignored and not entered.
#[tool(read_only, idempotent, open_world = false)]
pub(super) fn list_directory(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// The root by default.
    #[arg(alias = "dir_path", alias = "directory", alias = "target_directory")]
    path: Option<&str>,
    /// How many levels to show.
    #[arg(default = 1, range(min = 1))]
    depth: usize,
) -> Result<String> {
    let settings = store.settings();
    let start = store.resolve_start(path)?;
    let mut walk = store.walk(&start, cx)?;
    if walk.start_kind != EntryKind::Folder {
        refuse!(PATH_ERROR, "`{start}` is not a directory. Use read_file for a file.");
    }
    walk.max_depth = depth;

    // Where not everything fits, the upper levels are the ones to show.
    let parts = walk.run(
        || (BinaryHeap::new(), 0),
        |(first, total): &mut (BinaryHeap<(usize, RootPath, String)>, usize), entry| {
            *total += 1;
            if first.len() < settings.result_limit.lines
                || first.peek().is_some_and(|last| (entry.depth, &entry.path) < (last.0, &last.1))
            {
                let line = describe(&entry);
                first.push((entry.depth, entry.path, line));
            }
            if first.len() > settings.result_limit.lines {
                first.pop();
            }
        },
    )?;
    let total: usize = parts.iter().map(|(_, total)| total).sum();
    let mut entries: Vec<_> = parts.into_iter().flat_map(|(first, _)| first).collect();
    entries.sort_unstable();
    let mut bytes = 0;
    let fitting = entries.iter().take(settings.result_limit.lines).take_while(|(_, _, line)| {
        bytes += line.len() + 1;
        bytes <= settings.result_limit.bytes
    });
    let mut shown: Vec<_> = fitting.map(|(_, path, line)| (path, line.clone())).collect();
    shown.sort_unstable();

    let mut lines: Vec<_> = shown.into_iter().map(|(_, line)| line).collect();
    if total == 0 {
        lines.push(format!("[`{start}` is empty]"));
    } else if total > lines.len() {
        lines.push(format!("[{} of {total} entries, upper levels first. List a subdirectory, or page through all with find_files]", lines.len()));
    }
    lines.extend(left_out(0, &walk).into_iter().flatten().map(|notice| format!("[{notice}]")));
    Ok(lines.join("\n"))
}

fn describe(entry: &Entry<'_>) -> String {
    let detail = match entry.kind {
        EntryKind::Folder => "/".to_owned(),
        EntryKind::File => entry.size().map(|size| format!(" ({size} bytes)")).unwrap_or_default(),
        EntryKind::Link => {
            format!(" -> {}", printable(entry.link_target().unwrap_or_default().as_os_str()))
        }
        EntryKind::Special => " (special file)".to_owned(),
    };
    format!("{}{detail}{}", entry.path, if entry.ignored { " (ignored)" } else { "" })
}
