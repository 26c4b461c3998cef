//! The loop of asking a model and running its calls, without I/O.

mod advance;
mod answer;
mod error;
mod history;
mod recover;
mod request;
mod settings;
mod state;

pub use error::{ConversationError, ConversationErrorKind};
pub use history::UserMessage;
pub use state::{Conversation, Step};
