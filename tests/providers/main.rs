//! The wire formats, and the schemas that each provider gets.

mod compatible;
mod conversation;
mod dialects;
mod foreign;
mod formats;
mod gallery;
mod generate;
mod limits;
mod properties;
mod recovering;
mod replies;
mod rules;
mod rules_fail;
mod search;
mod searching;
mod secrets;
mod stream_quirks;
mod streamed;
mod streams;
mod turns;
