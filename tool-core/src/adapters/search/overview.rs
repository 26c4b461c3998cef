//! Tells a model what it can find, in a few lines however many tools there are.

use std::iter::successors;

use rustc_hash::FxHashMap;

use crate::DynTool;
use crate::tool::wording::clip;

/// Some MCP clients cut a description at 2 KiB, and the overview is the end of one.
const MAX_BYTES: usize = 1_700;

struct Group<'a> {
    tag: Option<&'a str>,
    names: Vec<&'a str>,
}

/// A line for each first tag of `tools`, with as many of their names as there is room for.
pub(super) fn overview(tools: &[&DynTool]) -> String {
    let (mut groups, mut positions) = (Vec::new(), FxHashMap::default());
    for tool in tools {
        let tag = tool.tags().first().map(String::as_str);
        let position = *positions.entry(tag).or_insert_with(|| {
            groups.push(Group { tag, names: Vec::new() });
            groups.len() - 1
        });
        // A mounted tool's name starts with its server's, which the line already has.
        let own_name = tag.and_then(|tag| tool.name().strip_prefix(tag)?.strip_prefix("__"));
        groups[position].names.push(own_name.unwrap_or(tool.name()));
    }
    let largest = groups.iter().map(|group| group.names.len()).max().unwrap_or_default();
    let counts =
        successors(Some(largest.min(MAX_BYTES)), |&count| (count > 0).then_some(count * 3 / 4));
    let mut text = String::new();
    for count in counts {
        text = groups.iter().map(|group| group.line(count)).collect();
        if text.len() <= MAX_BYTES {
            return text;
        }
    }
    text.truncate(text[..text.floor_char_boundary(MAX_BYTES)].rfind('\n').unwrap_or_default());
    text + "\n…"
}

impl Group<'_> {
    /// The names are spread over the group, since neighbours tend to be alike.
    fn line(&self, count: usize) -> String {
        let (size, count) = (self.names.len(), count.min(self.names.len()));
        let heading = format!("\n{} ({size})", clip(self.tag.unwrap_or("various")));
        let names: Vec<&str> = (0..count).map(|nth| self.names[nth * size / count]).collect();
        match count {
            0 => heading,
            _ if count == size => format!("{heading}: {}", names.join(", ")),
            _ => format!("{heading}: {}, …", names.join(", ")),
        }
    }
}
