//! The tools, one to a file, and the parts that several of them share.

mod apply_patch;
mod edit_file;
mod editing;
mod find_files;
mod glob;
mod hits;
mod list_directory;
mod move_file;
mod multi_edit_file;
mod paging;
mod read_file;
mod remove_file;
mod search_files;
mod undo_change;
mod write_file;

use std::sync::Arc;

use tool_core::DynTool;

use super::store::Store;

pub(super) fn all(store: &Arc<Store>) -> Vec<DynTool> {
    let store = || Arc::clone(store);
    vec![
        DynTool::new(read_file::ReadFile::new(store())),
        DynTool::new(write_file::WriteFile::new(store())),
        DynTool::new(edit_file::EditFile::new(store())),
        DynTool::new(multi_edit_file::MultiEditFile::new(store())),
        DynTool::new(apply_patch::ApplyPatch::new(store())),
        DynTool::new(move_file::MoveFile::new(store())),
        DynTool::new(remove_file::RemoveFile::new(store())),
        DynTool::new(undo_change::UndoChange::new(store())),
        DynTool::new(list_directory::ListDirectory::new(store())),
        DynTool::new(find_files::FindFiles::new(store())),
        DynTool::new(search_files::SearchFiles::new(store())),
    ]
}

/// Sentences for the `note` of a result.
fn note(notes: &[String]) -> Option<String> {
    (!notes.is_empty()).then(|| notes.join(" "))
}

/// `1 file`, `2 files`.
fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
