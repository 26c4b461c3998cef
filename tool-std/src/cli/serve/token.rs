//! The bearer token that guards `serve --http`.

use std::env;

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, CONNECTION, WWW_AUTHENTICATE};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use tool_core::anyhow;

use crate::output::wrong_usage;

const VARIABLE: &str = "TOOL_STD_TOKEN";

/// Held as a hash: those compare in constant time, and do not give away the token's length.
#[derive(Clone, Copy)]
pub struct Token(blake3::Hash);

impl Token {
    pub fn from_environment() -> anyhow::Result<Self> {
        let token = env::var_os(VARIABLE).unwrap_or_default();
        let token = token.as_encoded_bytes().trim_ascii();
        let fault = if token.is_empty() {
            "is not set"
        } else if !token.iter().all(u8::is_ascii_graphic) {
            "holds a space or a character that a header cannot carry"
        } else {
            return Ok(Self(blake3::hash(token)));
        };
        Err(wrong_usage(format!(
            "--http needs a bearer token, and {VARIABLE} {fault}. Set it to a long random secret, such as what `openssl rand -hex 32` prints"
        )))
    }

    pub async fn require(State(token): State<Self>, mut request: Request, next: Next) -> Response {
        if bearer(&request).is_some_and(|given| blake3::hash(given.as_bytes()) == token.0) {
            // All clients are one user, who would otherwise get only a share of the server's budget.
            request.headers_mut().remove(AUTHORIZATION);
            return next.run(request).await;
        }
        let advice = format!("Send `Authorization: Bearer TOKEN`, with the server's {VARIABLE}.\n");
        let headers = [(WWW_AUTHENTICATE, "Bearer"), (CONNECTION, "close")];
        (StatusCode::UNAUTHORIZED, headers, advice).into_response()
    }
}

fn bearer(request: &Request) -> Option<&str> {
    let (scheme, token) = request.headers().get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
