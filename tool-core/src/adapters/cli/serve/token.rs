//! The bearer token that guards `serve --http`.

use std::env;

use http::HeaderMap;
use http::header::AUTHORIZATION;
use sha2::{Digest, Sha256};

use crate::adapters::cli::output::wrong_usage;

pub(super) struct Token {
    /// The variable that holds it.
    pub variable: String,
    /// The time that it takes to compare hashes says nothing about the token.
    hash: [u8; 32],
}

impl Token {
    /// Reads `MY_TOOLS_TOKEN` for the program `my-tools`.
    pub fn from_environment(program: &str) -> anyhow::Result<Self> {
        let name = program.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let variable = format!("{}_TOKEN", name.to_uppercase());
        let token = env::var_os(&variable).unwrap_or_default();
        let token = token.as_encoded_bytes().trim_ascii();
        let fault = if token.is_empty() {
            "is not set"
        } else if !token.iter().all(u8::is_ascii_graphic) {
            "holds a space or a character that a header cannot carry"
        } else {
            return Ok(Self { variable, hash: Sha256::digest(token).into() });
        };
        Err(wrong_usage(format!(
            "--http needs a bearer token, and {variable} {fault}. Set it to a long random secret, such as what `openssl rand -hex 32` prints"
        )))
    }

    pub fn is_in(&self, headers: &HeaderMap) -> bool {
        bearer(headers).is_some_and(|given| Sha256::digest(given)[..] == self.hash)
    }
}

fn bearer(headers: &HeaderMap) -> Option<&str> {
    let (scheme, token) = headers.get(AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}
