//! Reads a streamed reply: puts together the body that the whole reply would have had.

mod anthropic;
mod arguments;
mod assembler;
mod gemini;
mod json;
mod live;
mod openai_chat;
mod openai_responses;
mod reader;
mod sse;

pub use live::StreamEvent;
pub use reader::StreamReader;
