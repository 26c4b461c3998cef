//! The rules of one `robots.txt` for one agent, by RFC 9309.

use std::fmt::Write;

use percent_encoding::percent_decode_str;
use tool_core::Context;
use url::{Position, Url};

/// The characters that divide a URL, and so differ from their escapes. `*` and `$` are not among
/// them, since a rule escapes those to match them as they are.
const DELIMITERS: &[u8] = b"/?#&=+%";

#[derive(Default)]
pub(super) struct Rules(Vec<Rule>);

struct Rule {
    allows: bool,
    /// The text between the wildcards, in normal form.
    parts: Vec<String>,
    at_end: bool,
}

impl Rules {
    /// The rules of the groups that name `agent`, or of those for `*` if none does.
    pub(super) fn parse<'a>(lines: impl Iterator<Item = &'a str>, agent: &str) -> Self {
        let (mut own, mut general) = (None::<Vec<Rule>>, Vec::new());
        let (mut is_own, mut is_general, mut has_rules) = (false, false, false);
        for line in lines {
            let record = line.split('#').next().and_then(|record| record.split_once(':'));
            let Some((key, value)) = record else { continue };
            let (key, value) = (key.trim().to_ascii_lowercase(), value.trim());
            match key.as_str() {
                "user-agent" => {
                    if has_rules {
                        (is_own, is_general, has_rules) = (false, false, false);
                    }
                    // Sites often add a version to the name.
                    let name = value.split(['/', ' ', '\t']).next().unwrap_or_default();
                    is_general |= name == "*";
                    if name.eq_ignore_ascii_case(agent) {
                        is_own = true;
                        own.get_or_insert_default();
                    }
                }
                "allow" | "disallow" => {
                    has_rules = true;
                    let rules =
                        if is_own { own.as_mut() } else { is_general.then_some(&mut general) };
                    if let Some(rules) = rules.filter(|_| !value.is_empty()) {
                        rules.push(Rule::new(key == "allow", value));
                    }
                }
                // No other record ends a group.
                _ => {}
            }
        }
        Self(own.unwrap_or(general))
    }

    /// The longest matching rule decides. On a tie, `Allow` wins.
    pub(super) fn allow(&self, url: &Url, cx: &Context) -> bool {
        let target = normal_form(&url[Position::BeforePath..Position::AfterQuery]);
        // In a query, the RFC treats `https://a` and `https%3A%2F%2Fa` as equal.
        let (path, query) = target.split_at(target.find('?').unwrap_or(target.len()));
        let mut forms = vec![
            path.to_owned() + &query.replace('/', "%2F"),
            target.clone(),
            path.to_owned() + &query.replace("%2F", "/"),
        ];
        forms.dedup();
        let rules = self.0.iter().take_while(|_| !cx.is_cancelled());
        let matching = rules.filter(|rule| forms.iter().any(|form| rule.matches(form)));
        let decisive = matching.max_by_key(|rule| (rule.length(), rule.allows));
        target == "/robots.txt" || decisive.is_none_or(|rule| rule.allows)
    }
}

impl Rule {
    fn new(allows: bool, pattern: &str) -> Self {
        let open = pattern.strip_suffix('$');
        let parts = open.unwrap_or(pattern).split('*').map(normal_form).collect();
        Self { allows, parts, at_end: open.is_some() }
    }

    fn length(&self) -> usize {
        self.parts.iter().map(|part| part.len() + 1).sum::<usize>() + usize::from(self.at_end)
    }

    fn matches(&self, target: &str) -> bool {
        let Some((first, later)) = self.parts.split_first() else { return false };
        let Some(rest) = target.strip_prefix(first) else { return false };
        let after = |parts: &[String]| {
            parts.iter().try_fold(rest, |rest, part| Some(rest.split_once(part.as_str())?.1))
        };
        match later.split_last() {
            _ if !self.at_end => after(later).is_some(),
            Some((last, middle)) => after(middle).is_some_and(|rest| rest.ends_with(last)),
            None => rest.is_empty(),
        }
    }
}

/// Normalizes percent-encoding, so that `~` equals `%7e` and `é` equals `%C3%A9`.
fn normal_form(text: &str) -> String {
    let mut normal = String::with_capacity(text.len());
    // Each piece but the first starts with an escape, or with a stray `%`.
    for (index, piece) in text.split('%').enumerate() {
        let piece = if index == 0 { piece.to_owned() } else { format!("%{piece}") };
        for (position, byte) in percent_decode_str(&piece).enumerate() {
            let was_escaped = index > 0 && position == 0;
            if byte.is_ascii_graphic() && !(was_escaped && DELIMITERS.contains(&byte)) {
                normal.push(byte.into());
            } else {
                let _infallible = write!(normal, "%{byte:02X}");
            }
        }
    }
    normal
}
