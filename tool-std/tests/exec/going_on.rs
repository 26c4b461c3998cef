//! No reply, result or setting leaves a conversation stuck.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::provider::{Provider, answer};
use crate::run::Exec;
use crate::wire::{FORMATS, calls, says, thinks, turn, write_hello};

/// Runs of one conversation, in one root.
struct Chat {
    provider: Provider,
    format: &'static str,
    folder: TempDir,
}

impl Chat {
    fn new(provider: Provider, format: &'static str) -> Self {
        Self { provider, format, folder: TempDir::new().unwrap() }
    }

    fn exec(&self, prompt: &str, flags: &[&str]) -> Exec {
        let file = self.folder.path().join("chat.json");
        let ours = ["-y", "-p", prompt, "--model", "m", "--format", self.format];
        let flags = [&ours[..], &["--conversation", file.to_str().unwrap()], flags].concat();
        Exec::bare(&self.provider.url, &flags)
    }

    fn stored(&self) -> String {
        fs::read_to_string(self.folder.path().join("chat.json")).unwrap()
    }

    fn last_request(&self) -> String {
        self.provider.requests().last().unwrap().body.to_string()
    }
}

fn thinking_blocks(provider: &Provider) -> Vec<usize> {
    let count = |body: &Value| body.to_string().matches(r#""type":"thinking""#).count();
    provider.requests().iter().map(|request| count(&request.body)).collect()
}

#[test]
fn thinking_is_kept_until_what_it_is_bound_to_changes() {
    let look = ("c", "read_file", json!({"path": "a.png"}));
    let chat = Chat::new(Provider::new([thinks("", &[look]), thinks("Done.", &[])]), "anthropic");
    let mut first = chat.exec("Look.", &[]);
    image::RgbImage::new(1, 1).save(first.root.path().join("a.png")).unwrap();
    first.run().assert(0, &[]);
    for (prompt, flags, has_image) in [
        ("Same.", &[][..], true),
        ("Blind.", &["--no-images"], false),
        ("Still blind.", &[], false),
        ("Seeing.", &["--images"], true),
        ("Fewer tools.", &["--tools", "think"], true),
        ("All tools.", &[], true),
        ("New rules.", &["--system", "Be brief."], true),
        ("Same again.", &[], true),
    ] {
        chat.exec(prompt, flags).run().assert(0, &[]);
        assert_eq!(chat.last_request().contains("base64"), has_image, "{prompt}");
    }
    assert_eq!(thinking_blocks(&chat.provider), [0, 1, 2, 0, 1, 0, 0, 0, 0, 1]);
    assert_eq!(chat.stored().matches(r#""type":"thinking""#).count(), 10);
}

#[test]
fn a_file_that_does_not_say_what_its_thinking_is_bound_to_goes_on_after_the_refusal() {
    let chat = Chat::new(Provider::new([thinks("Done.", &[])]), "anthropic");
    chat.exec("One.", &[]).run().assert(0, &[]);
    let mut stored: Value = serde_json::from_str(&chat.stored()).unwrap();
    stored.as_object_mut().unwrap().remove("sending").unwrap();
    fs::write(chat.folder.path().join("chat.json"), stored.to_string()).unwrap();
    chat.exec("Two.", &["--tools", "think"])
        .run()
        .assert(0, &["different conversation.; asking again"]);
    chat.exec("Three.", &["--tools", "think"]).run().assert(0, &[]);
    assert_eq!(thinking_blocks(&chat.provider), [0, 1, 0, 1]);
}

#[test]
fn nothing_blank_is_sent_and_an_id_that_recurs_is_made_distinct() {
    for format in FORMATS {
        let list = [
            ("call_0", "list_directory", json!({})),
            ("call00002", "think", json!({"thought": ""})),
        ];
        let [empty, spaces] = ["", "\n\n"].map(|text| turn(format, text, &list, false));
        let chat =
            Chat::new(Provider::new([empty.clone(), spaces, empty, says(format, "Done.")]), format);
        chat.exec("Go.", &[]).run().assert(0, &[]);
        let sent = chat.last_request();
        assert_eq!(chat.provider.requests().len(), 4);
        assert_eq!(sent.matches(r#""call_0""#).count(), 2, "{sent}");
        assert!(!sent.contains(r#""text":"""#) && !sent.contains(r#":"\n\n""#), "{sent}");
        assert_eq!(chat.stored().matches(r#""call_0""#).count(), 6);
        assert!(chat.stored().contains(r#":"\n\n""#));
    }
}

#[test]
fn results_that_overfill_the_context_give_way_from_the_oldest_on() {
    let names = ["a", "b", "c", "d", "e", "f", "g", "h"];
    for format in FORMATS {
        let reads = names.map(|name| (name, "read_file", json!({"path": name})));
        let first = if format == "anthropic" { thinks("", &reads) } else { calls(format, &reads) };
        let chat = Chat::new(Provider::with_window([first, says(format, "Done.")], 70_000), format);
        let mut exec = chat.exec("Read.", &[]);
        for name in names {
            let text = format!("{}end of {name}\n", "A line of the usual length.\n".repeat(700));
            fs::write(exec.root.path().join(name), text).unwrap();
        }
        exec.run().assert(0, &["asking again without what was refused"]);
        chat.exec("More.", &[]).run().assert(0, &[]);

        let whole = |json: String| names.map(|name| json.contains(&format!("end of {name}")));
        assert_eq!(whole(chat.last_request()), names.map(|name| name >= "g"));
        assert_eq!(whole(chat.stored()), [true; 8]);
        assert_eq!(chat.last_request().matches("since the context is full").count(), 6);
        assert_eq!(chat.provider.requests().len(), 5);
    }
}

#[test]
fn the_models_own_turns_give_way_when_they_overfill_the_context() {
    for format in FORMATS {
        let thought = |number| format!("Thought {number}. {}", "Hm. ".repeat(2000));
        let turns = (0..8).map(|number| [("c", "think", json!({"thought": thought(number)}))]);
        let turns = turns
            .map(|it| if format == "anthropic" { thinks("", &it) } else { calls(format, &it) });
        let script: Vec<_> = turns.chain([says(format, "Done.")]).collect();
        let chat = Chat::new(Provider::with_window(script, 30_000), format);
        chat.exec("Ponder.", &[]).run().assert(0, &["asking again"]);
        let sent = chat.last_request();
        for (words, is_sent) in
            [("Ponder.", true), ("left out", true), ("Thought 0", false), ("Thought 7", true)]
        {
            assert_eq!(sent.contains(words), is_sent, "{format}: {words}");
        }
        assert_eq!(chat.stored().matches("Thought ").count(), 8);
    }
}

#[test]
fn a_latest_turn_that_overfills_the_context_gives_way_only_to_a_new_prompt() {
    let long = calls("gemini", &[("c", "think", json!({"thought": "Hm. ".repeat(2000)}))]);
    let chat = Chat::new(Provider::with_window([long, says("gemini", "Hi.")], 5000), "gemini");
    chat.exec("Ponder.", &[]).run().assert(1, &["context window is full"]);
    chat.exec("Go on.", &[]).run().assert(0, &[]);
}

#[test]
fn a_prompt_that_overfills_the_context_by_itself_can_be_replaced() {
    let chat = Chat::new(Provider::with_window([says("gemini", "Hi.")], 100), "gemini");
    chat.exec(&"Long. ".repeat(50), &[]).run().assert(1, &["context window is full"]);
    chat.exec("Short.", &[]).run().assert(0, &[]);
}

#[test]
fn an_empty_turn_is_asked_for_again_and_a_second_one_is_a_failure() {
    for format in FORMATS {
        let empty = if format == "anthropic" { thinks(" ", &[]) } else { says(format, " ") };
        let provider =
            Provider::new([calls(format, &[write_hello()]), empty.clone(), says(format, "Done.")]);
        assert_eq!(Exec::new(&provider, format, &["-y"]).run().stdout, "Done.\n");
        assert!(provider.requests()[2].body.to_string().contains("gave no answer"));

        let chat = Chat::new(Provider::new([empty.clone(), empty, says(format, "Done.")]), format);
        let outcome = chat.exec("Go.", &[]).run();
        outcome.assert(1, &["two turns without an answer"]);
        assert_eq!((outcome.stdout.as_str(), chat.provider.requests().len()), ("", 2));
        assert_eq!(chat.exec("Go.", &[]).run().stdout, "Done.\n");
    }
}

fn responses(items: &Value) -> String {
    answer(200, "", &json!({"status": "completed", "output": items}).to_string())
}

fn message(phase: &str, text: &str) -> Value {
    json!({"type": "message", "role": "assistant", "phase": phase, "content": [{"type": "output_text", "text": text}]})
}

#[test]
fn commentary_is_no_answer_and_no_part_of_one() {
    let provider = Provider::new([
        responses(&json!([message("commentary", "Looking.")])),
        responses(&json!([message("commentary", "Nearly."), message("final_answer", "42")])),
    ]);
    let outcome = Exec::new(&provider, "openai-responses", &[]).run();
    outcome.assert(0, &["Looking.\nNearly.\n"]);
    assert_eq!(outcome.stdout, "42\n");
    assert_eq!(provider.requests()[1].body["input"][1], message("commentary", "Looking."));
}

#[test]
fn responses_are_not_stored_and_their_reasoning_is_carried_over() {
    let call = |id| json!({"type": "function_call", "id": id, "call_id": id, "name": "list_directory", "arguments": "{}"});
    let sealed =
        json!({"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "c2ln"});
    let provider = Provider::new([
        responses(&json!([sealed, call("a")])),
        responses(&json!([{"type": "reasoning", "id": "rs_2", "summary": []}, call("b")])),
        says("openai-responses", "Done."),
    ]);
    Exec::new(&provider, "openai-responses", &[]).run().assert(0, &[]);
    let body = &provider.requests()[2].body;
    assert_eq!(
        (&body["store"], &body["include"]),
        (&json!(false), &json!(["reasoning.encrypted_content"]))
    );
    assert_eq!((&body["input"][1], &body["input"][2]), (&sealed, &call("a")));
    assert_eq!((&body["input"][4]["call_id"], body["input"][4].get("id")), (&json!("b"), None));
}

#[test]
fn a_gemini_stream_that_is_cut_goes_on_from_its_token() {
    let event = |text, token: Option<&str>| {
        let candidate = json!({"content": {"parts": [{"text": text}]}, "continuationToken": token});
        format!("data: {}\n\n", json!({"candidates": [candidate]}))
    };
    let start = event("One, ", Some("t1")) + &event("two", None);
    let whole = answer(200, "", &format!("{start}and more"));
    for cut in [
        answer(200, "", &start),
        answer(200, "", &format!("{start}data: {{\"cand")),
        answer(200, "", &format!("{start}{}", json!({"error": {"code": 503, "message": "Busy"}}))),
        whole.strip_suffix("and more").unwrap().into(),
    ] {
        let provider = Provider::new([cut, says("gemini", "two.")]);
        assert_eq!(Exec::new(&provider, "gemini", &[]).run().stdout, "One, two.\n");
        assert_eq!(provider.requests()[1].body["continuationToken"], "t1");
    }
}
