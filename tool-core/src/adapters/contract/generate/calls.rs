//! Values that fit a schema: the least, and then one thing changed at a time.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use fastrand::Rng;
use serde_json::{Map, Value};

use super::patterns::matches;
use super::scalars::{counts, numbers, texts};
use crate::arguments::Json;
use crate::arguments::validator::{ANY, JsonType, Rule, RuleId, Rules};

/// The most values for one rule, and so the most calls.
const MAX_VALUES: usize = 1000;
/// How many objects get several optional keys, chosen at random.
const MIXTURES: usize = 24;
/// The size of a generated array or map.
const MAX_BYTES: usize = 256 << 10;
/// The bytes of all values that are tried, after which each rule gets only its first.
const BUDGET: usize = 8 << 20;
const MAX_DEPTH: usize = 100;

/// Calls that `rules` admit, the smallest first. With a `rival`, they also probe its bounds.
pub(crate) fn valid_calls(rules: &Rules, rival: Option<&Rules>) -> Vec<Value> {
    let mut generator = Generator {
        rules,
        rivals: rival.iter().flat_map(|rival| &rival.by_id).collect(),
        random: Rng::with_seed(0),
        known: HashMap::new(),
        depth: 0,
        bytes: 0,
    };
    let mut calls = generator.values(rules.root).to_vec();
    calls.sort_by_cached_key(size);
    calls
}

pub(crate) fn size(value: &Value) -> usize {
    value.to_string().len()
}

struct Generator<'a> {
    rules: &'a Rules,
    rivals: Vec<&'a Rule>,
    random: Rng,
    known: HashMap<RuleId, Rc<[Value]>>,
    depth: usize,
    bytes: usize,
}

type Candidates = Box<dyn Iterator<Item = Value>>;

