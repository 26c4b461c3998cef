//! The globs of `find_files` and `search_files`.

use globset::{GlobBuilder, GlobSet};
use unicode_normalization::UnicodeNormalization;

use crate::fs::disk::RootPath;
use crate::fs::error::{Result, error, excerpt, refuse};
use crate::fs::store::Store;
use crate::fs::walk::MAX_GLOB_BYTES;

pub(super) struct Glob {
    /// A set has faster strategies than a regex for common globs, such as `*.rs`.
    set: GlobSet,
    negated: bool,
}

impl Glob {
    /// A glob without `/` matches a name at any depth. One with `/` starts at `start` or the root.
    pub(super) fn new(store: &Store, start: &RootPath, text: &str) -> Result<Self> {
        if text.len() > MAX_GLOB_BYTES {
            refuse!(INVALID_INPUT, "A glob has at most {MAX_GLOB_BYTES} bytes. Use a shorter one.");
        }
        let invalid = |cause: globset::Error| {
            error!(
                INVALID_INPUT,
                "`{}` is not a valid glob: {}. An example is `src/**/*.rs`.",
                excerpt(text),
                cause.kind()
            )
        };
        let (negated, glob) = text.strip_prefix('!').map_or((false, text), |glob| (true, glob));
        let absolute = glob
            .strip_prefix(&*store.root_path().to_string_lossy())
            .filter(|rest| rest.starts_with('/'));
        let relative = absolute.unwrap_or(glob).trim_start_matches("./").trim_start_matches('/');
        let below = if glob.ends_with('/') { "**" } else { "" };

        let mut globs = vec![format!(
            "{}{relative}{below}",
            if glob.trim_end_matches('/').contains('/') { "" } else { "**/" }
        )];
        if glob.contains('/') && absolute.is_none() && !start.as_bytes().is_empty() {
            globs.push(format!(
                "{}/{relative}{below}",
                globset::escape(&start.as_path().to_string_lossy()).replace('\\', "\\\\")
            ));
        }
        // The files of another root have absolute paths.
        if start.as_path().is_absolute() && glob.starts_with('/') {
            globs.push(format!("{glob}{below}"));
        }
        // macOS stores accented letters decomposed (NFD), and a model writes them composed (NFC).
        if !glob.is_ascii() {
            let forms = |glob: &String| [glob.nfc().collect(), glob.nfd().collect()];
            globs.extend(
                globs
                    .iter()
                    .flat_map(forms)
                    .filter(|form: &String| globset::Glob::new(form).is_ok())
                    .collect::<Vec<_>>(),
            );
        }
        let globs: Result<Vec<_>, _> = globs
            .iter()
            .map(|glob| GlobBuilder::new(glob).literal_separator(true).build())
            .collect();
        Ok(Self { set: globs.and_then(GlobSet::new).map_err(invalid)?, negated })
    }

    pub(super) fn selects(&self, path: &RootPath) -> bool {
        self.set.is_match(path.as_path()) != self.negated
    }
}
