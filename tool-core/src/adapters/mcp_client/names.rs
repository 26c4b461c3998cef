//! Names that every provider takes, from names that only MCP does.

const MAX_NAME: usize = 64;
const MAX_PREFIX: usize = 32;

/// What the names of a server's tools start with.
///
/// Its only two underscores in a row are those at its end, so the tools of different servers
/// cannot get the same name.
pub(super) fn prefix(server: &str) -> String {
    let portable = portable(server);
    let words: Vec<&str> = portable.split('_').filter(|word| !word.is_empty()).collect();
    let mut prefix = words.join("_");
    if !prefix.starts_with(|first: char| first.is_ascii_alphabetic()) {
        prefix.insert(0, '_');
    }
    if words.is_empty() || prefix.len() > MAX_PREFIX {
        prefix = with_digest(&prefix, server, MAX_PREFIX);
    }
    prefix + "__"
}

/// The name of a tool. `is_taken` says whether another tool of the server has a name, unprefixed.
pub(super) fn tool_name(prefix: &str, tool: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let portable = portable(tool);
    let room = MAX_NAME - prefix.len();
    if portable.len() > room || (portable != tool && is_taken(&portable)) {
        prefix.to_owned() + &with_digest(&portable, tool, room)
    } else {
        prefix.to_owned() + &portable
    }
}

pub(super) fn portable(name: &str) -> String {
    name.replace(|character: char| !character.is_ascii_alphanumeric() && character != '-', "_")
}

/// The start of `name`, which is ASCII, and a digest of `original`.
fn with_digest(name: &str, original: &str, limit: usize) -> String {
    // FNV-1a, since stored conversations need the same name from every build.
    let step = |digest: u32, byte| (digest ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let ending = format!("_{:08x}", original.bytes().fold(0x811c_9dc5, step));
    let start = &name[..name.len().min(limit - ending.len())];
    format!("{}{ending}", start.trim_end_matches('_'))
}
