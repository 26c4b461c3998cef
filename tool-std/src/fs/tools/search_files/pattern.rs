//! The pattern of a search, as a matcher that stops when the call is cancelled.
//!
//! One call to a regex engine cannot be interrupted, and may take minutes on a line of megabytes.
//! So a long text is searched in pieces or, where a match may have any length, a byte at a time.

use std::cell::{Cell, OnceCell, RefCell};
use std::io;

use grep_matcher::{ByteSet, LineMatchKind, LineTerminator, Match, Matcher, NoCaptures};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::hybrid::regex::{self, Regex};
use regex_automata::util::{start, syntax};
use regex_automata::{Anchored, nfa::thompson};
use tool_core::Context;

use crate::fs::error::{Result, check_cancelled, error, refuse};
use crate::fs::text::{content, lines};

const MAX_PATTERN_BYTES: usize = 64 * 1024;
/// How much text is searched between two checks for cancellation.
const PIECE_BYTES: usize = 64 * 1024;

#[derive(Clone)]
pub(super) struct Pattern<'a> {
    text: &'a str,
    options: Options,
    regex: RegexMatcher,
}

#[derive(Clone, Copy)]
pub(super) struct Options {
    pub(super) literal: bool,
    pub(super) ignore_case: bool,
    pub(super) multiline: bool,
}

impl<'a> Pattern<'a> {
    pub(super) fn new(text: &'a str, options: Options) -> Result<Self> {
        if text.len() > MAX_PATTERN_BYTES {
            refuse!(
                INVALID_INPUT,
                "A pattern has at most {MAX_PATTERN_BYTES} bytes. Search for a part of it."
            );
        }
        let regex = RegexMatcherBuilder::new()
            .fixed_strings(options.literal)
            .case_insensitive(options.ignore_case)
            .multi_line(true)
            .crlf(true)
            .line_terminator((!options.multiline).then_some(b'\n'))
            .build(text)
            .map_err(|cause| {
                // The lines before the last repeat the pattern, which may be huge.
                let message = cause.to_string();
                let problem =
                    message.lines().next_back().unwrap_or_default().trim_start_matches("error: ");
                let advice = match cause.kind() {
                    grep_regex::ErrorKind::NotAllowed(_) => {
                        "A match lies within one line, unless you set `multiline`."
                    }
                    _ => "Escape special characters with `\\`, or set `literal`.",
                };
                error!(INVALID_INPUT, "The pattern is not usable: {problem}. {advice}")
            })?;
        Ok(Self { text, options, regex })
    }

    pub(super) fn is_multiline(&self) -> bool {
        self.options.multiline
    }

    /// Whether it spells out a CR, and so must see CRLF as it is.
    pub(super) fn names_cr(&self) -> bool {
        self.text.contains('\r') || (!self.options.literal && self.text.contains(r"\r"))
    }

    /// A matcher for one thread. Threads that share one contend for its scratch space.
    pub(super) fn matcher(&self, cx: &'a Context) -> StoppableMatcher<'a> {
        StoppableMatcher {
            pattern: self.clone(),
            automata: OnceCell::new(),
            may_have_missed: Cell::new(false),
            cx,
        }
    }

    /// `None` if the pattern has no repetition, so that its own size bounds a match.
    fn automata(&self) -> Option<Regex> {
        if self.options.literal || !self.text.contains(['*', '+', '{']) {
            return None;
        }
        let syntax = syntax::Config::new().multi_line(true).crlf(true).utf8(false);
        Regex::builder()
            .syntax(syntax.case_insensitive(self.options.ignore_case))
            .thompson(thompson::Config::new().utf8(false))
            .dfa(DFA::config().unicode_word_boundary(true).skip_cache_capacity_check(true))
            .build(self.text)
            .ok()
    }
}

pub(super) struct StoppableMatcher<'a> {
    pattern: Pattern<'a>,
    automata: OnceCell<Option<(Regex, RefCell<regex::Cache>)>>,
    /// Whether a pattern with repetition was searched in pieces, which a match may be too long for.
    pub(super) may_have_missed: Cell<bool>,
    cx: &'a Context,
}

/// An automaton cannot go on: the call was cancelled, or `\b` met a byte that is not ASCII.
struct Stopped;

