//! Messages from a stream that has one on each line.
//!
//! rmcp's own reader passes over a line that it cannot parse, and over a long one whose id comes
//! last, and the client then waits for ever. This one answers both, under the request's id.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, JsonRpcMessage, JsonRpcRequest, RequestId,
    ServerJsonRpcMessage,
};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::raw_arguments::RawArguments;

/// How far an oversized line is searched for its id, as a multiple of the limit.
const SEARCH_FACTOR: u64 = 8;
const BOM: &[u8] = "\u{feff}".as_bytes();

pub(super) enum Line {
    /// A message, and how many bytes it had.
    Message(ClientJsonRpcMessage, usize),
    Refused(ServerJsonRpcMessage),
    Blank,
    End,
}

pub(super) fn read(input: &mut impl BufRead, limit: usize) -> io::Result<Line> {
    let refused = |error, id| Line::Refused(ServerJsonRpcMessage::error(error, id));
    let mut line = Vec::new();
    if input.take((limit as u64).saturating_add(1)).read_until(b'\n', &mut line)? == 0 {
        return Ok(Line::End);
    }
    let length = line.len();
    if line.starts_with(BOM) {
        line.drain(..BOM.len());
    }
    if length > limit && !line.ends_with(b"\n") {
        let rest = RestOfLine(&mut *input).take((limit as u64).saturating_mul(SEARCH_FACTOR));
        let id = find_id(line.chain(rest));
        input.skip_until(b'\n')?;
        return Ok(refused(oversized(limit), id));
    }
    if line.trim_ascii().is_empty() {
        return Ok(Line::Blank);
    }
    Ok(match parse(&mut line) {
        Ok(message) => Line::Message(message, length),
        Err(error) => refused(error, find_id(&*line)),
    })
}

pub(super) fn oversized(limit: usize) -> ErrorData {
    let cause = format!("the message is over the limit of {limit} bytes; send less in one call");
    ErrorData::invalid_request(cause, None)
}

fn parse(json: &mut Vec<u8>) -> Result<ClientJsonRpcMessage, ErrorData> {
    let raw_arguments = RawArguments::split_off(json)?;
    // Most messages are calls, and rmcp would try a dozen other kinds of request first.
    let mut message = match serde_json::from_slice::<JsonRpcRequest<CallToolRequest>>(json) {
        Ok(call) => JsonRpcMessage::request(call.request.into(), call.id),
        Err(_) => serde_json::from_slice(json).map_err(|error| unreadable(&error))?,
    };
    if let Some(arguments) = raw_arguments {
        message.insert_extension(arguments);
    }
    Ok(message)
}

fn unreadable(error: &serde_json::Error) -> ErrorData {
    if error.is_data() {
        let cause = "the message is not a request; send one JSON-RPC 2.0 object on each line";
        return ErrorData::invalid_request(cause, None);
    }
    ErrorData::parse_error(format!("the message cannot be read as JSON: {error}"), None)
}

/// Skips the other members without building them, so their size and depth do not matter.
pub(super) fn find_id(json: impl Read) -> Option<RequestId> {
    let mut id = None;
    let mut json = serde_json::Deserializer::from_reader(BufReader::new(json));
    let _rest_is_unread = json.deserialize_map(IdFinder(&mut id));
    id
}

struct IdFinder<'a>(&'a mut Option<RequestId>);

impl<'de> Visitor<'de> for IdFinder<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(key) = members.next_key::<String>()? {
            if key == "id" {
                *self.0 = members.next_value()?;
                break;
            }
            members.next_value::<IgnoredAny>()?;
        }
        Ok(())
    }
}

/// Reads up to the next line end, and leaves that unread.
struct RestOfLine<R>(R);

impl<R: BufRead> Read for RestOfLine<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let mut rest = self.0.fill_buf()?.split(|&byte| byte == b'\n').next().unwrap_or_default();
        let length = rest.read(into)?;
        self.0.consume(length);
        Ok(length)
    }
}
