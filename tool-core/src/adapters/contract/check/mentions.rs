//! Names in descriptions that belong to no tool or parameter.
//!
//! Most code in a description is a value or a field of the result. So a word counts only if its
//! sentence treats it as a name, or it is a real name in another spelling.

use std::collections::HashSet;

use regex_lite::Regex;

use super::report::{Finding, FindingKind};
use crate::adapters::contract::schemas::nodes;
use crate::tool::wording::nearest;
use crate::{DynTool, Registry};

const NOUNS: [&str; 3] = ["tool", "parameter", "argument"];
const VERBS: [&str; 6] = ["call", "calling", "use", "using", "set", "pass"];

/// Every name and value in a registry's definitions.
pub(super) struct Vocabulary<'a> {
    tools: Vec<&'a str>,
    words: HashSet<String>,
    identifier: Regex,
}

impl<'a> Vocabulary<'a> {
    pub fn of(registry: &'a Registry) -> Self {
        let all = registry.tools().iter().chain(registry.loaders());
        let tools: Vec<&str> = all.flat_map(DynTool::names).collect();
        // A description does not know of the prefix that a host gave its tool.
        let suffixes = |name: &'a str| name.match_indices('_').map(|(at, _)| &name[at + 1..]);
        let names = tools.iter().flat_map(|name| suffixes(name).chain([*name]));
        let declared = registry.tools().iter().map(DynTool::as_declared);
        let schemas = declared.flat_map(|it| it.output_schema.iter().chain([&it.input_schema]));
        // Between its quotes, the text has every key and every string.
        let json: String = schemas.map(|schema| schema.as_value().to_string()).collect();
        let words = json.split('"').map(str::to_owned).chain(names.map(str::to_owned)).collect();
        let identifier = Regex::new(r"[A-Za-z_][\w-]*").expect("a valid pattern");
        Self { tools, words, identifier }
    }

    pub fn unknown_names(&self, tool: &DynTool) -> Vec<Finding> {
        let keys = tool.input_schema().exact.keys().map(String::as_str);
        let names: Vec<&str> = keys.chain(self.tools.iter().copied()).collect();
        let root = tool.schema().as_value();
        let inner = nodes(root, root).into_iter().filter_map(|(place, node)| {
            Some((place.to_string(), node.get("description")?.as_str()?))
        });
        let mut findings = Vec::new();
        for (path, text) in [(String::new(), tool.description())].into_iter().chain(inner) {
            for found in self.identifier.find_iter(text) {
                let (word, around) =
                    (found.as_str(), (&text[..found.start()], &text[found.end()..]));
                if self.words.contains(word) || !is_meant_as_name(word, around, &names) {
                    continue;
                }
                let fact = format!("its description names `{word}`, which is no parameter or tool");
                let fix = match nearest(word, names.iter().copied()).first() {
                    Some(near) => format!("write the present name, perhaps `{near}`"),
                    None => "write the present name, or remove the sentence".into(),
                };
                findings.push(Finding::new(tool, FindingKind::UnknownName, fact, &fix).at(&path));
            }
        }
        findings
    }
}

fn is_meant_as_name(word: &str, (before, after): (&str, &str), names: &[&str]) -> bool {
    const QUOTES: [char; 3] = ['`', '\'', '"'];
    let is_code = before.ends_with('`') && after.starts_with('`');
    let is_snake_case = word.trim_matches('_').contains('_') && word.contains(char::is_lowercase);
    if !is_code && !is_snake_case {
        return false;
    }
    let is_among = |words: &[&str], word: Option<&str>| {
        word.is_some_and(|word| words.iter().any(|it| it.eq_ignore_ascii_case(word)))
    };
    let mut earlier = before.trim_end_matches(QUOTES).split_whitespace().rev();
    let previous = earlier.find(|word| *word != "the");
    let after = after.trim_start_matches(QUOTES).strip_prefix(' ').unwrap_or_default();
    let next = after.split(|c: char| !c.is_alphabetic()).next();
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    is_among(&NOUNS, next)
        || is_among(&NOUNS, previous)
        || (is_snake_case && is_among(&VERBS, previous))
        || (is_snake_case && names.iter().any(|name| plain(name) == plain(word)))
}
