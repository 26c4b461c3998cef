//! The loop as a library.

use std::future::ready;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tool_core::ConversationErrorKind as Kind;
use tool_core::Format::{Anthropic, Gemini, OpenAiChat, OpenAiResponses};
use tool_core::{
    Approval, Context, Conversation, Format, Registry, Step, ToolChoice, anyhow, tool,
};

use crate::replies::{saying, tools, with_calls};

fn begun(format: Format) -> Conversation {
    let mut conversation = Conversation::new(format, "m");
    conversation.say("Go.");
    conversation
}

/// Gives the body of the next request, and has the conversation take `reply` to it.
async fn exchange<A>(conversation: &mut Conversation<A>, tools: &Registry, reply: &Value) -> Value
where
    A: DeserializeOwned + JsonSchema + Send + Sync + 'static,
{
    let Step::Ask(body) = conversation.advance(tools, &Context::new()).await.unwrap() else {
        panic!("no request")
    };
    conversation.receive(conversation.format().read_turn(reply).unwrap()).unwrap();
    body
}

fn calling(calls: &[(&str, Value)]) -> Value {
    let blocks = calls.iter().enumerate().map(|(index, (name, input))| json!({"type": "tool_use", "id": format!("c{index}"), "name": name, "input": input}));
    json!({"stop_reason": "tool_use", "content": blocks.collect::<Value>(), "usage": {"input_tokens": 10, "output_tokens": 2}})
}

fn history(body: &Value) -> &Vec<Value> {
    ["messages", "input", "contents"].iter().find_map(|key| body[key].as_array()).unwrap()
}

/// The texts of the results in the third message of a request to Anthropic.
fn results(body: &Value) -> Vec<&str> {
    let blocks = body["messages"][2]["content"].as_array().unwrap();
    blocks
        .iter()
        .map(|block| block["content"].as_str().unwrap().split(':').next().unwrap())
        .collect()
}

#[tokio::test]
async fn it_asks_runs_the_calls_and_answers_in_every_format() {
    for &format in Format::ALL {
        let (mut conversation, tools) =
            (begun(format).with_system("Be brief.").with_tool_choice(ToolChoice::Any), tools());
        let first = exchange(&mut conversation, &tools, &with_calls(format)).await;
        let second = exchange(&mut conversation, &tools, &saying(format, "Two.")).await;
        assert_eq!(
            conversation.advance(&tools, &Context::new()).await,
            Ok(Step::Answer("Two.".into()))
        );

        let turn = format.read_turn(&with_calls(format)).unwrap();
        assert_eq!(
            *history(&second),
            [history(&first).clone(), turn.reply(&tools.execute_all(turn.calls()).await)].concat()
        );
        assert_eq!(
            (&first["tools"], &second["tools"]),
            (&json!(tools.definitions(format)), &first["tools"])
        );
        assert!(first.to_string().contains("Be brief."));
        let forces = |body: &Value| body.get("tool_choice").or(body.get("toolConfig")).is_some();
        assert!(forces(&first) && !forces(&second));
    }
}

#[tokio::test]
async fn a_hosts_fields_join_ours_and_no_tools_are_no_field() {
    let mut conversation =
        begun(Gemini).with_max_tokens(9).with_field("generationConfig", json!({"seed": 1}));
    let body = exchange(&mut conversation, &Registry::new(), &saying(Gemini, "Hi.")).await;
    assert_eq!(
        body,
        json!({"generationConfig": {"maxOutputTokens": 9, "seed": 1}, "contents": [Gemini.user_message("Go.")]})
    );
}

/// Pays.
#[tool]
async fn pay(#[state] paid: &AtomicU32, cents: u32) {
    paid.fetch_add(cents, Ordering::Relaxed);
}

/// Defers a payment of 10 cents.
fn paying(paid: &Arc<AtomicU32>) -> Registry {
    let mut tools = Registry::new();
    tools.register_tool(Pay::new(Arc::clone(paid))).unwrap();
    tools.add_approval_hook(|call| {
        ready(if call.arguments()["cents"] == 10 { Approval::Defer } else { Approval::Allow })
    });
    tools
}