impl Generator<'_> {
    /// Values that fit, with an ordinary one first.
    fn values(&mut self, id: RuleId) -> Rc<[Value]> {
        if self.known.contains_key(&id) || self.depth > MAX_DEPTH {
            return self.known.get(&id).cloned().unwrap_or_default();
        }
        // Inside itself, a rule has no values.
        self.known.insert(id, Rc::default());
        self.depth += 1;
        let rules = self.rules;
        let forms = rules.alternatives(id).map(|(_, rule)| self.candidates(rule)).collect();
        self.depth -= 1;
        let (mut values, mut seen) = (Vec::new(), HashSet::new());
        // Of a value that may be anything, a few of each kind are enough.
        for value in in_turns(forms).take(if id == ANY { 20 } else { usize::MAX }) {
            if values.len() == MAX_VALUES || (self.bytes > BUDGET && !values.is_empty()) {
                break;
            }
            let text = value.to_string();
            self.bytes += text.len();
            if seen.insert(text) && rules.admits(id, &value) {
                values.push(value);
            }
        }
        self.known.insert(id, values.into());
        Rc::clone(&self.known[&id])
    }

    fn candidates(&mut self, rule: &Rule) -> Candidates {
        if let Some(choices) = &rule.choices {
            return listed(choices.iter().map(Json::to_value));
        }
        let mut kinds = Vec::new();
        if rule.takes(JsonType::String) {
            kinds.push(listed(texts(rule, &self.rivals, &mut self.random)));
        }
        if rule.takes(JsonType::Integer) {
            kinds.push(listed(numbers(rule, &self.rivals)));
        }
        kinds.push(listed([Value::Bool(false), Value::Bool(true), Value::Null]));
        if rule.takes(JsonType::Array) {
            kinds.push(self.arrays(rule));
        }
        if rule.takes(JsonType::Object) {
            kinds.push(self.objects(rule));
        }
        in_turns(kinds)
    }

    fn arrays(&mut self, rule: &Rule) -> Candidates {
        let places: Vec<_> =
            (0..=rule.leading_items.len()).map(|index| self.values(rule.item(index))).collect();
        let at = |index: usize| &places[index.min(places.len() - 1)];
        let filled = |length: usize, differs: bool| -> Option<Vec<Value>> {
            let item = |index: usize| at(index).get(if differs { index } else { 0 }).cloned();
            let fits = length * at(length).first().map_or(0, size) <= MAX_BYTES;
            (0..length).map(|index| item(index).filter(|_| fits)).collect()
        };
        let (mut arrays, mut variations) = (Vec::new(), Vec::new());
        for length in counts(|rule| rule.item_count, rule, &self.rivals) {
            arrays.extend([false, true].into_iter().filter_map(|differs| filled(length, differs)));
        }
        for (index, values) in places.iter().enumerate() {
            let length = rule.item_count.min.max(index + 1);
            let Some(base) = filled(length.min(MAX_BYTES), rule.unique_items) else { continue };
            variations.push(each(values, move |value| {
                let mut items = base.clone();
                items[index] = value;
                items.into()
            }));
        }
        variations.push(listed(arrays));
        in_turns(variations)
    }

    fn objects(&mut self, rule: &Rule) -> Candidates {
        let mut members: Vec<(String, Rc<[Value]>)> = Vec::new();
        let mut least = Map::new();
        for property in &rule.properties {
            let values = self.values(property.rule);
            if let Some(value) = values.first().filter(|_| property.required) {
                least.insert(property.key.clone(), value.clone());
            }
            members.push((property.key.clone(), values));
        }
        for key in self.other_keys(rule) {
            members.extend(rule.entry(&key).map(|id| (key, self.values(id))));
        }
        let mut objects = vec![least.clone()];
        let first =
            |(key, values): &(String, Rc<[Value]>)| Some((key.clone(), values.first()?.clone()));
        let named = members[..rule.properties.len()].iter();
        objects.push(named.filter_map(first).collect());
        if let Some((key, value)) = members.get(rule.properties.len()).and_then(first) {
            for count in counts(|rule| rule.key_count, rule, &self.rivals) {
                let numbers = least.len()..count.min(MAX_BYTES / size(&value));
                let numbered = numbers.map(|number| (format!("{key}{number}"), value.clone()));
                objects.push(least.clone().into_iter().chain(numbered).collect());
            }
        }
        for _ in 0..if self.bytes > BUDGET { 0 } else { MIXTURES } {
            let mut mixture = least.clone();
            for (key, values) in &members {
                let chosen = self.random.choice(values.iter()).filter(|_| self.random.bool());
                mixture.extend(chosen.map(|value| (key.clone(), value.clone())));
            }
            objects.push(mixture);
        }
        let mut variations = vec![listed(objects)];
        let least = Rc::new(least);
        for (key, values) in members {
            let least = Rc::clone(&least);
            variations.push(each(&values, move |value| {
                let mut object = Map::clone(&least);
                object.insert(key.clone(), value);
                object.into()
            }));
        }
        in_turns(variations)
    }

    /// Keys that are no property, for an object that may take some.
    fn other_keys(&mut self, rule: &Rule) -> Vec<String> {
        let mut keys = Vec::new();
        for (pattern, _) in &rule.patterned_keys {
            keys.extend(matches(pattern.as_str(), &[0, 1], &mut self.random));
        }
        if rule.other_keys.is_some() {
            keys.push("a".into());
            let named = self.rivals.iter().flat_map(|rival| &rival.properties);
            keys.extend(named.filter(|_| rule.kind.is_some()).map(|it| it.key.clone()).take(100));
        }
        keys.retain(|key| rule.property(key).is_none());
        keys
    }
}

fn listed(values: impl IntoIterator<Item: Into<Value>>) -> Candidates {
    Box::new(values.into_iter().map(Into::into).collect::<Vec<_>>().into_iter())
}

fn each(values: &Rc<[Value]>, wrap: impl Fn(Value) -> Value + 'static) -> Candidates {
    let values = Rc::clone(values);
    Box::new((0..values.len()).map(move |index| wrap(values[index].clone())))
}

/// One from each source in turn, so that a long source does not crowd out the others.
fn in_turns(sources: Vec<Candidates>) -> Candidates {
    let mut queue = std::collections::VecDeque::from(sources);
    Box::new(std::iter::from_fn(move || {
        loop {
            let mut source = queue.pop_front()?;
            if let Some(value) = source.next() {
                queue.push_back(source);
                return Some(value);
            }
        }
    }))
}
