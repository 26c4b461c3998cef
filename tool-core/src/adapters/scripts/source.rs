//! Repairs code that a model has wrapped in a Markdown fence or in a function of its own.
//!
//! As the body of a function, wrapped code would lose its value. The model would then run it again,
//! and repeat its changes. Each repair keeps the lines where they are.

use std::sync::LazyLock;

use regex_lite::Regex;

static FUNCTION: LazyLock<Regex> =
    LazyLock::new(|| regex(r"^\s*async\s*(\(\s*\)\s*=>|function\s*\w*\s*\(\s*\))"));
static CALLED_FUNCTION: LazyLock<Regex> = LazyLock::new(|| regex(r"^\s*(await\s*)?\(\s*async\b"));
/// A comment with a quote in it may be the end of a string.
static FINAL_CALL: LazyLock<Regex> = LazyLock::new(|| {
    regex(
        r#"[};](?:\s|//.*\n)*((?:await +)?\w+\(\))(?:\.catch\(console\.\w+\))?[; ]*(?://[^'"`\n]*)?$"#,
    )
});

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

pub(super) fn without_fence(code: &str) -> &str {
    let fenced = code.trim().strip_prefix("```").and_then(|rest| rest.strip_suffix("```"));
    fenced.and_then(|fenced| Some(&fenced[fenced.find('\n')?..])).unwrap_or(code)
}

/// A body that returns the value of the function that `code` seems to be wrapped in. The guess is
/// wrong if that body does not compile.
pub(super) fn returning_wrapped_value(code: &str) -> Option<String> {
    let code = code.trim_end().trim_end_matches(';');
    if code.ends_with('}') && FUNCTION.is_match(code) {
        // `async () => {..}`
        Some(format!("return ({code}\n)()"))
    } else if CALLED_FUNCTION.is_match(code) {
        // `(async () => {..})()`
        Some(format!("return ({code}\n)"))
    } else if code.lines().next_back()?.contains("()") {
        // `async function main() {..} main()`
        let (before, call) = code.split_at(FINAL_CALL.captures(code)?.get(1)?.start());
        Some(format!("{before}return {call}"))
    } else {
        None
    }
}
