//! Outputs of several parts, errors with data, and results as JSON.

use serde_json::json;
use tool_core::{
    Attachment, Content, DynTool, Format, FormatErrorKind, Image, Registry, RegistryErrorKind,
    ResourceLink, ToolCall, ToolError, ToolOutput, ToolResult,
};

use crate::run_time_schemas::echo;
use crate::{call_in, registry_with};

const PIXEL: &[u8] = include_bytes!("../mcp/fixture/pixel.png");

fn comparison(secret: &str) -> ToolOutput {
    ToolOutput::new(format!("Before {secret}:"))
        .with_image(Image::new("image/png", PIXEL))
        .with_text("After")
        .with_text(format!("{secret}:\n"))
        .with_image(Image::new("image/png", [PIXEL, &[0]].concat()))
        .with_link(ResourceLink::new(format!("file:///{secret}"), "diff"))
        .with_meta("key", secret)
}

fn result_of(outcome: Result<ToolOutput, ToolError>) -> ToolResult {
    ToolResult::new(&ToolCall::new("compare", "{}").with_id("c1"), outcome)
}

#[test]
fn a_result_comes_back_from_json_as_it_was() {
    let image_first = ToolOutput::from(Image::new("image/png", [1])).with_text("\nlate");
    for outcome in [
        Ok(comparison("a").with_attachment(Attachment::new("a:b", "audio/wav", [0, 255]))),
        Ok(image_first),
        Ok(ToolOutput::default()),
        Ok(().into()),
        ToolOutput::json("text"),
        ToolOutput::json(&json!({"a": [1]})).map(|output| output.with_text("and more")),
        Err(ToolError::new("busy", "wait").with_data(json!(null))),
    ] {
        let result = result_of(outcome);
        let restored: ToolResult = serde_json::from_str(&json!(result).to_string()).unwrap();
        assert_eq!((restored.text(), &restored), (result.text(), &result));
    }
    let call = ToolCall::new("a", "{not json").with_id("c1");
    assert_eq!(serde_json::from_value::<ToolCall>(json!(call)).unwrap(), call);
}

#[test]
fn a_rewrite_reaches_every_part_and_keeps_their_order() {
    let failure =
        |secret: &str| Err(ToolError::new("busy", secret).with_data(json!({secret: [secret]})));
    for (before, after) in
        [(Ok(comparison("hunter2")), Ok(comparison("x"))), (failure("hunter2"), failure("x"))]
    {
        let mut result = result_of(before);
        result.rewrite(|text| text.replace("hunter2", "x"));
        assert_eq!(result, result_of(after));
    }
}

#[tokio::test]
async fn text_that_is_cut_comes_before_the_images() {
    let mut tools =
        registry_with(DynTool::from_fn("compare", "Compares.", json!({}), |_, _| async {
            Ok(comparison("a").with_text("é".repeat(500)))
        }));
    tools.limits_mut().max_result_bytes = 100;
    let output = call_in(&tools, "{}").await.into_outcome().unwrap();
    assert!(matches!(
        output.content()[..],
        [Content::Text(_), Content::Image(_), Content::Image(_), Content::Link(_)]
    ));
}

#[test]
fn each_format_shows_where_the_images_stand() {
    let results = [result_of(Ok(comparison("it")))];
    let types = |blocks: &serde_json::Value| {
        blocks
            .as_array()
            .unwrap()
            .iter()
            .map(|block| block["type"].as_str().unwrap())
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(
        types(&Format::Anthropic.results(&results)[0]["content"][0]["content"]),
        "text image text image text"
    );
    assert_eq!(
        types(&Format::OpenAiResponses.results(&results)[0]["output"]),
        "input_text input_image input_text input_image input_text"
    );
    let marked = "Before it:\n[image 1]\nAfter\nit:\n\n[image 2]\n[diff](file:///it)";
    assert_eq!(
        Format::Gemini.results(&results)[0]["parts"][0]["functionResponse"]["response"]["output"],
        marked
    );
    assert!(
        Format::OpenAiChat.results(&results)[0]["content"].as_str().unwrap().starts_with(marked)
    );
}

#[test]
fn an_error_keeps_its_data_through_anyhow_and_in_the_envelope() {
    let error = ToolError::new("busy", "wait").with_data(json!({"seconds": 5}));
    let result = result_of(Err(tool_core::anyhow::Error::from(error).context("booking").into()));
    let error = json!({"code": "busy", "message": "booking: wait", "data": {"seconds": 5}});
    assert_eq!((result.envelope(), result.data()), (json!({"ok": false, "error": error}), None));
}

#[test]
fn errors_tell_their_kind() {
    let mut tools = registry_with(echo(json!({})));
    for (tool, kind) in [
        (echo(json!({})), RegistryErrorKind::DuplicateName),
        (echo(json!({})).with_name("a b"), RegistryErrorKind::InvalidName),
        (echo(json!({"type": "string"})).with_name("a"), RegistryErrorKind::InvalidSchema),
    ] {
        assert_eq!(tools.register_tool(tool).unwrap_err().kind(), kind);
    }
    assert_eq!(Registry::new().subset(["a"]).unwrap_err().kind(), RegistryErrorKind::UnknownTool);
    for (body, kind) in [
        (json!({"error": {"message": "busy"}}), FormatErrorKind::Provider),
        (json!({"output": []}), FormatErrorKind::WrongFormat),
        (json!({"choices": []}), FormatErrorKind::Incomplete),
    ] {
        assert_eq!(Format::OpenAiChat.read_turn(&body).unwrap_err().kind(), kind);
    }
    assert_eq!("x".parse::<Format>().unwrap_err().kind(), FormatErrorKind::UnknownName);
}
