//! Suggests a similar name for a path that does not exist.

use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use unicode_normalization::UnicodeNormalization;

use super::path::{or_dot, printable};
use crate::fs::text::plain_punctuation;

const MAX_NAMES_COMPARED: usize = 10_000;
const MIN_LIKENESS: f64 = 0.7;

/// A sentence that names an existing path like `missing`, which is at `inside` in `dir`.
pub(crate) fn instead_of(dir: &Dir, inside: &Path, missing: &Path) -> Option<String> {
    let mut found = PathBuf::new();
    for name in inside {
        if dir.symlink_metadata(found.join(name)).is_ok() {
            found.push(name);
            continue;
        }
        let wanted = comparable(&name.to_string_lossy());
        let names = dir
            .read_dir(or_dot(&found))
            .ok()?
            .take(MAX_NAMES_COMPARED)
            .flatten()
            .map(|entry| entry.file_name());
        let rated = names.map(|name| {
            (
                strsim::normalized_damerau_levenshtein(
                    &wanted,
                    &comparable(&name.to_string_lossy()),
                ),
                name,
            )
        });
        let (_, best) = rated
            .filter(|(likeness, _)| *likeness >= MIN_LIKENESS)
            .max_by(|a, b| a.0.total_cmp(&b.0).then_with(|| b.1.cmp(&a.1)))?;
        found.push(best);
    }

    let found = missing.ancestors().nth(inside.iter().count())?.join(found);
    let (found, asked) = (printable(found.as_os_str()), missing.to_string_lossy());
    let spell = |c: char| {
        if c.is_ascii() || asked.contains(c) {
            c.to_string()
        } else {
            format!("<U+{:04X}>", u32::from(c))
        }
    };
    let explicit: String = found.chars().map(spell).collect();
    Some(if explicit == found {
        format!("Did you mean `{found}`?")
    } else {
        format!("Did you mean `{found}`, that is {explicit}?")
    })
}

fn comparable(name: &str) -> String {
    plain_punctuation(name).to_lowercase().nfc().collect()
}
