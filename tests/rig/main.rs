//! A real Rig agent, on a scripted model, with a registry's tools.

use std::fs;

use rig_agent::AgentBuilder;
use rig_agent::core::completion::CompletionRequest;
use rig_agent::core::message::{
    AssistantContent, ImageMediaType, Message, ToolName, ToolResult, ToolResultContent, UserContent,
};
use rig_agent::core::test_utils::{MockCompletionModel, MockTurn};
use rig_agent::core::tool::{ContextValue, DynamicTool, ToolContext, ToolErrorKind};
use serde_json::{Value, json};
use tool_core::{
    Approval, Context, Image, Registry, ToolCall, ToolError, ToolOutput, rig_0_44, toolset,
};
use tool_std::Toolbox;

#[derive(serde::Serialize, serde::Deserialize)]
struct Guest(String);

impl ContextValue for Guest {
    const KEY: &'static str = "guest";
}

struct Desk(u8);

struct Hotel;

#[toolset]
impl Hotel {
    /// Books rooms.
    #[tool]
    async fn book(&self, #[arg(range(max = 9))] rooms: u8) -> Result<u8, ToolError> {
        match rooms {
            0 => panic!("no rooms"),
            1..=3 => Ok(rooms),
            _ => Err(ToolError::new("sold_out", "three rooms are left")),
        }
    }

    /// Shows a room.
    #[tool(read_only)]
    async fn photograph(&self) -> ToolOutput {
        ToolOutput::new("Room 4")
            .with_image(Image::new("image/png", *b"png"))
            .with_image(Image::new("image/tiff", *b"tiff"))
    }

    /// Greets the guest.
    #[tool(read_only)]
    async fn greet(&self, #[context] cx: &Context) -> Option<String> {
        let Guest(name) = cx.value::<ToolContext>()?.get().ok()??;
        Some(format!("{name} at desk {}", cx.value::<Desk>()?.0))
    }
}

fn hotel() -> Registry {
    let mut tools = Registry::new();
    tools.register_all(Hotel.into_tools()).unwrap();
    tools
}

/// Has the model make the calls, one a turn, and returns the last request that it got.
async fn run(tools: Vec<DynamicTool>, calls: &[(&str, Value)]) -> CompletionRequest {
    let turns = calls.iter().enumerate().map(|(index, (name, arguments))| {
        MockTurn::tool_call(format!("call_{index}"), *name, arguments.clone())
    });
    let model = MockCompletionModel::from_turns(turns.chain([MockTurn::text("Done.")]));
    let agent = AgentBuilder::new(model.clone()).dynamic_tools(tools).build();
    let mut context = ToolContext::new();
    context.insert(Guest("Ada".into())).unwrap();
    let answer = agent.prompt("Go.").tool_context(context).max_turns(10).await.unwrap();
    assert_eq!(answer.output(), "Done.");
    model.requests().pop().unwrap()
}

fn results(request: &CompletionRequest) -> Vec<&ToolResult> {
    let parts = request.chat_history.iter().flat_map(|message| match message {
        Message::User { content } => content.as_slice(),
        _ => &[],
    });
    parts
        .filter_map(|it| if let UserContent::ToolResult(it) = it { Some(it) } else { None })
        .collect()
}

#[tokio::test]
async fn an_agent_edits_a_file() {
    let root = tempfile::tempdir().unwrap();
    let file = root.path().join("notes.txt");
    fs::write(&file, "tea\r\nmilk\r\n").unwrap();
    let mut tools = Registry::new();
    tools.register_all(Toolbox::builder(root.path()).build().unwrap().all_tools()).unwrap();

    let edit =
        ("edit_file", json!({"path": "notes.txt", "old_string": "tea", "new_string": "coffee"}));
    let calls = [edit.clone(), ("read_file", json!({"path": "notes.txt"})), edit];
    let request = run(rig_0_44::tools(&tools), &calls).await;

    let failed: Vec<_> = results(&request).iter().map(|result| result.is_error).collect();
    assert_eq!(failed, [true, false, false], "only the edit before the read fails");
    assert_eq!(fs::read_to_string(file).unwrap(), "coffee\r\nmilk\r\n");
}

#[tokio::test]
async fn the_model_is_offered_the_definitions_in_order() {
    let tools = hotel();
    let request = run(rig_0_44::tools(&tools), &[]).await;
    assert_eq!(request.tools.len(), 3);
    for (offered, tool) in request.tools.iter().zip(tools.tools()) {
        assert_eq!(offered.name, tool.name());
        assert_eq!(offered.description, tool.description());
        assert_eq!(offered.parameters, *tool.schema().as_value());
    }
}

