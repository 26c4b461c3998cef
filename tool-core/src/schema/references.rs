//! Where a schema's `$ref`s lead, and which of them lead in a circle.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

pub(super) struct References<'a> {
    root: &'a Value,
    recursive: HashMap<String, bool>,
    /// The schemas that stay behind a reference, each with its name under `$defs`.
    kept: Vec<(String, Cow<'a, Value>)>,
    /// What each reference to one of those has become.
    renamed: HashMap<String, String>,
}

impl<'a> References<'a> {
    pub fn new(root: &'a Value) -> Self {
        Self { root, recursive: HashMap::new(), kept: Vec::new(), renamed: HashMap::new() }
    }

    pub fn target(&self, reference: &str) -> Option<&'a Value> {
        resolve(self.root, reference)
    }

    pub fn is_recursive(&mut self, reference: &str) -> bool {
        if let Some(&known) = self.recursive.get(reference) {
            return known;
        }
        let recursive = self.reachable(self.target(reference)).contains(reference);
        self.recursive.insert(reference.to_owned(), recursive);
        recursive
    }

    pub fn count_recursive(&mut self) -> usize {
        self.reachable(Some(self.root)).into_iter().filter(|it| self.is_recursive(it)).count()
    }

    /// The references in `start`, in what they lead to, and so on.
    fn reachable(&self, start: Option<&'a Value>) -> HashSet<&'a str> {
        let mut reached = HashSet::new();
        let mut pending = Vec::from_iter(start);
        while let Some(value) = pending.pop() {
            match value {
                Value::Array(items) => pending.extend(items),
                Value::Object(node) => {
                    let next = node.get("$ref").and_then(Value::as_str);
                    let unseen = next.filter(|next| reached.insert(*next));
                    pending.extend(unseen.and_then(|next| self.target(next)));
                    let uses = node.iter().filter(|(key, _)| {
                        !std::ptr::eq(value, self.root)
                            || !matches!(key.as_str(), "$defs" | "definitions")
                    });
                    pending.extend(uses.map(|(_, inner)| inner));
                }
                _ => {}
            }
        }
        reached
    }

    /// Gives `reference` a place under `$defs`, and returns the reference to that place.
    pub fn keep(&mut self, reference: &str) -> String {
        if let Some(renamed) = self.renamed.get(reference) {
            return renamed.clone();
        }
        let Some(target) = self.target(reference) else { return reference.to_owned() };
        let last_step = reference.rsplit_once('/').map_or("Root", |(_, step)| step);
        let renamed = self.add(last_step, Cow::Borrowed(target));
        self.renamed.insert(reference.to_owned(), renamed.clone());
        renamed
    }

    /// The same for a schema that has no reference of its own.
    pub fn keep_schema(&mut self, schema: Value) -> String {
        match self.kept.iter().find(|(_, kept)| **kept == schema) {
            Some((name, _)) => format!("#/$defs/{name}"),
            None => self.add("Nested", Cow::Owned(schema)),
        }
    }

    fn add(&mut self, wish: &str, schema: Cow<'a, Value>) -> String {
        let mut name = wish.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        while name.is_empty() || self.kept.iter().any(|(taken, _)| *taken == name) {
            name.push('_');
        }
        self.kept.push((name.clone(), schema));
        format!("#/$defs/{name}")
    }

    /// The name and the schema of the `index`th definition.
    pub fn kept(&self, index: usize) -> Option<(String, Value)> {
        self.kept.get(index).map(|(name, schema)| (name.clone(), Value::clone(schema)))
    }
}

/// The schema in `root` that a `$ref` leads to.
pub(crate) fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(&percent_decode(reference.strip_prefix('#')?)?)
}

fn percent_decode(text: &str) -> Option<String> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        let (code, rest) = part.split_at_checked(2)?;
        bytes.push(u8::from_str_radix(code, 16).ok()?);
        bytes.extend(rest.as_bytes());
    }
    String::from_utf8(bytes).ok()
}
