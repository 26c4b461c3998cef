//! Tables as Markdown.
//!
//! The converter's own tables drop the header cell of a row, and pad every cell to the widest in
//! its column, which costs tokens and lets one long cell multiply the page.

use htmd::Element;
use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::node::Node;

#[expect(clippy::unnecessary_wraps, reason = "it has the signature of a handler")]
pub(super) fn to_markdown(handlers: &dyn Handlers, table: &Element) -> Option<HandlerResult> {
    let content =
        |node: &Node| handlers.walk_children_content(node, Context::BLOCK).trim().to_owned();
    let (mut blocks, mut rows, mut has_header) = (Vec::new(), Vec::new(), false);
    // The parser puts every row into a section.
    for section in &table.node.children() {
        if section.tag_name() == Some("caption") {
            blocks.push(content(&section));
            continue;
        }
        for row in &section.children() {
            let mut cells = Vec::new();
            for cell in
                row.children().iter().filter(|it| matches!(it.tag_name(), Some("td" | "th")))
            {
                has_header |= cell.tag_name() == Some("th");
                cells.push(content(&cell));
            }
            rows.extend((!cells.is_empty()).then_some(cells));
        }
    }

    // Cells that hold paragraphs under no header lay a page out, and are not data.
    if !has_header && rows.iter().flatten().any(|cell| cell.contains("\n\n")) {
        blocks.extend(rows.into_iter().flatten().filter(|cell| !cell.is_empty()));
    } else if let Some(columns) = rows.iter().map(Vec::len).max() {
        rows[0].resize(columns, String::new());
        rows.insert(1, vec!["---".to_owned(); columns]);
        blocks.push(rows.iter().map(|cells| line(cells)).collect::<Vec<_>>().join("\n"));
    }
    Some(format!("\n\n{}\n\n", blocks.join("\n\n")).into())
}

fn line(cells: &[String]) -> String {
    let cells = cells.iter().map(|cell| cell.replace('\n', " ").replace('|', r"\|"));
    format!("| {} |", cells.collect::<Vec<_>>().join(" | "))
}