#[tokio::test]
async fn the_model_reads_the_registrys_text_of_each_outcome() {
    let tools = hotel();
    let calls =
        [json!("2"), json!(5), json!(10), json!(0)].map(|it| ("book", json!({"rooms": it})));
    let request = run(rig_0_44::tools(&tools), &calls).await;
    let results = results(&request);
    for (index, start) in ["2", "sold_out: ", "invalid_input: ", "panic: "].iter().enumerate() {
        let direct = tools.execute(&ToolCall::from_value("book", &calls[index].1)).await;
        assert!(direct.text().starts_with(start));
        assert_eq!(results[index].content, [ToolResultContent::text(direct.text())]);
        assert_eq!(results[index].is_error, direct.is_error());
    }
}

#[tokio::test]
async fn an_image_is_passed_on_or_named_as_left_out() {
    let output = rig_0_44::tools(&hotel())[1].execute(json!({})).await.unwrap();
    let expected = [
        ToolResultContent::text("Room 4"),
        ToolResultContent::image_base64("cG5n", Some(ImageMediaType::PNG), None),
        ToolResultContent::text("[an image is left out: Rig cannot carry image/tiff]"),
    ];
    assert_eq!(output.as_content(), expected);
}

#[tokio::test]
async fn a_tool_sees_the_values_of_the_host_and_of_the_run() {
    let tools = rig_0_44::tools_with(&hotel(), &Context::new().with_value(Desk(2)));
    let request = run(tools, &[("greet", json!({}))]).await;
    assert_eq!(results(&request)[0].content, [ToolResultContent::text("Ada at desk 2")]);
}

#[tokio::test]
async fn rigs_hooks_can_tell_a_denial_and_a_cancellation() {
    let (mut tools, cx) = (hotel(), Context::new());
    tools.add_approval_hook(|_| async { Approval::Deny("ask first".into()) });
    let book = rig_0_44::tools_with(&tools, &cx).remove(0);

    let denial = book.execute(json!({"rooms": 1})).await.unwrap_err();
    assert!(denial.is_refusal());
    assert_eq!(
        (denial.code(), denial.model_feedback()),
        (Some("denied"), Some("denied: ask first"))
    );

    cx.cancel();
    let cancellation = book.execute(json!({"rooms": 1})).await.unwrap_err();
    assert_eq!(cancellation.kind(), ToolErrorKind::Cancelled);
}

#[tokio::test]
async fn a_failed_change_skips_the_later_changes_of_its_turn_alone() {
    let call = |id: &str, name, arguments| {
        AssistantContent::tool_call(id, ToolName::new(name).unwrap(), arguments)
    };
    let book = |id, rooms: u8| call(id, "book", json!({"rooms": rooms}));
    let first = [book("a", 5), call("b", "greet", json!({})), book("c", 1), book("d", 1)];
    let turns = [
        MockTurn::from_contents(first),
        MockTurn::from_content(book("e", 2)),
        MockTurn::text("Done."),
    ];
    let model = MockCompletionModel::from_turns(turns);
    let agent =
        rig_0_44::add_tools(AgentBuilder::new(model.clone()), &hotel(), &Context::new()).build();
    agent.prompt("Go.").max_turns(5).await.unwrap();

    let request = model.requests().pop().unwrap();
    let skipped = "skipped: the call did not run, because the earlier call of `book` did not succeed (sold_out)";
    let expected = ["sold_out", "null", skipped, skipped, "2"];
    assert_eq!(results(&request).len(), expected.len());
    for (result, start) in results(&request).iter().zip(expected) {
        assert!(result.content[0].as_text().unwrap().starts_with(start), "{result:?}");
    }
}

#[tokio::test]
async fn a_tool_can_return_the_output_type_of_rig() {
    use rig_agent::core::tool::ToolOutput as RigOutput;

    /// Describes a room.
    #[tool_core::tool]
    async fn describe(in_full: bool) -> RigOutput {
        let beds = ToolResultContent::json(json!({"beds": 2}));
        let picture = ToolResultContent::image_base64("cG5n", Some(ImageMediaType::PNG), None);
        let all = vec![ToolResultContent::text("Room 4"), beds.clone(), picture];
        RigOutput::content(if in_full { all } else { vec![beds] }).unwrap()
    }

    let mut tools = Registry::new();
    tools.register_tool(Describe).unwrap();
    let short = tools.execute(&ToolCall::new("describe", r#"{"in_full": false}"#)).await;
    assert_eq!(short.data(), Some(json!({"beds": 2})));
    let full = tools.execute(&ToolCall::new("describe", r#"{"in_full": true}"#)).await;
    assert_eq!(full.text(), "Room 4\n{\"beds\":2}");
    assert_eq!(full.outcome().unwrap().images(), [Image::new("image/png", *b"png")]);
}
