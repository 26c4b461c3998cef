//! What is sent: definitions and results.

use serde_json::{Value, json};
use tool_core::{Format, Image, Registry, ToolCall, ToolOutput, ToolResult};

use crate::replies::{tools, with_calls};

const ODD: &str = "odd: give an even number";
const CAT: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";

async fn results(format: Format) -> Value {
    let turn = format.read_turn(&with_calls(format)).unwrap();
    format.results(&tools().execute_all(turn.calls()).await).into()
}

fn answer(format: Format, output: ToolOutput) -> Value {
    format.results(&[ToolResult::new(&ToolCall::new("look", "{}"), Ok(output))]).into()
}

#[test]
fn a_format_is_parsed_from_the_name_that_it_displays() {
    for format in Format::ALL {
        assert_eq!(format.to_string().parse(), Ok(*format));
    }
    assert_eq!(
        "openai".parse::<Format>().unwrap_err().to_string(),
        "there is no format `openai`; the formats are `anthropic`, `anthropic-strict`, `openai-chat`, \
         `openai-chat-strict`, `openai-responses`, `openai-responses-strict`, `gemini`"
    );
}

#[test]
fn definitions_have_each_apis_layout() {
    let (name, description) = ("halve", "Halves an even number.");
    let schema = json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"], "additionalProperties": false});
    let expected = json!({
        "anthropic": {"name": name, "description": description, "input_schema": schema},
        "anthropic-strict": {"name": name, "description": description, "input_schema": schema, "strict": true},
        "openai-chat": {"type": "function", "function": {"name": name, "description": description, "parameters": schema}},
        "openai-chat-strict": {"type": "function", "function": {"name": name, "description": description, "parameters": schema, "strict": true}},
        "openai-responses": {"type": "function", "name": name, "description": description, "parameters": schema, "strict": false},
        "openai-responses-strict": {"type": "function", "name": name, "description": description, "parameters": schema, "strict": true},
        "gemini": {"functionDeclarations": [{"name": name, "description": description, "parametersJsonSchema": schema}]},
    });
    for &format in Format::ALL {
        let definitions = tools().subset([name]).unwrap().definitions(format);
        assert_eq!(json!(definitions), json!([expected[format.to_string()]]));
        assert_eq!(json!(Registry::new().definitions(format)), json!([]));
        assert!(format.results(&[]).is_empty());
    }
}

#[tokio::test]
async fn anthropic_gets_all_results_in_one_user_message() {
    let expected = json!([{"role": "user", "content": [
        {"type": "tool_result", "tool_use_id": "a", "content": [
            {"type": "text", "text": "A cat."},
            {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": CAT}},
        ]},
        {"type": "tool_result", "tool_use_id": "b", "content": "2"},
        {"type": "tool_result", "tool_use_id": "c", "content": ODD, "is_error": true},
    ]}]);
    assert_eq!(results(Format::Anthropic).await, expected);
}

#[tokio::test]
async fn openai_chat_gets_images_after_the_last_tool_message() {
    let expected = json!([
        {"role": "tool", "tool_call_id": "a", "content": "A cat.\n[the images of this result follow in the next user message]"},
        {"role": "tool", "tool_call_id": "b", "content": "2"},
        {"role": "tool", "tool_call_id": "c", "content": ODD},
        {"role": "user", "content": [
            {"type": "text", "text": "Images from the call a to photo:"},
            {"type": "image_url", "image_url": {"url": format!("data:image/png;base64,{CAT}")}},
        ]},
    ]);
    assert_eq!(results(Format::OpenAiChat).await, expected);
}

#[tokio::test]
async fn openai_responses_gets_an_item_for_each_call_id() {
    let expected = json!([
        {"type": "function_call_output", "call_id": "a", "output": [
            {"type": "input_text", "text": "A cat."},
            {"type": "input_image", "image_url": format!("data:image/png;base64,{CAT}")},
        ]},
        {"type": "function_call_output", "call_id": "b", "output": "2"},
        {"type": "function_call_output", "call_id": "c", "output": ODD},
    ]);
    assert_eq!(results(Format::OpenAiResponses).await, expected);
}

#[tokio::test]
async fn gemini_gets_all_responses_in_one_turn() {
    let cat = json!({"inlineData": {"mimeType": "image/png", "data": CAT}});
    let expected = json!([{"role": "user", "parts": [
        {"functionResponse": {"id": "a", "name": "photo", "response": {"output": "A cat."}, "parts": [cat]}},
        {"functionResponse": {"id": "b", "name": "halve", "response": {"output": "2"}}},
        {"functionResponse": {"id": "c", "name": "halve", "response": {"error": ODD}}},
    ]}]);
    assert_eq!(results(Format::Gemini).await, expected);
}

#[test]
fn gemini_gets_no_id_that_it_did_not_give_and_no_ref_key() {
    let answer = answer(Format::Gemini, ToolOutput::json(&json!({"$ref": "#"})).unwrap());
    assert_eq!(
        answer[0]["parts"][0]["functionResponse"],
        json!({"name": "look", "response": {"output": r##"{"$ref":"#"}"##}})
    );
}

#[test]
fn anthropic_gets_no_blank_text_block() {
    let answer = answer(
        Format::Anthropic,
        ToolOutput::new(" ")
            .with_image(Image::new("image/png", include_bytes!("../mcp/fixture/pixel.png"))),
    );
    let blocks = answer[0]["content"][0]["content"].as_array().unwrap();
    assert_eq!(blocks.iter().map(|block| &block["type"]).collect::<Vec<_>>(), ["image"]);
}

#[test]
fn an_image_that_the_api_would_refuse_becomes_a_note() {
    for &format in Format::ALL {
        let sent = answer(format, Image::new("image/png", *b"cat").into()).to_string();
        assert!(
            sent.contains("(image/png, 3 bytes) was left out") && !sent.contains("Y2F0"),
            "{sent}"
        );
        assert!(answer(format, ToolOutput::new("\n")).to_string().contains("[no output]"));
    }
}
