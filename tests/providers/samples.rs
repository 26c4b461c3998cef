//! Prints what each format sends, for `.ci/interop/providers.py` to check.

#[expect(dead_code, reason = "the tests use the rest")]
mod gallery;
mod replies;
mod searching;
mod streamed;

use serde_json::{Map, Value, json};
use tool_core::{
    Context, Conversation, DynTool, Format, Image, Step, ToolChoice, UserMessage, anyhow,
};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let (cases, mut samples) = (gallery::cases(), Map::new());
    for &format in Format::ALL {
        // A request for each case, so that no budget makes one non-strict.
        let tools: Vec<_> = cases.iter().map(|case| case.tools.definitions(format)).collect();
        let turn = format.read_turn(&replies::with_calls(format))?;
        let mut history = vec![format.user_message("Look, then halve 4 and 3.")];
        history.extend(turn.reply(&replies::tools().execute_all(turn.calls()).await));
        let searches = searching::requests(format, &searching::tools()).await;
        samples.insert(
            format.to_string(),
            json!({"tools": tools, "history": history, "requests": requests(format).await?, "searches": searches}),
        );
    }
    println!("{}", json!(samples));
    Ok(())
}

/// The bodies of conversations with each setting, before and after a streamed turn of calls.
async fn requests(format: Format) -> anyhow::Result<Vec<Value>> {
    let (mut tools, mut bodies) = (replies::tools(), Vec::new());
    let with_example: DynTool =
        tools.tools()[0].clone().with_name("halve_too").with_example(json!({"n": 2}));
    tools.register_tool(with_example)?;
    for choice in
        [ToolChoice::Auto, ToolChoice::None, ToolChoice::Any, ToolChoice::Tool("halve".into())]
    {
        let plain = choice == ToolChoice::Auto;
        let mut conversation = Conversation::new(format, "m")
            .with_system("Be brief.")
            .with_max_tokens(99)
            .with_streaming(plain)
            .with_images(plain)
            .with_tool_choice(choice);
        let image = Image::new("image/png", include_bytes!("../mcp/fixture/pixel.png"));
        conversation.say(UserMessage::new("Look, then halve 4 and 3.").with_image(image));
        for _ in 0..2 {
            if let Step::Ask(body) = conversation.advance(&tools, &Context::new()).await? {
                bodies.push(body);
            }
            let stream = streamed::sse(&streamed::events(format, &replies::with_calls(format), 3));
            conversation.receive(streamed::read(format, stream)?)?;
        }
    }
    Ok(bodies)
}
