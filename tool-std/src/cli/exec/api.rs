//! The address and headers of each provider's request.

use reqwest::header::{CONTENT_TYPE, HeaderMap, HeaderValue};
use tool_core::Format;
use tool_core::anyhow::{self, Context, bail};
use url::Url;

use super::flags::Exec;
use super::key::Key;

const ANTHROPIC_VERSION: &str = "2026-10-21";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Messages,
    Chat,
    Responses,
    Gemini,
}

pub struct Api {
    pub format: Format,
    pub url: Url,
    pub headers: HeaderMap,
    pub key: Key,
    /// The variable that the key came from, or that it should be put in.
    pub key_variable: &'static str,
}

impl Api {
    pub fn new(
        exec: &Exec,
        format: Format,
        model: &str,
        variable: impl Fn(&str) -> Option<String>,
    ) -> anyhow::Result<Self> {
        let kind = match format {
            Format::Anthropic | Format::AnthropicStrict => Kind::Messages,
            Format::OpenAiChat | Format::OpenAiChatStrict => Kind::Chat,
            Format::OpenAiResponses | Format::OpenAiResponsesStrict => Kind::Responses,
            Format::Gemini => Kind::Gemini,
            other => bail!("`exec` does not speak the format `{other}`"),
        };
        let (home, url_variable, names): (_, _, &[&str]) = match kind {
            Kind::Messages => (
                "https://api.anthropic.com",
                "ANTHROPIC_BASE_URL",
                &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
            ),
            Kind::Chat | Kind::Responses => {
                ("https://api.openai.com/v1", "OPENAI_BASE_URL", &["OPENAI_API_KEY"])
            }
            Kind::Gemini => (
                "https://generativelanguage.googleapis.com",
                "GOOGLE_GEMINI_BASE_URL",
                &["GOOGLE_API_KEY", "GEMINI_API_KEY"],
            ),
        };
        // Whoever set this for an SDK has a key for that server, which must not go elsewhere.
        let (source, base_url) = match &exec.base_url {
            Some(url) => ("--base-url", Some(url.clone())),
            None => (url_variable, variable(url_variable).filter(|url| !url.trim().is_empty())),
        };
        let mut keys = names.iter().filter_map(|name| Some((*name, Key::new(&variable(name)?))));
        let found = keys.find(|(_, key)| key.expose().is_some());
        if found.is_none() && base_url.is_none() {
            bail!(
                "set {} to your key, or give the --base-url of a local server",
                names.join(" or ")
            );
        }
        let (key_variable, key) = found.unwrap_or((names[0], Key::default()));
        Ok(Self {
            format,
            // The URL may hold a password, so it is not quoted.
            url: url(kind, base_url.as_deref().unwrap_or(home), model, !exec.no_stream)
                .with_context(|| {
                    format!("{source} is not an HTTP URL; write it as `http://localhost:8080/v1`")
                })?,
            headers: headers(kind, &key).with_context(|| {
                format!("{key_variable} holds a character that no key has; set it again")
            })?,
            key,
            key_variable,
        })
    }
}

/// OpenAI's base URLs include the version, and the others' may.
fn url(kind: Kind, base: &str, model: &str, streams: bool) -> Option<Url> {
    let mut url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let named = model
        .split_once('/')
        .filter(|(collection, _)| matches!(*collection, "models" | "tunedModels"));
    let (collection, model) = named.unwrap_or(("models", model));
    let action =
        format!("{model}:{}", if streams { "streamGenerateContent" } else { "generateContent" });
    let (version, steps) = match kind {
        Kind::Messages => (Some("v1"), vec!["messages"]),
        Kind::Chat => (None, vec!["chat", "completions"]),
        Kind::Responses => (None, vec!["responses"]),
        Kind::Gemini => (Some("v1beta"), vec![collection, &action]),
    };
    let last_step = url.path().trim_end_matches('/').rsplit('/').next();
    let version = version.filter(|_| !last_step.is_some_and(|step| step.starts_with("v1")));
    url.path_segments_mut().ok()?.pop_if_empty().extend(version).extend(steps);
    if kind == Kind::Gemini && streams {
        url.query_pairs_mut().append_pair("alt", "sse");
    }
    Some(url)
}

fn headers(kind: Kind, key: &Key) -> Option<HeaderMap> {
    let mut headers = HeaderMap::new();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    if kind == Kind::Messages {
        headers.insert("anthropic-version", HeaderValue::from_static(ANTHROPIC_VERSION));
    }
    if let Some(key) = key.expose() {
        let (name, value) = match kind {
            Kind::Gemini => ("x-goog-api-key", key.to_owned()),
            _ => ("authorization", format!("Bearer {key}")),
        };
        let mut value = HeaderValue::try_from(value).ok()?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Some(headers)
}

/// The providers' own addresses are tested here, where nothing can connect to them.
#[cfg(test)]
mod tests {
    use clap::Parser;

    use super::{Api, Exec};

    #[derive(Parser)]
    struct Line {
        #[command(flatten)]
        exec: Exec,
    }

    /// `variables` gives the value of those whose names end so.
    fn url(format: &str, flags: &[&str], variables: &[(&str, &str)]) -> Result<String, String> {
        let line = [&["exec", "-p", "hi", "--model", "m", "--format", format], flags].concat();
        let api = Api::new(&Line::parse_from(line).exec, format.parse().unwrap(), "m", |name| {
            variables.iter().find(|(end, _)| name.ends_with(end)).map(|(_, it)| (*it).into())
        });
        api.map(|api| api.url.into()).map_err(|error| error.to_string())
    }

    #[test]
    fn the_sdks_variable_gives_the_address_unless_the_flag_does() {
        for (format, variable) in [
            ("anthropic", "ANTHROPIC_BASE_URL"),
            ("openai-chat", "OPENAI_BASE_URL"),
            ("gemini", "GOOGLE_GEMINI_BASE_URL"),
        ] {
            let set = [(variable, "http://localhost:1")];
            assert!(url(format, &[], &set).unwrap().starts_with("http://localhost:1/"));
            let flag = ["--base-url", "http://localhost:2"];
            assert!(url(format, &flag, &set).unwrap().starts_with("http://localhost:2/"));
            assert!(url(format, &[], &[(variable, "?")]).unwrap_err().starts_with(variable));
        }
    }

    #[test]
    fn each_provider_has_its_address_and_needs_its_key() {
        let gemini = "https://generativelanguage.googleapis.com/v1beta/models/m:streamGenerateContent?alt=sse";
        for (format, address, variable) in [
            ("anthropic", "https://api.anthropic.com/v1/messages", "ANTHROPIC_API_KEY"),
            ("openai-chat", "https://api.openai.com/v1/chat/completions", "OPENAI_API_KEY"),
            ("openai-responses", "https://api.openai.com/v1/responses", "OPENAI_API_KEY"),
            ("gemini", gemini, "GEMINI_API_KEY"),
        ] {
            assert_eq!(url(format, &[], &[("KEY", "key"), ("URL", "")]).unwrap(), address);
            assert!(url(format, &[], &[("KEY", " ")]).unwrap_err().contains(variable));
        }
    }
}
