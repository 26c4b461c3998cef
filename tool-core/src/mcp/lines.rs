//! Messages from a stream that has one on each line.
//!
//! rmcp's own reader passes over a line that it cannot parse, and over a long one whose id comes
//! last, and the client then waits for ever. This one answers both, under the request's id.

use std::fmt;
use std::io::{self, BufRead, BufReader, Read};

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, JsonRpcRequest,
    RequestId, ServerJsonRpcMessage,
};
use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};

use super::odd_arguments::OddArguments;

/// How far an oversized line is searched for its id, as a multiple of the limit.
const SEARCH_FACTOR: u64 = 8;

pub(super) enum Line {
    Message(ClientJsonRpcMessage),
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
    let json = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii_start();
    if line.len() > limit && !line.ends_with(b"\n") {
        let rest = RestOfLine(&mut *input).take((limit as u64).saturating_mul(SEARCH_FACTOR));
        let id = find_id(json.chain(rest));
        input.skip_until(b'\n')?;
        let cause =
            format!("the message is over the limit of {limit} bytes; send less in one call");
        return Ok(refused(ErrorData::invalid_request(cause, None), id));
    }
    Ok(match parse(json) {
        Ok(message) => Line::Message(message),
        Err(_) if json.is_empty() => Line::Blank,
        Err(error) if error.is_data() => {
            let cause = "the message is not a request; send one JSON-RPC 2.0 object on each line";
            refused(ErrorData::invalid_request(cause, None), find_id(json))
        }
        Err(error) => {
            let cause = format!("the message cannot be read as JSON: {error}");
            refused(ErrorData::parse_error(cause, None), find_id(json))
        }
    })
}

fn parse(json: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    // Most messages are calls, and rmcp would try a dozen other kinds of request first.
    if let Ok(call) = serde_json::from_slice::<JsonRpcRequest<CallToolRequest>>(json) {
        return Ok(JsonRpcMessage::request(call.request.into(), call.id));
    }
    let mut message: ClientJsonRpcMessage = serde_json::from_slice(json)?;
    // rmcp takes a call that it cannot read for a request of an unknown kind.
    if let JsonRpcMessage::Request(request) = &message
        && matches!(request.request, ClientRequest::CustomRequest(_))
        && let Some((arguments, rest)) = OddArguments::split_off(json)
    {
        message = serde_json::from_value(rest)?;
        message.insert_extension(arguments);
    }
    Ok(message)
}

/// Skips the other members without building them, so their size and depth do not matter.
fn find_id(json: impl Read) -> Option<RequestId> {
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