async fn with_three_payments(tools: &Registry) -> Conversation {
    let mut conversation = begun(Anthropic);
    exchange(
        &mut conversation,
        tools,
        &calling(&[1, 10, 100].map(|cents| ("pay", json!({"cents": cents})))),
    )
    .await;
    conversation
}

#[tokio::test]
async fn resumed_from_any_save_it_runs_no_call_twice() {
    let (paid, cx, mut saves) = (Arc::default(), Context::new(), Vec::new());
    let (tools, mut conversation) = (paying(&paid), with_three_payments(&paying(&paid)).await);
    for _ in 0..2 {
        let save = |saved: &Conversation| {
            saves.push((json!(saved), paid.load(Ordering::Relaxed)));
            ready(Ok(()))
        };
        if let Step::Decide(call) = conversation.advance_saving(&tools, &cx, save).await.unwrap() {
            conversation.decide(&call, Approval::Allow).unwrap();
        }
    }
    let mut unknown = 0;
    // A process that dies has done anything up to its next save.
    for pair in saves.windows(2) {
        let ((stored, _), (_, paid_at_death)) = (&pair[0], &pair[1]);
        paid.store(*paid_at_death, Ordering::Relaxed);
        let mut resumed: Conversation = serde_json::from_value(stored.clone()).unwrap();
        let body = loop {
            match resumed.advance(&tools, &cx).await.unwrap() {
                Step::Ask(body) => break body,
                Step::Decide(call) => resumed.decide(&call, Approval::Allow).unwrap(),
                Step::Answer(answer) => panic!("{answer}"),
            }
        };
        // After a change whose outcome is unknown, no other is made.
        let was_under_way = results(&body).contains(&"unknown_outcome");
        assert_eq!(paid.load(Ordering::Relaxed), if was_under_way { *paid_at_death } else { 111 });
        unknown += usize::from(was_under_way);
    }
    assert_eq!(unknown, 3);
}

#[tokio::test]
async fn no_call_starts_unless_it_was_saved_and_the_host_still_wants_it() {
    let (paid, cx) = (Arc::default(), Context::new());
    let (tools, mut conversation, mut saves) =
        (paying(&paid), with_three_payments(&paying(&paid)).await, 0);
    let failing_later = |_: &Conversation| {
        saves += 1;
        ready(if saves == 1 { Ok(()) } else { Err(anyhow::anyhow!("the disk is full")) })
    };
    assert_eq!(
        conversation.advance_saving(&tools, &cx, failing_later).await.unwrap_err().kind(),
        Kind::Save
    );
    cx.cancel();
    assert_eq!(conversation.advance(&tools, &cx).await.unwrap_err().kind(), Kind::Cancelled);
    assert_eq!((conversation.pending().len(), paid.load(Ordering::Relaxed)), (3, 0));
    // It can cross threads.
    let step = tokio::spawn(async move { conversation.advance(&tools, &Context::new()).await });
    assert!(matches!(step.await.unwrap(), Ok(Step::Decide(call)) if call.id() == "c1"));
    assert_eq!(paid.load(Ordering::Relaxed), 1);
}

#[tokio::test]
async fn a_denial_skips_later_changes_and_a_message_waits_for_the_results() {
    let paid = Arc::default();
    let (tools, mut conversation) = (paying(&paid), with_three_payments(&paying(&paid)).await);
    conversation.advance(&tools, &Context::new()).await.unwrap();
    conversation.say("Stop that.");
    conversation.decide(&conversation.pending()[0].clone(), Approval::Deny("no".into())).unwrap();
    let body = exchange(&mut conversation, &tools, &saying(Anthropic, "Stopped.")).await;
    assert_eq!(results(&body), ["ok", "denied", "skipped"]);
    assert_eq!(body["messages"][3], Anthropic.user_message("Stop that."));
}

#[tokio::test]
async fn the_turns_are_bounded_for_each_message() {
    let (mut conversation, tools) = (begun(Anthropic).with_max_turns(2), tools());
    for _ in 0..2 {
        for _ in 0..2 {
            exchange(&mut conversation, &tools, &calling(&[("halve", json!({"n": 2}))])).await;
        }
        assert_eq!(
            conversation.advance(&tools, &Context::new()).await.unwrap_err().kind(),
            Kind::TurnLimit
        );
        conversation.say("Go on.");
    }
    assert_eq!((conversation.usage().input_tokens, conversation.usage().output_tokens), (40, 8));
}

