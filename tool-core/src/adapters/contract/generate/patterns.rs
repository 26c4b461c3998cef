//! Texts that are likely to match a pattern.

use fastrand::Rng;
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

/// The longest text that is generated, and the most items.
pub(super) const MAX_LENGTH: usize = 100_000;

/// A text for each of the `extras`, in which a repeat runs that much longer than it must.
pub(super) fn matches(pattern: &str, extras: &[usize], random: &mut Rng) -> Vec<String> {
    // As in the validator, `\d` and `\w` are ASCII.
    let parse =
        |unicode| ParserBuilder::new().unicode(unicode).utf8(false).build().parse(pattern).ok();
    let Some(tree) = parse(false).or_else(|| parse(true)) else { return Vec::new() };
    let texts = extras.iter().map(|&extra| {
        let mut text = Vec::new();
        write(&tree, extra, random, &mut text);
        String::from_utf8_lossy(&text).into_owned()
    });
    texts.collect()
}

fn write(tree: &Hir, extra: usize, random: &mut Rng, text: &mut Vec<u8>) {
    let (parts, times) = match tree.kind() {
        HirKind::Literal(literal) => return text.extend(&literal.0),
        HirKind::Class(Class::Bytes(class)) => {
            let all = || class.iter().flat_map(|range| range.start()..=range.end());
            let visible: Vec<u8> = all().filter(u8::is_ascii_graphic).collect();
            return text.extend(random.choice(visible).or(all().next()));
        }
        HirKind::Class(Class::Unicode(class)) => {
            let first = random.choice(class.ranges()).map(|range| range.start().to_string());
            return text.extend(first.unwrap_or_default().bytes());
        }
        HirKind::Alternation(parts) => (&parts[random.usize(..parts.len())..][..1], 1),
        HirKind::Repetition(repeat) => {
            let most = repeat.max.map_or(usize::MAX, |max| max as usize);
            (tree.kind().subs(), extra.saturating_add(repeat.min as usize).min(most))
        }
        other => (other.subs(), 1),
    };
    for _ in 0..times {
        let before = text.len();
        for part in parts {
            write(part, extra, random, text);
        }
        if text.len() == before || text.len() > MAX_LENGTH {
            break;
        }
    }
}
