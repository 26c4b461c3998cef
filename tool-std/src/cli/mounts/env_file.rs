//! The `.env` file that an entry names.

use regex::{Captures, Regex};

/// A quoted value may span lines, as a private key does. In double quotes, `\n` is a line break.
pub fn variables(text: &str) -> Vec<(String, String)> {
    let name = r"^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*[=:]";
    let quoted = ['"', '\'', '`'].map(|q| format!(r"[ \t]*{q}(.*?|[^{q}]*){q}[ \t]*(?:#.*)?"));
    let plain = r"(.*?)(?:[ \t]#.*)?";
    let assignment = Regex::new(&format!("(?m){name}(?:{}|{plain})$", quoted.join("|")));
    let variable = |found: Captures<'_>| {
        let (_, [name, value]) = found.extract();
        let value = match (found.get(2), found.get(5)) {
            (Some(_double_quoted), _) => value.replace(r"\n", "\n").replace(r"\r", "\r"),
            (_, Some(_plain)) => value.trim().to_owned(),
            _ => value.to_owned(),
        };
        (name.to_owned(), value)
    };
    let text = text.replace("\r\n", "\n");
    assignment.expect("the pattern is valid").captures_iter(&text).map(variable).collect()
}
