//! From a model's JSON to a tool's typed input: parse, repair, check, decode.

mod ask;
mod audit;
mod check;
mod coerce;
mod compile;
mod decoder;
mod deserialize;
mod explain;
mod flattened;
mod form;
mod json;
mod number;
mod paging;
mod parse;
mod path;
mod record;
mod repair;
mod rule;
mod secrets;
mod settings;
mod type_error;
mod untagged;
mod unwrap;
#[cfg(feature = "contract")]
pub(crate) mod validator;
mod walk;

#[cfg(feature = "mcp-stdio")]
pub(crate) use ask::Restart;
pub(crate) use decoder::{Decoded, Decoder};
pub(crate) use deserialize::{Key, REPEATED, parse_checked};
pub(crate) use json::Json;
pub(crate) use paging::Position;
pub use paging::{Page, Paging};
pub(crate) use parse::{from_value, parse_trusted};
pub(crate) use record::note_default;
pub(crate) use secrets::REDACTED;
pub use secrets::Secrets;
pub(crate) use settings::{DEEPEST, Settings};
pub(crate) use type_error::TypeError;
