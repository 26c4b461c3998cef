//! The value of a mounted tool's `writeOnly` property is not shown.

use serde_json::json;

use crate::provider::{Provider, answer};
use crate::run::Exec;
use crate::scripted_server::mounted_in;
use crate::terminal::Terminal;
use crate::wire::{calls, says, streamed, turn, write_hello};

const SECRET: &str = "hunter2";

#[test]
fn a_secret_is_in_no_line_about_a_call_a_result_or_a_providers_error() {
    let pin = json!({"pin": SECRET});
    let code = format!("return await tools.far__t1({pin})");
    for (flags, call, line) in [
        (&["-y"][..], ("c", "far__t1", pin.clone()), "< far__t1: Took [redacted]."),
        (
            &["-y", "--search-tools"],
            ("c", "call_tool", json!({"name": "far__t1", "arguments": pin})),
            "Took [redacted].",
        ),
        (
            &["-y", "--scripts"],
            ("c", "run_script", json!({"code": code})),
            "> run_script [redacted]",
        ),
    ] {
        let unknown = ("d", "down__login", pin.clone());
        let skipped = ("e", "far__t1", json!({"pim": SECRET}));
        let refusal = json!({"error": {"message": format!("Bad input: {pin}")}});
        let provider = Provider::new([
            calls("anthropic", &[call, unknown, skipped]),
            answer(400, "", &refusal.to_string()),
        ]);
        let outcome = mounted_in(Exec::new(&provider, "anthropic", flags), 1).run();
        outcome.assert(1, &[line, "> down__login", r#"Bad input: {"pin":"[redacted]"}"#]);
        assert!(!outcome.stderr.contains(SECRET), "{}", outcome.stderr);
        assert!(provider.requests()[1].body.to_string().contains("Took hunter2."));
    }
}

#[test]
fn a_secret_in_the_models_words_is_only_in_an_answer_that_a_program_gets() {
    let (words, login) = (format!("It is {SECRET}."), ("c", "far__t1", json!({"pin": SECRET})));
    let provider =
        Provider::new([turn("anthropic", &words, &[login], false), says("anthropic", &words)]);
    let outcome = mounted_in(Exec::new(&provider, "anthropic", &["-y"]), 1).run();
    outcome.assert(0, &["It is [redacted]."]);
    assert!(!outcome.stderr.contains(SECRET) && outcome.stdout.contains(SECRET));
}

#[test]
fn a_terminal_does_not_show_a_secret_that_arrives_in_pieces() {
    let login = [("c", "far__t1", json!({"pin": "open sesame"}))];
    let provider = Provider::new([
        streamed(&[], &login),
        streamed(&["It was open ", "sesame."], &[write_hello()]),
        streamed(&["Done."], &[]),
    ]);
    let mut exec = mounted_in(Exec::new(&provider, "openai-chat", &[]), 1);
    let mut terminal = Terminal::start(&mut exec, "");
    terminal.next_question().unwrap();
    terminal.press("y\n");
    let shown = terminal.next_question().unwrap();
    assert!(shown.contains("It was [redacted].") && !shown.contains("sesame"), "{shown}");
    terminal.finish_with("n\n");
}

#[test]
fn a_question_hides_a_secret_but_not_the_same_words_in_another_argument() {
    let write = ("d", "write_file", json!({"path": "a", "content": SECRET}));
    let turn = calls("anthropic", &[("c", "far__t1", json!({"pin": SECRET})), write]);
    let provider = Provider::new([turn, says("anthropic", "Done.")]);
    let mut exec = mounted_in(Exec::new(&provider, "anthropic", &[]), 1);
    let mut terminal = Terminal::start(&mut exec, "");
    let question = terminal.next_question().unwrap();
    assert!(question.contains(r#""pin": "[redacted]""#) && !question.contains(SECRET));
    terminal.press("y\n");
    assert!(terminal.next_question().unwrap().contains(r#""content": "hunter2""#));
    terminal.finish_with("n\n");
}
