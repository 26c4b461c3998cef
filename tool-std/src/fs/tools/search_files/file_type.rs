//! The `type` of `search_files`.

use ignore::types::{Types, TypesBuilder};

use crate::fs::disk::RootPath;
use crate::fs::error::{Result, error, excerpt};

/// The files of one of ripgrep's types, such as `rust`, or with one of their extensions, such as `tsx`.
pub(super) struct FileType(Types);

impl FileType {
    pub(super) fn new(name: &str) -> Result<Self> {
        let name = name.trim_start_matches('.').to_lowercase();
        let glob = format!("*.{name}");
        let mut types = TypesBuilder::new();
        let known = types.add_defaults().definitions();
        let is_extension = known.iter().all(|known| known.name() != name)
            && known.iter().any(|known| known.globs().contains(&glob));
        let added = if is_extension { types.add(&name, &glob) } else { Ok(()) };
        added.and_then(|()| types.select(&name).build()).map(Self).map_err(|_| {
            error!(
                INVALID_INPUT,
                "`{}` is not a known file type, such as `rust`, `py` or `js`. Give `glob` instead.",
                excerpt(&name)
            )
        })
    }

    pub(super) fn selects(&self, path: &RootPath) -> bool {
        self.0.matched(path.as_path(), false).is_whitelist()
    }
}
