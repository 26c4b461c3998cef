//! Values that fit a schema: the least, and then one thing changed at a time.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use fastrand::Rng;
use serde_json::{Map, Value};

use super::patterns::matches;
use super::scalars::{NON_ASCII, counts, numbers, texts};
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
    // Every rule is tried against every rival, and references make thousands that are alike.
    let mut seen = HashSet::new();
    let rivals = rival.iter().flat_map(|rival| &rival.by_id).filter(|it| {
        let keys: Vec<_> = it.properties.iter().map(|it| &it.key).collect();
        seen.insert(format!("{:?}", (it.range(), it.characters, it.item_count, it.key_count, keys)))
    });
    let mut generator = Generator {
        rules,
        rivals: rivals.collect(),
        random: Rng::with_seed(0),
        known: HashMap::new(),
        around: Vec::new(),
        bytes: 0,
    };
    let mut calls = generator.values(rules.root).to_vec();
    calls.sort_by_cached_key(size);
    calls
}

pub(crate) fn size(value: &Value) -> usize {
    value.to_string().len()
}

type Values = Rc<[Value]>;

struct Generator<'a> {
    rules: &'a Rules,
    rivals: Vec<&'a Rule>,
    random: Rng,
    known: HashMap<RuleId, Values>,
    /// The alternatives of the rules around the one at hand.
    around: Vec<&'a [RuleId]>,
    bytes: usize,
}

