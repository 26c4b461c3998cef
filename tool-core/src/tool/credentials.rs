//! Masks the credentials in URLs, which the errors of database and HTTP clients often quote.

const MASK: &str = "***";

/// A parameter is secret if its name contains one of these.
const SECRET_PARTS: [&str; 9] =
    ["authoriz", "credential", "jwt", "passphrase", "passw", "pwd", "secret", "signature", "token"];
/// It also is if a word of its name ends in one of these, which `author` and `keyword` only contain.
const SECRET_ENDINGS: [&str; 5] = ["auth", "key", "keyid", "pass", "sig"];

const SEPARATORS: [char; 4] = ['?', '&', ';', '#'];
/// What a message may put after a URL.
const PUNCTUATION: [char; 8] = [')', ']', '}', '\\', '\'', ',', ':', '.'];

/// `text`, with the user, the password and the secret parameters of each URL masked.
pub(crate) fn mask_credentials(text: &str) -> String {
    let mut pieces = text.split("://");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |masked, piece| {
        let is_web = masked.ends_with("http") || masked.ends_with("https");
        let (url, rest) = piece.split_at(piece.find(ends_url).unwrap_or(piece.len()));
        masked + "://" + &mask_user(&(mask_parameters(url) + rest), is_web)
    })
}

/// In JSON or markup, no space follows a URL.
fn ends_url(character: char) -> bool {
    character.is_whitespace() || matches!(character, '"' | '<' | '>' | '`')
}

/// People leave any character in passwords unescaped, so a URL parser would miss some.
fn mask_user(text: &str, is_web: bool) -> String {
    let word = text.split(char::is_whitespace).next().unwrap_or_default();
    let url = word.split(ends_url).next().unwrap_or_default();
    let authority = url.split(['/', '?', '#']).next().unwrap_or_default();
    let at = match authority.rsplit_once(':').filter(|_| !authority.starts_with('[')) {
        Some((_, port)) if port.parse::<u16>().is_err() => url.rfind('@').or(word.find('@')),
        // A password can start like a port, but the path of a web page often has an `@`.
        Some(_) if !is_web => url.rfind('@'),
        _ => authority.rfind('@'),
    };
    at.map_or_else(|| text.into(), |at| format!("{MASK}{}", &text[at..]))
}

fn mask_parameters(url: &str) -> String {
    let mut parameters = url.split_inclusive(SEPARATORS);
    let (mut masked, mut is_secret) = (parameters.next().unwrap_or_default().to_owned(), false);
    for parameter in parameters {
        // One without a name may be the rest of a password that has a separator in it.
        let (name, value) = parameter.split_at(parameter.find('=').map_or(0, |sign| sign + 1));
        is_secret = if name.is_empty() { is_secret } else { is_secret_name(name) };
        let end = value.trim_end_matches(SEPARATORS).trim_end_matches(PUNCTUATION).len();
        masked.extend([name, if is_secret { MASK } else { &value[..end] }, &value[end..]]);
    }
    masked
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_lowercase();
    let mut words = name.split(|character: char| !character.is_alphabetic());
    SECRET_PARTS.iter().any(|part| name.contains(part))
        || words.any(|word| SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending)))
}
