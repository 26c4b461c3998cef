//! The block of a file that is most like a text that was not found. It is only ever shown.

use std::fmt::Write;

use super::lines::{clip, content, lines};

const MAX_LINES_SHOWN: usize = 30;
const MAX_CHARS_SHOWN: usize = 300;
const MIN_LIKENESS_PERCENT: u64 = 25;
const TABLE_BITS: u32 = 20;

/// Shows the block that starts at line index `start`, or else the one most like `wanted`.
pub(super) fn describe_nearest(text: &[u8], wanted: &[u8], start: Option<usize>) -> String {
    if lines(wanted).all(is_numbered) {
        let bare: Vec<_> = lines(wanted).flat_map(without_number).copied().collect();
        let nearest = describe_block(text, &bare, start);
        return format!(
            "Leave out the number and the tab that a read puts before each line. {nearest}"
        );
    }
    describe_block(text, wanted, start)
}

fn is_numbered(line: &[u8]) -> bool {
    without_number(line).len() < line.len()
}

fn without_number(line: &[u8]) -> &[u8] {
    let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
    line[digits..].strip_prefix(b"\t").filter(|_| digits > 0).unwrap_or(line)
}

fn describe_block(text: &[u8], wanted: &[u8], start: Option<usize>) -> String {
    let Some(start) = start.or_else(|| nearest(text, wanted)) else {
        return "No part of the file is like it. Read the file again, and copy the text from there.".to_owned();
    };
    let block = || lines(text).zip(1_usize..).skip(start).zip(lines(wanted));
    let differing = block().find(|((line, _), wanted)| line.trim_ascii() != wanted.trim_ascii());

    let mut description = "The nearest block is below; copy the text from it exactly.".to_owned();
    let mut skipped = 0;
    if let Some(((line, number), wanted)) = differing {
        let _infallible = write!(description, " Line {number} is the first that differs.");
        description.extend(unseen_difference(line, wanted));
        skipped = (number - 1 - start).saturating_sub(MAX_LINES_SHOWN / 2);
    }
    for ((line, number), _) in block().skip(skipped).take(MAX_LINES_SHOWN) {
        let _infallible =
            write!(description, "\n{number}\t{}", clip(content(line), MAX_CHARS_SHOWN));
    }
    description
}

/// Spells out a character that may be invisible or look like another, such as a combining accent.
fn unseen_difference(line: &[u8], wanted: &[u8]) -> Option<String> {
    let [line, wanted] = [line, wanted]
        .map(|text| clip(text.trim_ascii(), MAX_CHARS_SHOWN).replace(['\t', '…'], ""));
    let odd = line.chars().find(|&c| !(' '..='~').contains(&c) && !wanted.contains(c))?;
    Some(format!(" It has U+{:04X}, which your text lacks.", u32::from(odd)))
}

/// Slides a window of as many lines as `wanted` over the text, and rates it by shared trigrams.
fn nearest(text: &[u8], wanted: &[u8]) -> Option<usize> {
    let mut table = vec![false; 1 << TABLE_BITS];
    let mut wanted_size = 0;
    for trigram in lines(wanted).flat_map(trigrams) {
        table[trigram] = true;
        wanted_size += 1;
    }
    let rate = |line| {
        trigrams(line).fold((0, 0), |(shared, size), trigram| {
            (shared + usize::from(table[trigram]), size + 1)
        })
    };

    let height = lines(wanted).count();
    let mut leaving = lines(text).map(rate);
    let (mut shared, mut size) = (0, 0);
    let mut best = None;
    for (index, entering) in lines(text).map(rate).enumerate() {
        let left = if index >= height { leaving.next().unwrap_or_default() } else { (0, 0) };
        (shared, size) = (shared + entering.0 - left.0, size + entering.1 - left.1);
        let likeness = 20_000 * shared.min(wanted_size) as u64 / (size + wanted_size).max(1) as u64;
        if likeness > best.map_or(100 * MIN_LIKENESS_PERCENT, |(best, _)| best) {
            best = Some((likeness, (index + 1).saturating_sub(height)));
        }
    }
    best.map(|(_, start)| start)
}

/// One table index for each byte of the trimmed line, made from it and the two before it.
fn trigrams(line: &[u8]) -> impl Iterator<Item = usize> {
    line.trim_ascii().iter().scan(0_u32, |last, byte| {
        *last = ((*last << 8) | u32::from(byte.to_ascii_lowercase())) & 0xFF_FFFF;
        Some((last.wrapping_mul(0x9E37_79B1) >> (32 - TABLE_BITS)) as usize)
    })
}