impl Generator<'_> {
    /// Values that fit, with an ordinary one first.
    fn values(&mut self, id: RuleId) -> Values {
        if self.known.contains_key(&id) || self.around.len() > MAX_DEPTH {
            return self.known.get(&id).cloned().unwrap_or_default();
        }
        // Inside itself, a rule has no values.
        self.known.insert(id, Rc::default());
        self.around.push(&self.rules.rule(id).alternatives);
        let (rules, mut kinds) = (self.rules, Vec::new());
        for (_, rule) in rules.alternatives(id) {
            if let Some(choices) = &rule.choices {
                kinds.push(self.fitting(id, choices.iter().map(Json::to_value)));
                continue;
            }
            if rule.takes(JsonType::String) {
                let texts = texts(rule, &self.rivals, &mut self.random);
                kinds.push(self.fitting(id, texts));
            }
            if rule.takes(JsonType::Integer) {
                kinds.push(self.fitting(id, numbers(rule, &self.rivals)));
            }
            kinds.extend(rule.takes(JsonType::Array).then(|| self.arrays(id, rule)));
            kinds.extend(rule.takes(JsonType::Object).then(|| self.objects(id, rule)));
        }
        kinds.push(self.fitting(id, [Value::Bool(false), Value::Bool(true), Value::Null]));
        let values: Values =
            in_turns(&kinds).take(self.most(id)).map(|(_, it)| it.clone()).collect();
        self.around.pop();
        self.known.insert(id, Rc::clone(&values));
        values
    }

    /// A few values are enough for what may be anything, and for a recursive type inside itself.
    fn most(&self, id: RuleId) -> usize {
        let levels = self.around.iter().filter(|it| **it == self.rules.rule(id).alternatives);
        if id == ANY || levels.count() > 1 { 20 } else { MAX_VALUES }
    }

    /// The candidates that the rule admits, each once, as far as the limits allow.
    fn fitting(&mut self, id: RuleId, candidates: impl IntoIterator<Item: Into<Value>>) -> Values {
        let (mut values, mut seen, most) = (Vec::new(), HashSet::new(), self.most(id));
        for value in candidates.into_iter().map(Into::into) {
            if values.len() == most || (self.bytes > BUDGET && !values.is_empty()) {
                break;
            }
            let text = value.to_string();
            self.bytes += text.len();
            if seen.insert(text) && self.rules.admits(id, &value) {
                values.push(value);
            }
        }
        values.into()
    }

    fn arrays(&mut self, id: RuleId, rule: &Rule) -> Values {
        let places: Vec<_> =
            (0..=rule.leading_items.len()).map(|index| self.values(rule.item(index))).collect();
        let at = |index: usize| &places[index.min(places.len() - 1)];
        let filled = |length: usize, differs: bool| -> Option<Vec<Value>> {
            let item = |index: usize| at(index).get(if differs { index } else { 0 }).cloned();
            let fits = length.saturating_mul(at(length).first().map_or(0, size)) <= MAX_BYTES;
            (0..length).map(|index| item(index).filter(|_| fits)).collect()
        };
        let least = |length: usize| filled(length.max(rule.item_count.min), rule.unique_items);
        let bases: Vec<_> = (1..=places.len()).map(least).collect();
        let varied = in_turns(&places).filter_map(|(index, value)| {
            let mut items = bases[index].clone()?;
            items[index] = value.clone();
            Some(items)
        });
        let lengths = counts(|rule| rule.item_count, rule, &self.rivals).into_iter();
        let sized = lengths.flat_map(|length| [filled(length, false), filled(length, true)]);
        self.fitting(id, [bases[0].clone()].into_iter().chain(sized).flatten().chain(varied))
    }

    fn objects(&mut self, id: RuleId, rule: &Rule) -> Values {
        let keys = self.keys(rule);
        let members: Vec<_> = keys.iter().map(|(_, id)| self.values(*id)).collect();
        let member = |index: usize, value: &Value| (keys[index].0.clone(), value.clone());
        let first = |index: usize| Some(member(index, members.get(index)?.first()?));
        let named = 0..rule.properties.len();
        let least: Map<_, _> =
            named.clone().filter(|&it| rule.properties[it].required).filter_map(first).collect();
        let with = |more: Vec<_>| least.clone().into_iter().chain(more).collect::<Map<_, _>>();
        let mut objects = vec![least.clone(), with(named.filter_map(first).collect())];
        if let Some((key, value)) = first(rule.properties.len()) {
            for count in counts(|rule| rule.key_count, rule, &self.rivals) {
                let numbers = least.len()..count.min(MAX_BYTES / size(&value));
                objects
                    .push(with(numbers.map(|it| (format!("{key}{it}"), value.clone())).collect()));
            }
        }
        let mut random = self.random.fork();
        let mut perhaps = |index: usize| {
            let value = random.choice(members[index].iter())?;
            random.bool().then(|| member(index, value))
        };
        let mixtures =
            (0..MIXTURES).map(|_| with((0..keys.len()).filter_map(&mut perhaps).collect()));
        let varied = in_turns(&members).map(|(index, value)| with(vec![member(index, value)]));
        let systematic = objects.into_iter().chain(varied).take(MAX_VALUES - MIXTURES);
        self.fitting(id, systematic.chain(mixtures))
    }

    /// The properties of an object, and then some other keys that it takes, each with its rule.
    fn keys(&mut self, rule: &Rule) -> Vec<(String, RuleId)> {
        let mut others = Vec::new();
        for (pattern, _) in &rule.patterned_keys {
            // Only the shortest, since the pattern of an integer key also takes `00`.
            others.extend(matches(pattern.as_str(), &[0, 0], &mut self.random));
        }
        if rule.other_keys.is_some() {
            others.extend(["a", "", NON_ASCII].map(String::from));
            let named = self.rivals.iter().flat_map(|rival| &rival.properties);
            others.extend(named.filter(|_| rule.kind.is_some()).map(|it| it.key.clone()).take(100));
        }
        others.retain(|key| rule.property(key).is_none());
        let others = others.into_iter().filter_map(|key| rule.entry(&key).map(|id| (key, id)));
        rule.properties.iter().map(|it| (it.key.clone(), it.rule)).chain(others).collect()
    }
}

/// One value from each list in turn, with the list's index. A long list crowds out no other.
fn in_turns(lists: &[Values]) -> impl Iterator<Item = (usize, &Value)> {
    let rounds = 0..lists.iter().map(|list| list.len()).max().unwrap_or(0);
    rounds.flat_map(move |round| {
        (0..lists.len()).filter_map(move |it| Some((it, lists[it].get(round)?)))
    })
}
