//! The tools and the tasks that a search is measured on.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Clone, Deserialize, Serialize)]
pub struct Definition {
    pub server: String,
    pub name: String,
    pub description: String,
    pub input_schema: Value,
}

#[derive(Deserialize)]
pub struct Task {
    pub searches: Vec<String>,
    /// For each tool that the task needs, the names that count for it.
    pub needed: Vec<Vec<String>>,
}

pub struct Catalogue {
    pub tools: Vec<Definition>,
    pub tasks: Vec<Task>,
}

impl Catalogue {
    pub fn read(folder: &Path) -> Result<Self> {
        Ok(Self {
            tools: json_lines(&folder.join("livemcp-tools.jsonl"))?,
            tasks: json_lines(&folder.join("livemcp-searches.jsonl"))?,
        })
    }

    /// 527 tools of 70 servers and of about 700 bytes each, as in the real set. Its tasks need no tools.
    pub fn generated() -> Self {
        let mut words = Words(1);
        let tools = (0..527).map(|number| {
            let properties: Map<_, _> = (0..4)
                .map(|_| {
                    (
                        words.take(2, "_"),
                        json!({"type": "string", "description": words.take(9, " ")}),
                    )
                })
                .collect();
            Definition {
                server: format!("server-{}", number % 70),
                name: format!("{}_{number}", words.take(2, "_")),
                description: words.take(25, " "),
                input_schema: json!({"type": "object", "properties": properties}),
            }
        });
        let tools = tools.collect();
        let searches = (0..21).map(|_| words.take(14, " ")).collect();
        Self { tools, tasks: vec![Task { searches, needed: Vec::new() }] }
    }

    /// The tools over and over, under new names.
    pub fn repeated(&self, count: usize) -> Vec<Definition> {
        let renamed = |(number, tool): (usize, &Definition)| Definition {
            name: format!("t{number}_{:.56}", tool.name),
            ..tool.clone()
        };
        self.tools.iter().cycle().take(count).enumerate().map(renamed).collect()
    }
}

fn json_lines<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let read = || -> Result<Vec<T>> {
        let text = fs::read_to_string(path)?;
        Ok(serde_json::Deserializer::from_str(&text).into_iter().collect::<Result<_, _>>()?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Made-up words, the same on each run. A few are common and most are rare, as in a language.
struct Words(u64);

impl Words {
    fn take(&mut self, count: usize, separator: &str) -> String {
        (0..count).map(|_| self.word()).collect::<Vec<_>>().join(separator)
    }

    fn word(&mut self) -> String {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let rank = (self.0 >> 32) % (2 << ((self.0 >> 20) % 12));
        let letters = (rank + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15).to_be_bytes();
        letters[..6].iter().map(|byte| char::from(b'a' + byte % 26)).collect()
    }
}