impl StoppableMatcher<'_> {
    /// Neighbouring pieces overlap by more than any match of a pattern without repetition.
    fn find_in_pieces(&self, text: &[u8], at: usize) -> io::Result<Option<Match>> {
        let regex = &self.pattern.regex;
        let overlap = PIECE_BYTES.max(self.pattern.text.len() * char::MAX_LEN_UTF8);
        for start in (at..text.len()).step_by(PIECE_BYTES) {
            check_cancelled(self.cx).map_err(io::Error::other)?;
            let end = (start + PIECE_BYTES + overlap).min(text.len());
            match regex.find_at(&text[..end], start)? {
                found if end == text.len() => return Ok(found),
                // A match that reaches the end of the piece may continue, so search again in the
                // whole text.
                Some(found) if found.start() < start + PIECE_BYTES => {
                    let is_whole = found.end() + char::MAX_LEN_UTF8 <= end;
                    return Ok(if is_whole { Some(found) } else { regex.find_at(text, start)? });
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// Runs forward to the end of the first match, and from there back to its start.
    fn find_by_steps(&self, text: &[u8], at: usize) -> Result<Option<Match>, Stopped> {
        let automata = self.automata.get_or_init(|| {
            let regex = self.pattern.automata()?;
            let cache = RefCell::new(regex.create_cache());
            Some((regex, cache))
        });
        let (regex, cache) = automata.as_ref().ok_or(Stopped)?;
        let mut cache = cache.borrow_mut();
        let (forward, reverse) = cache.as_parts_mut();

        let from = start::Config::new().look_behind(text[..at].last().copied());
        let Some(length) = self.run(regex.forward(), forward, &from, text[at..].iter(), true)?
        else {
            return Ok(None);
        };
        let end = at + length;
        let from = start::Config::new().look_behind(text.get(end).copied()).anchored(Anchored::Yes);
        // One extra byte lets the automaton report a match that starts at `at`.
        let back = text[at.saturating_sub(1)..end].iter().rev();
        let length = self.run(regex.reverse(), reverse, &from, back, at == 0)?.ok_or(Stopped)?;
        Ok(Some(Match::new(end - length, end)))
    }

    /// How many of `bytes` lie before the end of the last match that `dfa` reports.
    fn run<'t>(
        &self,
        dfa: &DFA,
        cache: &mut Cache,
        from: &start::Config,
        bytes: impl Iterator<Item = &'t u8>,
        may_take_all: bool,
    ) -> Result<Option<usize>, Stopped> {
        let mut state = dfa.start_state(cache, from).map_err(|_| Stopped)?;
        let (mut taken, mut matched) = (0, None);
        for &byte in bytes {
            state = dfa.next_state(cache, state, byte).map_err(|_| Stopped)?;
            // The automaton reports a match one byte after its end.
            if state.is_match() {
                matched = Some(taken);
            } else if state.is_dead() {
                return Ok(matched);
            }
            taken += 1;
            if state.is_quit() || (taken % 4096 == 0 && self.cx.is_cancelled()) {
                return Err(Stopped);
            }
        }
        let state = dfa.next_eoi_state(cache, state).map_err(|_| Stopped)?;
        Ok(if may_take_all && state.is_match() { Some(taken) } else { matched })
    }
}

fn is_short(text: &[u8]) -> bool {
    text.len() <= 2 * PIECE_BYTES
}

impl Matcher for StoppableMatcher<'_> {
    type Captures = NoCaptures;
    type Error = io::Error;

    fn find_at(&self, text: &[u8], at: usize) -> io::Result<Option<Match>> {
        check_cancelled(self.cx).map_err(io::Error::other)?;
        if is_short(&text[at..]) {
            return Ok(self.pattern.regex.find_at(text, at)?);
        }
        self.find_by_steps(text, at).or_else(|Stopped| {
            self.may_have_missed.set(self.automata.get().is_some_and(Option::is_some));
            self.find_in_pieces(text, at)
        })
    }

    fn find_candidate_line(&self, text: &[u8]) -> io::Result<Option<LineMatchKind>> {
        if is_short(text) {
            return Ok(self.pattern.regex.find_candidate_line(text)?);
        }
        let mut start = 0;
        for line in lines(text) {
            if self.is_match(content(line))? {
                return Ok(Some(LineMatchKind::Confirmed(start)));
            }
            start += line.len();
        }
        Ok(None)
    }

    fn new_captures(&self) -> io::Result<NoCaptures> {
        Ok(NoCaptures::new())
    }

    fn non_matching_bytes(&self) -> Option<&ByteSet> {
        self.pattern.regex.non_matching_bytes()
    }

    fn line_terminator(&self) -> Option<LineTerminator> {
        self.pattern.regex.line_terminator()
    }
}
