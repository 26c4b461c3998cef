//! The exact form of a tool's arguments, which calls are checked against.

use std::borrow::Cow;

use serde_json::{Value, json};

use super::node::{Node, list, type_of};
use super::normalize::{Normalized, normalize};
use super::origin::Origin;
use super::unenforced::unenforced_keywords;

const MAX_KEY_LENGTH: usize = 64;

#[derive(Clone)]
pub(crate) struct ExactSchema {
    pub root: Node,
    origin: Origin,
    renamed_keys: Vec<(String, String)>,
    unenforced: Vec<String>,
}

impl ExactSchema {
    pub fn new(raw: &Value, origin: Origin) -> Self {
        let raw = match origin {
            Origin::RustType | Origin::Output => Cow::Borrowed(raw),
            Origin::RunTime | Origin::Forwarded => open_if_keyless(raw),
        };
        let Normalized { root, weakened } = normalize(&raw, origin);
        let unenforced = unenforced_keywords(&raw, origin, weakened);
        let mut exact = Self { root, origin, renamed_keys: Vec::new(), unenforced };
        if origin == Origin::Forwarded {
            if !exact.is_object() {
                exact.root = normalize(&open_if_keyless(&json!({})), origin).root;
            }
            exact.rename_keys();
        }
        exact
    }

    pub fn origin(&self) -> Origin {
        self.origin
    }

    /// The keys that providers would refuse: the name in this schema, and then the real one.
    pub fn renamed_keys(&self) -> &[(String, String)] {
        &self.renamed_keys
    }

    pub fn unenforced(&self) -> &[String] {
        &self.unenforced
    }

    /// Whether the arguments are an object, or one of several.
    pub fn is_object(&self) -> bool {
        self.forms().all(|form| type_of(form) == Some("object"))
    }

    /// The keys of the arguments, in any of their forms.
    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.properties().map(|(key, _)| key)
    }

    pub fn properties(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.forms().filter_map(|form| form.get("properties")?.as_object()).flatten()
    }

    pub fn forms(&self) -> impl Iterator<Item = &Node> {
        let alternatives = list(&self.root, "anyOf");
        let only = alternatives.is_empty().then_some(&self.root);
        alternatives.iter().filter_map(Value::as_object).chain(only)
    }

    fn rename_keys(&mut self) {
        let mut taken: Vec<String> = self.keys().cloned().collect();
        for real in taken.clone().into_iter().filter(|key| !is_portable_key(key)) {
            if self.renamed_keys.iter().all(|(_, known)| *known != real) {
                let shown = portable_key(&real, &taken);
                taken.push(shown.clone());
                self.renamed_keys.push((shown, real));
            }
        }
        let shown = |key: &str| {
            let renamed = self.renamed_keys.iter().find(|(_, real)| real == key);
            renamed.map_or(key, |(shown, _)| shown).to_owned()
        };
        let rename = |form: &mut Node| {
            if let Some(Value::Object(properties)) = form.get_mut("properties") {
                *properties = std::mem::take(properties)
                    .into_iter()
                    .map(|(key, schema)| (shown(&key), schema))
                    .collect();
            }
            for key in form.get_mut("required").and_then(Value::as_array_mut).into_iter().flatten()
            {
                *key = shown(key.as_str().unwrap_or_default()).into();
            }
        };
        rename(&mut self.root);
        let alternatives = self.root.get_mut("anyOf").and_then(Value::as_array_mut);
        alternatives.into_iter().flatten().filter_map(Value::as_object_mut).for_each(rename);
    }
}

/// Written by hand, a schema that names no keys means any object. A derived one means no keys.
fn open_if_keyless(raw: &Value) -> Cow<'_, Value> {
    const SHAPING: [&str; 7] = [
        "properties",
        "patternProperties",
        "additionalProperties",
        "allOf",
        "anyOf",
        "oneOf",
        "$ref",
    ];
    match raw {
        Value::Object(root) if !SHAPING.iter().any(|keyword| root.contains_key(*keyword)) => {
            let mut root = root.clone();
            root.entry("type").or_insert("object".into());
            root.insert("additionalProperties".into(), true.into());
            Cow::Owned(root.into())
        }
        _ => Cow::Borrowed(raw),
    }
}

pub(crate) fn is_portable_key(key: &str) -> bool {
    (1..=MAX_KEY_LENGTH).contains(&key.len()) && key.chars().all(is_key_character)
}

fn is_key_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "_.-".contains(character)
}

/// A name like `real` that providers take, and that is not `taken`.
fn portable_key(real: &str, taken: &[String]) -> String {
    let mut stem = real.replace(|character| !is_key_character(character), "_");
    stem.truncate(MAX_KEY_LENGTH - 8);
    let numbered = (2..=taken.len() + 2).map(|number| format!("{stem}_{number}"));
    let mut names = [stem.clone()].into_iter().chain(numbered);
    names.find(|name| !name.is_empty() && !taken.contains(name)).unwrap_or_default()
}
