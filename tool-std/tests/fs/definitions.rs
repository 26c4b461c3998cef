//! What a model is told about the tools.

use tool_core::DynTool;

use crate::support::{Project, assert_has};

#[test]
fn only_the_tools_that_change_nothing_are_read_only() {
    let tools = Project::new().toolbox.read_only_tools();
    let mut names: Vec<_> = tools.iter().map(DynTool::name).collect();
    names.retain(|name| {
        name.contains("file") || ["apply_patch", "undo_change", "list_directory"].contains(name)
    });
    assert_eq!(names, ["read_file", "list_directory", "find_files", "search_files"]);
}

#[test]
fn the_example_patch_keeps_its_lines_and_their_leading_space() {
    let tools = Project::new().toolbox.tools(["apply_patch"]).unwrap();
    assert_has(tools[0].description(), "\n context\n-old\n+new\n");
}
