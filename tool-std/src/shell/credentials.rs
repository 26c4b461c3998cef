//! Takes the credentials out of settings that commands need.

use std::sync::LazyLock;

use regex::bytes::Regex;

/// How the name of a secret setting ends.
const SECRET: &str = r"_auth|authident|extraheader|passphrase|passw(?:or)?d|(?:\b|_|smtp)pass|secret|token|(?:access|api|private|secret)[_-]?key";

/// Each form of a credential. What a group captures is kept.
static CREDENTIAL: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        // A line in INI, TOML or YAML.
        &format!(r#"^[^=\n\[<]*(?:{SECRET})"?[ \t]*[=:"'].*\n?"#),
        // A key of an inline table.
        r#"\b(?:password|token)[ \t]*=[ \t]*"[^"\n]*",?"#,
        // The user and password of a URL, and Conda's token in its path.
        r#"(https?://)[^/\s"']+@|/t/[\w-]{16,}"#,
        // Bundler names a login after its host, as in `BUNDLE_GITHUB__COM`.
        r"^(BUNDLE_(?:BUILD|GEM|LOCAL|MIRROR)__)|^BUNDLE_\S*__.*\n?",
        // Git's credential helper with the password in it, and npm's client key.
        r"^[ \t]*helper[ \t]*=.*password=.*\n?|^key[ \t]*=.*\n?",
        // Maven's settings.
        r"<pass(?:phrase|word)>[^<]*</\w+>|<httpHeaders>(?s:.*?)</httpHeaders>",
        // NuGet's.
        r#"<add\s+key="\w*password"[^>]*>|<apikeys>(?s:.*?)</apikeys>"#,
    ];
    Regex::new(&format!("(?im-u){}", forms.join("|"))).expect("it is valid")
});

pub(super) fn without_credentials(text: &str) -> String {
    String::from_utf8_lossy(&CREDENTIAL.replace_all(text.as_bytes(), b"$1$2")).into_owned()
}
