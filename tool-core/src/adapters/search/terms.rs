//! Splits text in any language into the terms that a search matches.
//!
//! A word gives itself and its runs of four letters. Those match across inflections and compounds
//! without a stemmer, which would have to know the language. Scripts without spaces give each
//! character and each pair.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The hash of a term. A collision can only disturb a ranking.
pub(super) type Term = u64;

const GRAM_LENGTH: usize = 4;

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Separator,
    Spaced,
    Unspaced,
}

/// Gives `emit` each term of `text` with its weight. The grams of a word weigh as much as the word.
pub(super) fn terms(text: &str, emit: &mut impl FnMut(Term, f32)) {
    let characters: Vec<char> = if text.is_ascii() {
        text.chars().collect()
    } else {
        text.nfkd().filter(|&character| !is_accent(character)).nfc().collect()
    };
    let mut folded = Vec::new();
    for run in characters.chunk_by(|&a, &b| class(a) == class(b)) {
        match class(run[0]) {
            Class::Separator => {}
            Class::Unspaced => {
                run.windows(1).for_each(|single| emit(term(single), 0.5));
                run.windows(2).for_each(|pair| emit(term(pair), 1.0));
            }
            Class::Spaced => {
                let mut start = 0;
                for end in (1..run.len()).filter(|&at| starts_word(run, at)) {
                    word_terms(&run[start..end], &mut folded, emit);
                    start = end;
                }
                word_terms(&run[start..], &mut folded, emit);
                if start > 0 {
                    // `GitHub` is also written `github`.
                    word_terms(run, &mut folded, emit);
                }
            }
        }
    }
}

#[expect(clippy::cast_precision_loss, reason = "a weight need not be exact")]
fn word_terms(word: &[char], folded: &mut Vec<char>, emit: &mut impl FnMut(Term, f32)) {
    // The marks tell a word's start from its middle, and a whole word from a gram.
    folded.clear();
    folded.push('^');
    for character in word {
        if character.is_ascii() {
            folded.push(character.to_ascii_lowercase());
        } else {
            // By way of upper case, `ß` meets `ss` and `ς` meets `σ`.
            folded.extend(character.to_uppercase().flat_map(char::to_lowercase));
        }
    }
    let grams = folded.windows(GRAM_LENGTH.min(folded.len()));
    let weight = 1.0 / grams.len() as f32;
    grams.for_each(|gram| emit(term(gram), weight));
    folded.push('$');
    emit(term(folded), 1.0);
}

fn term(characters: &[char]) -> Term {
    FxBuildHasher.hash_one(characters)
}

/// Whether a word starts here, as in `readFile` and `HTMLPage`, but not in `URLs`.
fn starts_word(run: &[char], at: usize) -> bool {
    let is_lower = |at: usize| run.get(at).is_some_and(|character| character.is_lowercase());
    run[at].is_uppercase() && (is_lower(at - 1) || (is_lower(at + 1) && is_lower(at + 2)))
}

fn class(character: char) -> Class {
    match character {
        _ if !character.is_alphanumeric() && !is_combining_mark(character) => Class::Separator,
        // Thai, Lao and Tibetan; Burmese; Khmer; kana and Han; Hangul, whose words take particles.
        '\u{e00}'..='\u{109f}'
        | '\u{1780}'..='\u{17ff}'
        | '\u{3005}'..='\u{9fff}'
        | '\u{20000}'..='\u{3ffff}'
        | '\u{ac00}'..='\u{d7af}' => Class::Unspaced,
        _ => Class::Spaced,
    }
}

/// The marks that writers often leave out: the accents of Latin, Greek and Cyrillic, and the vowel
/// points of Hebrew and Arabic.
fn is_accent(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{6ff}') && is_combining_mark(character)
}
