//! The hosts that `fetch_url` may contact without a question. A URL can carry data to its host.

use std::collections::BTreeMap;

use tool_core::Conversation;
use url::Url;

/// The key in a conversation's metadata.
const STORED: &str = "hosts";

#[derive(Default)]
pub struct Hosts {
    /// The hosts of flags, which are not stored. `*.NAME` stands for those below `NAME`.
    flags: Vec<String>,
    /// Whether the user has allowed or declined a host.
    verdicts: BTreeMap<String, bool>,
}

impl Hosts {
    /// The hosts that `flags` name, those of the URLs in `prompts`, and those that are stored.
    pub fn new<'a>(
        flags: &[String],
        prompts: impl Iterator<Item = &'a String>,
        conversation: &Conversation,
    ) -> Self {
        let of_flag =
            |flag| host_of(&format!("http://{flag}")).or(host_of(&format!("http://[{flag}]")));
        let stored = conversation.metadata().get(STORED).and_then(|hosts| hosts.as_array());
        let stored =
            stored.into_iter().flatten().filter_map(|host| Some(host.as_str()?.to_owned()));
        let allowed = stored.chain(prompts.flat_map(|prompt| hosts_in(prompt)));
        Self {
            flags: flags.iter().filter_map(of_flag).collect(),
            verdicts: allowed.map(|host| (host, true)).collect(),
        }
    }

    /// `None` if the user has yet to be asked.
    pub fn verdict(&self, host: &str) -> Option<bool> {
        let host = normal_form(host);
        let covers =
            |flag: &String| flag.strip_prefix('*').map_or(flag == host, |end| host.ends_with(end));
        self.flags.iter().any(covers).then_some(true).or(self.verdicts.get(host).copied())
    }

    pub fn decide(&mut self, host: &str, is_allowed: bool) {
        self.verdicts.insert(host.into(), is_allowed);
    }

    /// Keeps the allowed hosts for a later run.
    pub fn store(&self, conversation: &mut Conversation) {
        let allowed = self.verdicts.iter().filter(|(_, is_allowed)| **is_allowed);
        let allowed: Vec<&str> = allowed.map(|(host, _)| host.as_str()).collect();
        if !allowed.is_empty() {
            conversation.metadata_mut().insert(STORED.into(), allowed.into());
        }
    }
}

pub fn host_of(url: &str) -> Option<String> {
    Some(normal_form(Url::parse(url).ok()?.host_str()?).into())
}

/// Many sites redirect between a name and its `www.`.
fn normal_form(host: &str) -> &str {
    let host = host.trim_end_matches('.');
    host.strip_prefix("www.").filter(|rest| rest.contains('.')).unwrap_or(host)
}

/// Only whole URLs count, since a file's name such as `main.rs` is also someone's domain.
fn hosts_in(prompt: &str) -> impl Iterator<Item = String> {
    prompt.split_whitespace().filter_map(|word| {
        let (_, rest) = word.split_once("://")?;
        let is_in_authority = |c: char| c.is_alphanumeric() || "-._:@%".contains(c);
        let end = match rest.strip_prefix('[') {
            Some(_) => rest.find(']')? + 1,
            None => rest.find(|c| !is_in_authority(c)).unwrap_or(rest.len()),
        };
        host_of(&format!("http://{}", &rest[..end]))
    })
}
