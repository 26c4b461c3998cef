//! Takes the credentials out of settings that commands need.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// A line that sets a secret, in INI, TOML, YAML or XML, or the user and password of a URL.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let key = r"(?:_auth|authident|extraheader|passphrase|password|secret|token)";
    let line = format!(r#"^[^=\n\[<]*{key}"?[ \t]*[=:"'].*\n?"#);
    let element = r"<pass(?:phrase|word)>[^<]*</\w+>";
    let in_table = r#"\b(?:password|token)[ \t]*=[ \t]*"[^"\n]*",?"#;
    let pattern = format!(r#"(?im-u){line}|{element}|{in_table}|(https?://)[^/\s"']+@"#);
    Regex::new(&pattern).expect("it is valid")
});

pub(super) fn without_credentials(text: &str) -> String {
    String::from_utf8_lossy(&CREDENTIAL.replace_all(text.as_bytes(), b"$1")).into_owned()
}
