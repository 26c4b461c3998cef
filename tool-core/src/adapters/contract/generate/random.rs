//! Choices from a fixed seed.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

/// The longest text that is generated, and the most items.
pub(super) const MAX_LENGTH: usize = 100_000;

#[derive(Default)]
pub(super) struct Random(u64);

impl Random {
    /// A number below `limit`, from Knuth's linear congruential generator.
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit.max(1)
    }

    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// Texts that are likely to match `pattern`. In each, a repeat runs one of the `extras` longer
    /// than it must.
    pub fn matches(&mut self, pattern: &str, extras: &[usize]) -> Vec<String> {
        // As in the validator, `\d` and `\w` are ASCII.
        let parse =
            |unicode| ParserBuilder::new().unicode(unicode).utf8(false).build().parse(pattern).ok();
        let Some(tree) = parse(false).or_else(|| parse(true)) else { return Vec::new() };
        let texts = extras.iter().map(|&extra| {
            let mut text = Vec::new();
            self.write(&tree, extra, &mut text);
            String::from_utf8_lossy(&text).into_owned()
        });
        texts.collect()
    }

    fn write(&mut self, tree: &Hir, extra: usize, text: &mut Vec<u8>) {
        match tree.kind() {
            HirKind::Empty | HirKind::Look(_) => {}
            HirKind::Literal(literal) => text.extend(&literal.0),
            HirKind::Class(Class::Bytes(class)) => {
                let all: Vec<u8> = class.iter().flat_map(|it| it.start()..=it.end()).collect();
                let visible: Vec<u8> = all.iter().copied().filter(u8::is_ascii_graphic).collect();
                text.extend(self.pick(&visible).or(all.first()));
            }
            HirKind::Class(Class::Unicode(class)) => {
                let first = self.pick(class.ranges()).map(|range| range.start().to_string());
                text.extend(first.unwrap_or_default().bytes());
            }
            HirKind::Repetition(repeat) => {
                let most = repeat.max.map_or(usize::MAX, |max| max as usize);
                for _ in 0..extra.saturating_add(repeat.min as usize).min(most) {
                    let before = text.len();
                    self.write(&repeat.sub, extra, text);
                    if text.len() == before || text.len() > MAX_LENGTH {
                        break;
                    }
                }
            }
            HirKind::Capture(group) => self.write(&group.sub, extra, text),
            HirKind::Concat(parts) => parts.iter().for_each(|part| self.write(part, extra, text)),
            HirKind::Alternation(parts) => {
                let chosen = self.below(parts.len());
                self.write(&parts[chosen], extra, text);
            }
        }
    }
}
