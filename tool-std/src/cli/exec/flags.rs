//! The flags of `exec`.

use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::Args;
use tool_core::Format;

#[derive(Args)]
#[expect(clippy::struct_excessive_bools, reason = "they are flags")]
pub struct Exec {
    /// What the model is to do
    #[arg(short, long, allow_hyphen_values = true, required_unless_present = "conversation")]
    pub(super) prompt: Option<String>,

    /// The model, as its provider names it
    #[arg(long, required_unless_present = "conversation")]
    pub(super) model: Option<String>,

    /// The API: anthropic, openai-chat or openai-responses, each also with -strict, or gemini [default: anthropic]
    #[arg(long)]
    pub(super) format: Option<Format>,

    /// Where the API is, as the provider's SDK would take it [default: the SDK's variable, else the provider's own]
    #[arg(long, value_name = "URL")]
    pub(super) base_url: Option<String>,

    /// The system prompt
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(super) system: Option<String>,

    /// Save the conversation in this file after each step, and go on with the one that it holds
    #[arg(long, value_name = "FILE")]
    pub(super) conversation: Option<PathBuf>,

    /// Give up after this many replies [default: 30]
    #[arg(long, value_name = "N")]
    pub(super) max_turns: Option<NonZeroU32>,

    /// The most tokens of one reply [default: 16384 for Anthropic, else the provider's]
    #[arg(long, value_name = "N")]
    pub(super) max_tokens: Option<NonZeroU32>,

    /// Send the model each result's JSON envelope instead of its text
    #[arg(long)]
    pub envelope: bool,

    /// Send a note in the place of each image, for a model that takes none
    #[arg(long)]
    pub(super) no_images: bool,

    /// Send images again, in a conversation that had --no-images
    #[arg(long, overrides_with = "no_images")]
    pub(super) images: bool,

    /// Ask for each reply whole
    #[arg(long)]
    pub(super) no_stream: bool,

    /// With --search-tools, do without the search mechanisms of Anthropic and OpenAI Responses, for a
    /// model or a server that lacks them
    #[arg(long)]
    pub(super) no_native_search: bool,

    /// Run every call, and fetch from any host, without asking
    #[arg(short, long)]
    pub(super) yes: bool,
}
