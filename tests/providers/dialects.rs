//! The gallery in each dialect: what is sent, and that the provider's rules allow it.

use std::fmt::Write;

use tool_core::Format;

use crate::gallery::{cases, sent};
use crate::rules::{Rules, violations};

/// Checks every case, and returns the text of the snapshot.
fn gallery(format: Format, rules: Rules) -> String {
    let mut snapshot = String::new();
    for case in cases() {
        let (schema, strict) = sent(&case.tools, format);
        let as_portable = schema == *case.tools.tools()[0].schema().as_value();
        let (rules, line) = match case.tools.definitions(format).non_strict().next() {
            Some((name, reason)) => {
                assert!(name == case.name && as_portable && !strict, "{}", case.name);
                (Rules::Portable, format!("not strict: {reason}"))
            }
            None if as_portable && rules != Rules::Portable => (rules, "the portable form".into()),
            None => (rules, schema.to_string()),
        };
        assert_eq!(strict, matches!(rules, Rules::AnthropicStrict | Rules::OpenAiStrict));
        assert_eq!(violations(rules, &schema), [""; 0], "{}: {schema}", case.name);
        writeln!(snapshot, "{}\n  {line}", case.name).unwrap();
    }
    snapshot
}

#[test]
fn portable() {
    let snapshot = gallery(Format::Anthropic, Rules::Portable);
    assert_eq!(snapshot, gallery(Format::OpenAiChat, Rules::Portable));
    assert_eq!(snapshot, gallery(Format::OpenAiResponses, Rules::Portable));
    insta::assert_snapshot!(snapshot);
}

#[test]
fn anthropic_strict() {
    insta::assert_snapshot!(gallery(Format::AnthropicStrict, Rules::AnthropicStrict));
}

#[test]
fn openai_strict() {
    let snapshot = gallery(Format::OpenAiChatStrict, Rules::OpenAiStrict);
    assert_eq!(snapshot, gallery(Format::OpenAiResponsesStrict, Rules::OpenAiStrict));
    insta::assert_snapshot!(snapshot);
}

#[test]
fn gemini() {
    insta::assert_snapshot!(gallery(Format::Gemini, Rules::Gemini));
}