#[tokio::test]
async fn a_typed_answer_is_asked_for_repaired_and_checked() {
    #[derive(Debug, PartialEq, Deserialize, JsonSchema)]
    struct Grade {
        #[schemars(range(max = 10))]
        points: u8,
    }

    let (mut conversation, tools) = (begun(Anthropic).with_answer::<Vec<Grade>>(), tools());
    let answering = |points| calling(&[("final_answer", json!({"answer": [{"points": points}]}))]);
    exchange(&mut conversation, &tools, &answering("11")).await;
    assert_eq!(
        results(&exchange(&mut conversation, &tools, &saying(Anthropic, "Seven.")).await),
        ["invalid_input"]
    );
    let body = exchange(&mut conversation, &tools, &answering("7")).await;
    assert!(body["messages"][4]["content"].as_str().unwrap().contains("`final_answer`"));
    let mut stored: Conversation<Vec<Grade>> = serde_json::from_value(json!(conversation)).unwrap();
    assert_eq!(
        stored.advance(&tools, &Context::new()).await,
        Ok(Step::Answer(vec![Grade { points: 7 }]))
    );
}

#[tokio::test]
async fn a_typed_answer_does_not_count_when_it_is_missing_or_beside_a_failure() {
    let (mut conversation, tools) = (begun(Anthropic).with_answer::<Option<u8>>(), tools());
    let answer = ("final_answer", json!({"answer": 2}));
    for calls in [
        vec![("final_answer", json!({}))],
        vec![("halve", json!({"n": 3})), answer.clone()],
        vec![answer],
    ] {
        exchange(&mut conversation, &tools, &calling(&calls)).await;
    }
    assert_eq!(conversation.advance(&tools, &Context::new()).await, Ok(Step::Answer(Some(2))));
}

#[tokio::test]
async fn a_new_message_replaces_one_that_was_refused() {
    let mut conversation = begun(Anthropic);
    let refusal = Anthropic.read_turn(&json!({"stop_reason": "refusal", "content": []})).unwrap();
    conversation.receive(refusal).unwrap_err();
    conversation.say("Please.");
    let body = exchange(&mut conversation, &tools(), &saying(Anthropic, "Yes.")).await;
    assert_eq!(*history(&body), [Anthropic.user_message("Please.")]);
}

