//! Masks the credentials in URLs, which the errors of database and HTTP clients often quote.

const MASK: &str = "***";

/// Parts of the names of query parameters whose values are secret.
const SECRET_NAMES: [&str; 8] =
    ["auth", "credential", "key", "pass", "pwd", "secret", "sig", "token"];

/// `text`, with the user, the password and the secret parameters of each URL masked.
pub(super) fn mask_credentials(text: &str) -> String {
    let mut pieces = text.split("://");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |masked, piece| {
        let (url, rest) = piece.split_at(piece.find(char::is_whitespace).unwrap_or(piece.len()));
        masked + "://" + &mask_parameters(&mask_user(url)) + rest
    })
}

/// People leave `/`, `?` and `@` in passwords unescaped, so a URL parser would miss some.
fn mask_user(url: &str) -> String {
    let authority = url.split(['/', '?', '#']).next().unwrap_or_default();
    let ends_in_no_port = !authority.starts_with('[')
        && authority.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let searched = if ends_in_no_port { url } else { authority };
    searched.rfind('@').map_or_else(|| url.into(), |at| format!("{MASK}{}", &url[at..]))
}

fn mask_parameters(url: &str) -> String {
    let is_secret = |name: &str| SECRET_NAMES.iter().any(|part| name.to_lowercase().contains(part));
    let mask = |parameter: &str| match parameter.split_once('=') {
        Some((name, value)) if is_secret(name) => {
            // What follows the value is a separator, or punctuation of the message.
            let end = value.trim_end_matches(['&', ';', ')', '`', '"', '\'', ',', ':', '.']).len();
            format!("{name}={MASK}{}", &value[end..])
        }
        _ => parameter.to_owned(),
    };
    url.split_inclusive(['?', '&', ';']).map(mask).collect()
}
