//! Tables as Markdown.
//!
//! The converter's own tables drop the header cell of a row, and pad every cell to the widest in
//! its column, which costs tokens and lets one long cell multiply the page.

use htmd::Element;
use htmd::element_handler::{Context, HandlerResult, Handlers};
use htmd::node::Node;

/// `colspan` and `rowspan` apply only to this many columns, so that a small table cannot create a
/// huge grid.
const SPANNED_COLUMNS: usize = 32;
/// A cell with paragraphs longer than this is page layout, not data.
const MAX_DATA_CELL_BYTES: usize = 2000;

/// The text of each cell, after its column.
type Row = Vec<(usize, String)>;

#[expect(clippy::unnecessary_wraps, reason = "it has the signature of a handler")]
pub(super) fn to_markdown(handlers: &dyn Handlers, table: &Element) -> Option<HandlerResult> {
    let content =
        |node: &Node| handlers.walk_children_content(node, Context::BLOCK).trim().to_owned();
    let (mut blocks, mut rows, mut has_header) = (Vec::new(), Vec::<Row>::new(), false);
    // The parser puts every row into a section.
    for section in &table.node.children() {
        if section.tag_name() == Some("caption") {
            blocks.push(content(&section));
            continue;
        }
        let mut grid = Grid::default();
        for row in section.children().iter().filter(|node| node.tag_name() == Some("tr")) {
            let mut cells = Row::new();
            for cell in
                row.children().iter().filter(|node| matches!(node.tag_name(), Some("td" | "th")))
            {
                has_header |= cell.tag_name() == Some("th");
                cells.push((grid.place(&cell), content(&cell)));
            }
            grid.next_row();
            rows.extend((!cells.is_empty()).then_some(cells));
        }
    }

    if !has_header && is_layout_table(table.node, &rows) {
        blocks.extend(
            rows.into_iter().flatten().map(|(_, text)| text).filter(|text| !text.is_empty()),
        );
    } else if let Some(columns) = rows.iter().flatten().map(|(column, _)| column + 1).max() {
        let head = [line(&rows[0], columns), "| --- ".repeat(columns) + "|"];
        let lines = head.into_iter().chain(rows[1..].iter().map(|row| line(row, 0)));
        blocks.push(lines.collect::<Vec<_>>().join("\n"));
    }
    Some(format!("\n\n{}\n\n", blocks.join("\n\n")).into())
}

/// Whether a table without a header is used for layout and not for data.
fn is_layout_table(table: &Node, rows: &[Row]) -> bool {
    let cells = || rows.iter().flatten();
    let is_structure = |node: &Node| {
        let tag = node.tag_name().unwrap_or_default();
        matches!(tag, "h1" | "h2" | "h3" | "h4" | "h5" | "h6" | "pre" | "table")
    };
    let has_one_column = cells().all(|(column, _)| *column == 0);
    table.attr("role").is_some_and(|role| matches!(&*role, "presentation" | "none"))
        || table.children().iter().any(|child| child.find(is_structure).is_some())
        || cells().any(|(_, text)| {
            text.contains("\n\n") && (has_one_column || text.len() > MAX_DATA_CELL_BYTES)
        })
}

fn line(row: &Row, least_columns: usize) -> String {
    let columns = row.last().map_or(0, |(column, _)| column + 1).max(least_columns);
    let mut cells = vec![String::new(); columns];
    for (column, text) in row {
        cells[*column] = text.replace("\n\n", "<br>").replace('\n', " ").replace('|', r"\|");
    }
    format!("| {} |", cells.join(" | "))
}

/// Finds each cell's column, so that one beside a span stays under its header.
#[derive(Default)]
struct Grid {
    next_column: usize,
    /// For how many rows, from this one on, each column is taken.
    taken: [usize; SPANNED_COLUMNS],
}

impl Grid {
    fn place(&mut self, cell: &Node) -> usize {
        let span = |name| cell.attr(name).and_then(|value| value.trim().parse().ok()).unwrap_or(1);
        let skipped = self.taken.iter().skip(self.next_column).take_while(|&&rows| rows > 0);
        let column = self.next_column + skipped.count();
        let rows = span("rowspan").max(1);
        self.taken.iter_mut().skip(column).take(span("colspan")).for_each(|taken| *taken = rows);
        self.next_column = column + 1;
        column
    }

    fn next_row(&mut self) {
        self.next_column = 0;
        self.taken = self.taken.map(|rows| rows.saturating_sub(1));
    }
}