#[tokio::test]
async fn a_turn_that_ends_early_tells_why_and_leaves_the_history_alone() {
    let chat = |tokens| json!({"choices": [{"finish_reason": "length", "message": {"content": "A"}}], "usage": {"completion_tokens": tokens}});
    let mut unmarked = with_calls(OpenAiResponses);
    unmarked["usage"] = json!({"output_tokens": 50});
    for (format, reply, kind) in [
        (OpenAiChat, chat(50), Kind::TokenLimit),
        (OpenAiChat, chat(20), Kind::ContextFull),
        (
            OpenAiChat,
            json!({"choices": [{"finish_reason": "length", "message": {}}], "usage": {"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 60}}),
            Kind::TokenLimit,
        ),
        (
            OpenAiChat,
            json!({"choices": [{"finish_reason": "tool_calls", "message": {"content": "On it."}}]}),
            Kind::MalformedCall,
        ),
        (
            OpenAiChat,
            json!({"choices": [{"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL", "message": {}}]}),
            Kind::MalformedCall,
        ),
        (OpenAiResponses, unmarked, Kind::TokenLimit),
        (
            Anthropic,
            json!({"stop_reason": "model_context_window_exceeded", "content": []}),
            Kind::ContextFull,
        ),
        (Anthropic, json!({"stop_reason": "refusal", "content": []}), Kind::Refused),
        (
            Gemini,
            json!({"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}]}),
            Kind::MalformedCall,
        ),
        (Gemini, json!({"candidates": [{"finishReason": "OTHER"}]}), Kind::CutShort),
    ] {
        let mut conversation = begun(format).with_max_tokens(50);
        let before = conversation.advance(&tools(), &Context::new()).await;
        assert_eq!(
            conversation.receive(format.read_turn(&reply).unwrap()).unwrap_err().kind(),
            kind
        );
        assert_eq!(conversation.advance(&tools(), &Context::new()).await, before);
    }
}

#[tokio::test]
async fn gemini_is_asked_for_the_rest_of_an_unfinished_turn() {
    let (mut conversation, tools) = (begun(Gemini), tools());
    let call = json!({"functionCall": {"name": "halve", "args": {"n": 8}}});
    let start = json!({"candidates": [{"finishReason": "CONTINUATION", "continuationToken": "t1", "content": {"parts": [call, {"text": "Let me "}]}}]});
    let mut first = exchange(&mut conversation, &tools, &start).await;
    first["continuationToken"] = "t1".into();
    let stuck = conversation.clone().receive(Gemini.read_turn(&start).unwrap());
    assert_eq!(stuck.unwrap_err().kind(), Kind::CutShort);
    assert_eq!(exchange(&mut conversation, &tools, &saying(Gemini, "see.")).await, first);
    let third = exchange(&mut conversation, &tools, &saying(Gemini, "Four.")).await;
    assert_eq!(third["contents"][1]["parts"], json!([call, {"text": "Let me see."}]));
    assert_eq!(third["contents"][2]["parts"][0]["functionResponse"]["response"]["output"], "4");
    assert_eq!(third.get("continuationToken"), None);
}

#[tokio::test]
async fn images_can_become_notes_also_after_a_server_has_refused_them() {
    for &format in Format::ALL {
        let (mut conversation, tools) = (begun(format), tools());
        exchange(&mut conversation, &tools, &with_calls(format)).await;
        let Ok(Step::Ask(refused)) = conversation.advance(&tools, &Context::new()).await else {
            panic!("no request")
        };
        let taken =
            exchange(&mut conversation.with_images(false), &tools, &saying(format, "")).await;
        assert!(refused.to_string().contains("iVBOR") && !taken.to_string().contains("iVBOR"));
        assert!(
            taken.to_string().contains("A cat.\\n[an image (image/png, 69 bytes) was left out")
        );
    }
}

#[tokio::test]
async fn each_version_of_the_stored_conversation_resumes_and_a_newer_one_is_refused() {
    const CURRENT: &str = include_str!("conversation-v2.json");
    let open = |stored| serde_json::from_str::<Conversation>(stored).unwrap();
    for stored in [include_str!("conversation-v1.json"), CURRENT] {
        let (paid, mut conversation) = (Arc::default(), open(stored));
        assert_eq!(
            json!(conversation)["history"],
            serde_json::from_str::<Value>(stored).unwrap()["history"]
        );
        conversation.decide(&open(stored).pending()[0], Approval::Allow).unwrap();
        let step =
            conversation.advance(&paying(&paid), &Context::new().with_principal("ada")).await;
        let Ok(Step::Ask(body)) = step else { panic!("{step:?}") };
        assert_eq!(
            (results(&body), paid.load(Ordering::Relaxed), history(&body).len()),
            (vec!["ok"], 10, 5)
        );
        assert_eq!((&body["system"], &body["temperature"]), (&json!("Be brief."), &json!(0)));

        let step =
            conversation.advance(&paying(&paid), &Context::new().with_principal("bob")).await;
        assert_eq!(step.unwrap_err().kind(), Kind::WrongPrincipal);
    }
    assert_eq!(json!(open(CURRENT)), serde_json::from_str::<Value>(CURRENT).unwrap());
    let newer = serde_json::from_str::<Conversation>(&CURRENT.replacen(
        r#""version": 2"#,
        r#""version": 3"#,
        1,
    ));
    assert!(newer.unwrap_err().to_string().contains("version 3"));
}

#[tokio::test]
async fn a_stored_conversation_keeps_its_users_images_and_what_it_leaves_out() {
    const STORED: &str = include_str!("conversation-v2-trimmed.json");
    let mut conversation: Conversation = serde_json::from_str(STORED).unwrap();
    assert_eq!(json!(conversation), serde_json::from_str::<Value>(STORED).unwrap());
    let body = exchange(&mut conversation, &tools(), &saying(Anthropic, "A dot.")).await;
    assert_eq!(body["messages"][1]["content"], json!([{"type": "text", "text": "Red."}]));
    assert!(body["messages"][0]["content"].as_str().unwrap().contains("was left out"));
    assert_eq!(body["messages"][2]["content"][1]["type"], "image");
}

#[tokio::test]
async fn a_turn_that_fills_the_context_trims_until_nothing_is_left() {
    let (mut conversation, tools, cx) = (begun(Anthropic), tools(), Context::new());
    exchange(&mut conversation, &tools, &with_calls(Anthropic)).await;
    let full = json!({"stop_reason": "model_context_window_exceeded", "content": []});
    let whole = exchange(&mut conversation, &tools, &full).await;
    let Ok(Step::Ask(trimmed)) = conversation.advance(&tools, &cx).await else { panic!() };
    assert_eq!(results(&trimmed)[1..], ["2", "odd"]);
    assert!(results(&trimmed)[0].starts_with("A cat.\n[the rest of this result was left out"));

    assert_eq!(conversation.recover("prompt is too long").unwrap_err().kind(), Kind::ContextFull);
    let Ok(Step::Ask(again)) = conversation.advance(&tools, &cx).await else { panic!() };
    assert_eq!(again["messages"][2], whole["messages"][2]);
}

#[tokio::test]
async fn a_server_gets_thinking_back_or_is_asked_for_none_if_it_says_so() {
    let (mut conversation, tools) = (begun(Anthropic), tools());
    exchange(&mut conversation, &tools, &with_calls(Anthropic)).await;
    let thinks = async |conversation: &mut Conversation| {
        let step = conversation.advance(&Registry::new(), &Context::new()).await;
        matches!(step, Ok(Step::Ask(body)) if body.to_string().contains("thinking"))
    };
    assert!(!thinks(&mut conversation).await);
    conversation
        .recover("The thinking in the thinking mode must be passed back to the API.")
        .unwrap();
    assert!(thinks(&mut conversation).await);

    let mut conversation = begun(OpenAiResponses);
    conversation.recover("Encrypted content is not supported with this model.").unwrap();
    assert_eq!(conversation.recover("Bad key").unwrap_err().kind(), Kind::Provider);
    let body = exchange(&mut conversation, &tools, &saying(OpenAiResponses, "Hi.")).await;
    assert_eq!((body.get("include"), &body["store"]), (None, &json!(false)));
}

#[tokio::test]
async fn a_typed_conversation_searches_in_the_hosts_own_registry_and_so_shares_its_index() {
    let (mut tools, searched) = (crate::searching::tools(), Arc::new(AtomicUsize::new(0)));
    let place = Arc::clone(&searched);
    tools.add_scorer(move |_, tools| {
        place.store(std::ptr::from_ref(tools[0]).addr(), Ordering::Relaxed);
        vec![1.0]
    });
    let mut conversation = begun(Anthropic).with_answer::<u8>();
    exchange(&mut conversation, &tools, &calling(&[("search_tools", json!({"query": "halve"}))]))
        .await;
    exchange(&mut conversation, &tools, &calling(&[("final_answer", json!({"answer": 2}))])).await;
    assert_eq!(
        searched.load(Ordering::Relaxed),
        std::ptr::from_ref(tools.get("halve").unwrap()).addr()
    );
    assert_eq!(conversation.advance(&tools, &Context::new()).await, Ok(Step::Answer(2)));
}

#[tokio::test]
async fn a_huge_result_is_cut_in_the_request_and_in_what_is_stored() {
    /// Lists.
    #[tool]
    async fn list() -> Vec<u32> {
        (0..500_000).collect()
    }

    let mut tools = Registry::new();
    tools.register_tool(List).unwrap();
    let mut conversation = begun(Anthropic).with_envelopes(true);
    exchange(&mut conversation, &tools, &calling(&[("list", json!({}))])).await;
    let body = exchange(&mut conversation, &tools, &saying(Anthropic, "Many.")).await.to_string();
    assert!(body.len() < 110_000 && body.contains("of 500000 items"));
    assert!(json!(conversation).to_string().len() < 220_000);
}
