use tool_core::{Context, tool};

use super::count::count;
use super::glob::Glob;
use super::paging::{Paging, left_out};
use crate::fs::disk::RootPath;
use crate::fs::error::Result;
use crate::fs::store::Store;
use crate::fs::walk::EntryKind;

/// Finds files by name, and returns their paths, sorted.
///
/// Includes hidden files, and skips `.git` and what `.gitignore` names. To look inside files, use
/// `search_files`.
#[tool(read_only, idempotent, open_world = false)]
pub(super) fn find_files(
    #[state] store: &Store,
    #[context] cx: &Context,
    /// A glob, such as `*.rs` (at any depth) or `src/**/*.{ts,tsx}`.
    #[arg(length(min = 1), alias = "glob", alias = "glob_pattern")]
    pattern: &str,
    /// The directory to look in; the root by default.
    #[arg(alias = "dir_path", alias = "directory", alias = "dir", alias = "target_directory")]
    path: Option<&str>,
    /// How many results to skip.
    offset: Option<usize>,
    /// Most results to return.
    #[arg(range(min = 1), alias = "head_limit", alias = "max_results")]
    limit: Option<usize>,
) -> Result<String> {
    let start = store.resolve_start_for(path, pattern)?;
    let glob = Glob::new(store, &start, pattern)?;
    let walk = store.walk(&start, cx)?;
    let parts = walk.run(Found::default, |found, entry| {
        if entry.ignored {
            found.ignored += 1;
        } else if entry.kind != EntryKind::Folder && glob.selects(&entry.path) {
            found.paths.push(entry.path);
        }
    })?;
    let ignored = parts.iter().map(|part| part.ignored).sum();
    let mut paths: Vec<_> = parts.into_iter().flat_map(|part| part.paths).collect();
    let total = paths.len();

    let mut page = Paging::new(store.settings(), offset.unwrap_or(0), limit);
    page.fill(page.sort_enough(&mut paths, RootPath::as_bytes).iter());
    let continuation = page.continuation(total, "file");
    let summary = match total {
        0 => Some(format!("No file in `{start}` matches the pattern")),
        _ => continuation.is_some().then(|| format!("{} found", count(total, "file"))),
    };
    let left_out = left_out(if total == 0 { ignored } else { 0 }, &walk);
    Ok(page.finish([summary, continuation].into_iter().chain(left_out)))
}

#[derive(Default)]
struct Found {
    paths: Vec<RootPath>,
    ignored: usize,
}
