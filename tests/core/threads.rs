//! Hosts move these types and futures between threads, so losing `Send` or `Sync` breaks them.

use std::fmt::Debug;
use std::future::ready;

use tool_core::{
    Answer, Batch, Context, Conversation, ConversationError, Format, Next, NotDeferred,
    PreparedCall, Question, Registry, Step, StreamEvent, StreamReader, ToolCall,
};

fn assert_shareable<T: Debug + Send + Sync>() {}

fn assert_send(_: impl Send) {}

#[test]
fn the_types_are_send_and_sync() {
    assert_shareable::<(Batch, Next, NotDeferred, PreparedCall<'_>)>();
    assert_shareable::<(Conversation, ConversationError, Step)>();
    assert_shareable::<(StreamReader, StreamEvent<'_>)>();
    assert_shareable::<(Question, Answer)>();
}

#[test]
fn the_futures_are_send() {
    let (tools, cx, call) = (Registry::new(), Context::new(), ToolCall::new("any", "{}"));
    let mut conversation = Conversation::new(Format::Anthropic, "any");
    assert_send(tools.prepare(&call, &cx).map(PreparedCall::run));
    assert_send(tools.run_batch(&mut Batch::new([]), &cx));
    assert_send(conversation.advance(&tools, &cx));
    assert_send(conversation.advance_saving(&tools, &cx, |_| ready(Ok(()))));
    assert_send(cx.ask::<String>("Which?"));
}
