//! File names as diffs write them: quoted, prefixed, or followed by a time.

/// The name on a `---` or `+++` line. `None` stands for no file.
pub(super) fn from_header(header: &str) -> Option<String> {
    let name = if header.starts_with('"') {
        unquote(header)
    } else {
        header.split('\t').next().unwrap_or_default().to_owned()
    };
    (name.trim() != "/dev/null").then_some(name)
}

/// The one name of a `diff --git` line. A rename has two, and gives them on lines of their own.
pub(super) fn from_git_line(names: &str) -> Option<String> {
    // A name may hold spaces, but both sides are equally long.
    let (old, new) = names.split_at_checked(names.len() / 2)?;
    shared(&unquote(old), &unquote(new.strip_prefix(' ')?)).map(str::to_owned)
}

/// The name that both sides have, below a first folder such as `a/` and `b/` in which they differ.
pub(super) fn shared<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    if old == new {
        return Some(new);
    }
    let ((_, old), (_, new)) = (old.split_once('/')?, new.split_once('/')?);
    (old == new).then_some(new)
}

/// Reads git's C-style quoting. Text without quotes stays as it is.
pub(super) fn unquote(text: &str) -> String {
    let Some(quoted) = text.strip_prefix('"') else { return text.to_owned() };
    let (mut rest, mut name) = (quoted.as_bytes(), Vec::new());
    loop {
        let (byte, used) = match *rest {
            [] | [b'"', ..] => return String::from_utf8_lossy(&name).into_owned(),
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', ..] => {
                (((high - b'0') << 6) | ((middle - b'0') << 3) | (low - b'0'), 4)
            }
            [b'\\', escape, ..] => (
                b"abtnvfr"
                    .iter()
                    .zip(7..)
                    .find(|&(&letter, _)| letter == escape)
                    .map_or(escape, |(_, byte)| byte),
                2,
            ),
            [byte, ..] => (byte, 1),
        };
        name.push(byte);
        rest = &rest[used..];
    }
}
