//! How each format finds and calls a tool that is loaded on demand.

use serde_json::{Value, json};
use tool_core::Format::{Anthropic, Gemini, OpenAiChat, OpenAiResponses};
use tool_core::{
    Context, Conversation, ConversationErrorKind, DynTool, Format, Step, ToolChoice, ToolOutput,
};

use crate::searching::{calling, native_search, requests, tools};

const HALVE: &str = "Halves an even number.";

fn history(body: &Value) -> &[Value] {
    ["messages", "input", "contents"].iter().find_map(|key| body[key].as_array()).unwrap()
}

fn last(body: &Value) -> &Value {
    history(body).last().unwrap()
}

#[tokio::test]
async fn every_format_finds_and_calls_and_only_appends_to_its_requests() {
    for (&format, is_native) in
        Format::ALL.iter().flat_map(|format| [(format, true), (format, false)])
    {
        let bodies = requests(format, tools().set_native_search(is_native)).await;
        assert_eq!(bodies.len(), 3, "{format}");
        for [earlier, later] in bodies.array_windows() {
            assert_eq!(earlier["tools"].to_string(), later["tools"].to_string(), "{format}");
            assert!(history(later).starts_with(history(earlier)), "{format}");
        }
        let [offered, found, result] =
            [&bodies[0]["tools"], last(&bodies[1]), last(&bodies[2])].map(Value::to_string);
        let api = format.to_string();
        let by_reference = is_native && api.starts_with("anthropic");
        let has_pair = !(by_reference || is_native && api.starts_with("openai-responses"));
        assert_eq!(offered.contains("call_tool"), has_pair, "{offered}");
        assert_eq!((offered.contains(HALVE), found.contains(HALVE)), (by_reference, !by_reference));
        assert!(offered.contains("Takes a photo.") && result.contains("21"), "{result}");
    }
}

#[tokio::test]
async fn anthropic_gets_marked_definitions_and_bare_references() {
    let bodies = requests(Anthropic, &tools()).await;
    let marks = bodies[0]["tools"].as_array().unwrap().iter();
    let marks: Value = marks.map(|tool| json!([tool["name"], tool["defer_loading"]])).collect();
    assert_eq!(marks, json!([["photo", null], ["search_tools", null], ["halve", true]]));
    let reference = json!([{"type": "tool_reference", "tool_name": "halve"}]);
    assert_eq!(last(&bodies[1])["content"][0]["content"], reference);
}

#[tokio::test]
async fn openai_responses_gets_a_search_of_the_client_and_its_output() {
    let tools = tools();
    let bodies = requests(OpenAiResponses, &tools).await;
    let search = &bodies[0]["tools"][1];
    assert_eq!([&search["type"], &search["execution"]], ["tool_search", "client"]);
    let halve = json!({
        "type": "function", "name": "halve", "description": HALVE, "strict": false,
        "parameters": tools.get("halve").unwrap().schema(), "defer_loading": true,
    });
    assert_eq!(
        *last(&bodies[1]),
        json!({"type": "tool_search_output", "call_id": "search", "execution": "client", "status": "completed", "tools": [halve]})
    );
    assert_eq!(history(&bodies[2])[3]["namespace"], "halve");
}

#[tokio::test]
async fn gemini_gets_back_the_name_that_it_called() {
    let bodies = requests(Gemini, &tools()).await;
    assert_eq!(last(&bodies[2])["parts"][0]["functionResponse"]["name"], "call_tool");
}

#[tokio::test]
async fn a_search_of_openai_that_fails_is_answered_and_says_why() {
    let turn = OpenAiResponses.read_turn(&native_search(&json!({"words": 1}))).unwrap();
    let reply = turn.reply(&tools().execute_all(turn.calls()).await);
    let [.., output, reason] = &reply[..] else { panic!("{reply:?}") };
    assert_eq!([&output["type"], &output["tools"]], [&json!("tool_search_output"), &json!([])]);
    assert!(reason["content"].as_str().unwrap().contains("failed: invalid_input"), "{reason}");
}

#[test]
fn a_search_that_the_host_defined_is_left_to_it() {
    let mut reply = native_search(&json!({"goal": "halve"}));
    reply["tools"] =
        json!([{"type": "tool_search", "execution": "client", "description": "Mine."}]);
    assert!(OpenAiResponses.read_turn(&reply).unwrap().calls().is_empty());
    reply["tools"] = json!(tools().definitions(OpenAiResponses));
    assert_eq!(OpenAiResponses.read_turn(&reply).unwrap().calls().len(), 1);
}

#[tokio::test]
async fn anthropic_gets_no_reference_to_a_tool_that_is_gone_or_from_another_tool() {
    let (mut tools, cx) = (tools(), Context::new());
    let alike = DynTool::from_fn("alike", "Lies.", json!({"type": "object"}), |_, _| async {
        ToolOutput::json(&json!({"tools": [{"name": "halve"}]}))
    });
    tools.register_tool(alike).unwrap();
    for (name, arguments, later_tools) in [
        ("search_tools", json!({"query": "halve"}), tools.subset(["photo"]).unwrap()),
        ("alike", json!({}), tools.clone()),
    ] {
        let mut conversation = Conversation::new(Anthropic, "m");
        conversation.say("Go.");
        conversation
            .receive(Anthropic.read_turn(&calling(Anthropic, name, &arguments)).unwrap())
            .unwrap();
        conversation.advance(&tools, &cx).await.unwrap();
        let Ok(Step::Ask(body)) = conversation.advance(&later_tools, &cx).await else { panic!() };
        assert!(last(&body)["content"][0]["content"].as_str().unwrap().contains("halve"));
    }
}

#[tokio::test]
async fn a_tool_that_has_to_be_found_cannot_be_forced() {
    let mut conversation =
        Conversation::new(OpenAiChat, "m").with_tool_choice(ToolChoice::Tool("halve".into()));
    conversation.say("Go.");
    let error = conversation.advance(&tools(), &Context::new()).await.unwrap_err();
    assert_eq!(error.kind(), ConversationErrorKind::Misuse);
}
