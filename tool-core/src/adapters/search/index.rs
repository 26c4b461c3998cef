//! An inverted index over tools, ranked by BM25F.
#![expect(clippy::cast_precision_loss, reason = "a score need not be exact")]

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::terms::{Term, terms};
use crate::DynTool;

/// How much a term counts in the name, the description, the parameters and the tags.
const FIELD_WEIGHTS: [f32; 4] = [3.0, 1.0, 0.5, 1.0];
/// BM25's `k1`: how soon the repeats of a term stop adding to a score.
const SATURATION: f32 = 1.2;
/// BM25's `b`: how much less a term counts in a long field.
const LENGTH_PENALTY: f32 = 0.75;

pub(super) struct Index {
    tools: usize,
    /// For each term, the position of each tool that has it, and its weighted frequency there.
    postings: FxHashMap<Term, Vec<(u32, f32)>>,
}

impl Index {
    pub fn new(tools: &[DynTool]) -> Self {
        let texts: Vec<_> = tools.iter().map(fields).collect();
        let length = |field: &[&str]| field.iter().map(|text| text.len()).sum::<usize>() as f32;
        // Tools that lack a field, as many lack tags, would make it look long in the others.
        let mean_lengths: [f32; 4] = std::array::from_fn(|field| {
            let lengths =
                texts.iter().map(|fields| length(&fields[field])).filter(|&length| length > 0.0);
            lengths.clone().sum::<f32>() / lengths.count() as f32
        });
        let mut postings = FxHashMap::<Term, Vec<(u32, f32)>>::default();
        for (position, fields) in (0..).zip(&texts) {
            for ((field, weight), mean_length) in fields.iter().zip(FIELD_WEIGHTS).zip(mean_lengths)
            {
                let weight =
                    weight / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length(field) / mean_length);
                let mut count = |term, _| {
                    let tools = postings.entry(term).or_default();
                    match tools.last_mut() {
                        Some((last, frequency)) if *last == position => *frequency += weight,
                        _ => tools.push((position, weight)),
                    }
                };
                for text in field {
                    terms(text, &mut count);
                }
            }
        }
        Self { tools: tools.len(), postings }
    }

    /// The score of each tool. It is zero where the tool has no term of `query`.
    pub(super) fn scores(&self, query: &str) -> Vec<f32> {
        let mut weights = FxHashMap::<Term, f32>::default();
        terms(query, &mut |term, weight| {
            if self.postings.contains_key(&term) {
                *weights.entry(term).or_default() += weight;
            }
        });
        let mut scores = vec![0.0; self.tools];
        for (term, weight) in weights {
            let tools = &self.postings[&term];
            let rarity =
                (((self.tools - tools.len()) as f32 + 0.5) / (tools.len() as f32 + 0.5)).ln_1p();
            for &(position, frequency) in tools {
                scores[position as usize] += weight * rarity * frequency / (frequency + SATURATION);
            }
        }
        scores
    }
}

/// The texts of a tool, in the order of [`FIELD_WEIGHTS`].
fn fields(tool: &DynTool) -> [Vec<&str>; 4] {
    [
        vec![tool.name()],
        tool.title().into_iter().chain([tool.description()]).collect(),
        parameter_texts(tool.schema().as_value()),
        tool.tags().iter().map(String::as_str).collect(),
    ]
}

/// The keys, descriptions and choices in a schema, at any depth.
fn parameter_texts(root: &Value) -> Vec<&str> {
    let (mut texts, mut schemas) = (Vec::new(), vec![root]);
    while let Some(schema) = schemas.pop() {
        for (keyword, value) in schema.as_object().into_iter().flatten() {
            match (keyword.as_str(), value) {
                ("description", Value::String(text)) => texts.push(text.as_str()),
                ("enum", Value::Array(choices)) => {
                    texts.extend(choices.iter().filter_map(Value::as_str));
                }
                ("properties" | "$defs", Value::Object(named)) => {
                    texts.extend(named.keys().map(String::as_str));
                    schemas.extend(named.values());
                }
                ("anyOf" | "prefixItems", Value::Array(inner)) => schemas.extend(inner),
                ("items" | "additionalProperties", inner) => schemas.push(inner),
                _ => {}
            }
        }
    }
    texts
}
