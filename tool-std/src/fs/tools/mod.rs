//! The tools, one to a file, and the parts that several of them share.

mod apply_patch;
mod count;
mod edit_file;
mod editing;
mod find_files;
mod glob;
mod list_directory;
mod move_file;
mod multi_edit_file;
mod paging;
mod read_file;
mod remove_file;
mod report;
mod search_files;
mod undo_change;
mod write_file;

use tool_core::DynTool;

use self::report::reporting;
use super::store::Store;

pub(super) fn all(store: &Store) -> Vec<DynTool> {
    let store = || store.clone();
    vec![
        DynTool::new(read_file::ReadFile::new(store())),
        reporting::<write_file::Written>(DynTool::new(write_file::WriteFile::new(store()))),
        reporting::<editing::Edited>(DynTool::new(edit_file::EditFile::new(store()))),
        reporting::<editing::Edited>(DynTool::new(multi_edit_file::MultiEditFile::new(store()))),
        reporting::<apply_patch::Patched>(DynTool::new(apply_patch::ApplyPatch::new(store()))),
        reporting::<move_file::Moved>(DynTool::new(move_file::MoveFile::new(store()))),
        reporting::<remove_file::Removed>(DynTool::new(remove_file::RemoveFile::new(store()))),
        reporting::<undo_change::Undone>(DynTool::new(undo_change::UndoChange::new(store()))),
        DynTool::new(list_directory::ListDirectory::new(store())),
        DynTool::new(find_files::FindFiles::new(store())),
        DynTool::new(search_files::SearchFiles::new(store())),
    ]
}
