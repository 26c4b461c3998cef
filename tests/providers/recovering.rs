//! Refusals that would otherwise come back for every later request.

use serde_json::{Value, json};
use tool_core::Format::{Gemini, OpenAiResponses};
use tool_core::{Context, Conversation, Format, Registry, Step};

use crate::replies::saying;

async fn request(conversation: &mut Conversation) -> Value {
    match conversation.advance(&Registry::new(), &Context::new()).await {
        Ok(Step::Ask(body)) => body,
        other => panic!("{other:?}"),
    }
}

async fn after(format: Format, reply: &Value) -> Conversation {
    let mut conversation = Conversation::new(format, "m");
    conversation.say("The task.");
    request(&mut conversation).await;
    conversation.receive(format.read_turn(reply).unwrap()).unwrap();
    conversation
}

#[tokio::test]
async fn an_earlier_message_that_is_too_long_gives_way_and_stays_stored() {
    for &format in Format::ALL {
        let mut conversation = after(format, &saying(format, "Yes.")).await;
        conversation.say("Long. ".repeat(1000));
        conversation.say("Short.");
        conversation.recover("Request too large for m on tokens per min (TPM)").unwrap();
        let stored = json!(conversation);
        let sent = request(&mut serde_json::from_value(stored.clone()).unwrap()).await.to_string();
        assert!(sent.contains(r"It began: The task.]\n\nShort.") && !sent.contains("Long."));
        assert_eq!(stored["history"].as_array().unwrap().len(), 4);
    }
}

#[tokio::test]
async fn reasoning_that_openai_cannot_read_is_left_out_but_a_new_system_prompt_keeps_it() {
    let reasoning = json!({"type": "reasoning", "id": "rs_1", "encrypted_content": "c2ln"});
    let message = json!({"type": "message", "id": "msg_1", "content": "Yes."});
    for refusal in ["invalid_encrypted_content: No.", "Item with id 'rs_1' not found."] {
        let reply = json!({"output": [reasoning, message]});
        let mut conversation = after(OpenAiResponses, &reply).await.with_system("New.");
        conversation.say("More.");
        assert_eq!(request(&mut conversation).await["input"][1], reasoning);
        conversation.recover(refusal).unwrap();
        let sent = request(&mut conversation).await;
        assert_eq!(sent["input"][1], json!({"type": "message", "content": "Yes."}));
        conversation.recover(refusal).unwrap_err();
    }
}

#[tokio::test]
async fn a_model_without_reasoning_is_not_asked_for_it() {
    for (model, is_asked) in [("gpt-4.1", false), ("gpt-5-chat-latest", false), ("gpt-5", true)] {
        let mut conversation = Conversation::new(OpenAiResponses, model);
        conversation.say("Go.");
        assert_eq!(request(&mut conversation).await.get("include").is_some(), is_asked);
    }
}

#[tokio::test]
async fn a_continuation_token_is_not_sent_again_after_an_error() {
    let candidate = json!({"finishReason": "CONTINUATION", "continuationToken": "t1"});
    let mut conversation = after(Gemini, &json!({"candidates": [candidate]})).await;
    assert_eq!(request(&mut conversation).await["continuationToken"], "t1");
    conversation.recover("INVALID_ARGUMENT: The token has expired.").unwrap_err();
    assert_eq!(request(&mut conversation).await.get("continuationToken"), None);
}
