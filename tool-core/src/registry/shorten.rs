//! Shortens text, and JSON such that it stays valid and still fits its schema.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::tool::wording::clip;

/// The key under which shortened JSON says what was left out.
const NOTICE_KEY: &str = "truncated";
/// The key to use in an object that has the first for a purpose of its own.
const OTHER_NOTICE_KEY: &str = "truncated_notice";
/// An object with more entries is taken for a map, and cut as a list is.
const MAX_FIELDS: usize = 64;
const MAX_DEPTH: usize = 64;
const MAX_NOTES: usize = 5;
/// The keywords that limit the keys which a schema does not name.
const OTHER_KEYS: [&str; 5] = [
    "additionalProperties",
    "maxProperties",
    "patternProperties",
    "propertyNames",
    "unevaluatedProperties",
];

pub(super) fn cut_middle(text: &str, room: usize) -> String {
    let notice = |bytes: usize| format!("\n[… {bytes} of {} bytes cut here …]\n", text.len());
    let half = room.saturating_sub(notice(text.len()).len()).min(text.len()) / 2;
    let (head, tail) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    [&text[..head], &notice(tail - head), &text[tail..]].concat()
}

pub(super) struct Shortened {
    json: String,
    /// What was left out.
    pub notice: String,
    /// Whether `json` has the notice in it, which takes an object that is open to another key.
    pub holds_notice: bool,
}

impl Shortened {
    pub fn into_value(self) -> Option<Value> {
        serde_json::from_str(&self.json).ok()
    }

    /// The JSON, inside an object with the notice if it does not hold that itself.
    pub fn with_notice(self) -> String {
        if self.holds_notice {
            return self.json;
        }
        format!(r#"{{"{NOTICE_KEY}":{},"data":{}}}"#, json!(self.notice), self.json)
    }
}

/// `json` in `room` bytes with its notice. `None` if it is not JSON, or cannot be made to fit.
pub(super) fn shorten(json: &str, schema: Option<&Value>, room: usize) -> Option<Shortened> {
    let value: &RawValue = serde_json::from_str(json).ok()?;
    let schema = schema.unwrap_or(&Value::Null);
    let rules = Schemas::of([schema], schema);
    let mut reserved = 0;
    loop {
        let mut notes = Vec::new();
        let mut json = fit(value, room.checked_sub(reserved)?, &rules, &[], &mut notes)?;
        if notes.is_empty() {
            notes.push("only spaces and repeated keys are left out".into());
        }
        let more =
            notes.len().checked_sub(MAX_NOTES + 1).map(|more| format!("{} more cuts", more + 1));
        let notice = notes.into_iter().take(MAX_NOTES).chain(more).collect::<Vec<_>>().join("; ");
        let needed = json!({NOTICE_KEY: notice, "data": 0}).to_string().len();
        if needed > reserved {
            reserved = needed + 16;
            continue;
        }
        let keys: BTreeMap<String, &RawValue> = serde_json::from_str(&json).unwrap_or_default();
        let is_free = |key: &&str| !keys.is_empty() && !keys.contains_key(*key) && rules.admit(key);
        let key = [NOTICE_KEY, OTHER_NOTICE_KEY].into_iter().find(is_free);
        if let Some(key) = key {
            json.insert_str(1, &format!(r#""{key}":{},"#, json!(notice)));
        }
        return Some(Shortened { json, notice, holds_notice: key.is_some() });
    }
}

/// `json` with as many items of its page as fit `room`, but at least one, and the cursor that
/// `cursor_after` gives for that many. `None` if it has no page, or would keep all its items.
pub(super) fn shorten_page(
    json: &str,
    room: usize,
    cursor_after: &dyn Fn(usize) -> String,
) -> Option<String> {
    let fields = members(json).filter(|_| json.starts_with('{'))?;
    let with = |changed: &[(&str, String)]| {
        let written = fields.iter().map(|field| {
            let new = changed.iter().find(|(key, _)| field.key.as_deref() == Some(key));
            field.lead() + new.map_or(field.value.get(), |(_, value)| value)
        });
        format!("{{{}}}", written.collect::<Vec<_>>().join(","))
    };
    let field = |key| Some(fields.iter().find(|it| it.key.as_deref() == Some(key))?.value.get());
    let Some((list, cursor)) = field("items").zip(field("next_cursor")) else {
        // The page may be a field, such as beside a total.
        return fields.iter().find_map(|field| {
            let inner = field.value.get();
            let page =
                shorten_page(inner, room.saturating_sub(json.len() - inner.len()), cursor_after)?;
            Some(with(&[(field.key.as_deref()?, page)]))
        });
    };
    let items: Vec<&RawValue> = serde_json::from_str(list).ok()?;
    let longest_cursor = json!(cursor_after(items.len())).to_string();
    let mut size = json.len() - list.len() - cursor.len() + longest_cursor.len() + "[".len();
    let fitting = items.iter().take_while(|item| {
        size += item.get().len() + ",".len();
        size <= room
    });
    let count = Some(fitting.count().max(1)).filter(|&count| count < items.len())?;
    let kept: Vec<&str> = items[..count].iter().map(|item| item.get()).collect();
    let cursor = json!(cursor_after(count)).to_string();
    Some(with(&[("items", format!("[{}]", kept.join(","))), ("next_cursor", cursor)]))
}

/// The schemas that a value may be held to. Whichever it meets, it must still meet when it is cut.
struct Schemas<'a> {
    all: Vec<&'a Value>,
    root: &'a Value,
}

impl<'a> Schemas<'a> {
    fn of(schemas: impl IntoIterator<Item = &'a Value>, root: &'a Value) -> Self {
        let (mut all, mut unseen) = (Vec::<&Value>::new(), Vec::from_iter(schemas));
        while let Some(schema) = unseen.pop() {
            if !all.iter().any(|seen| std::ptr::eq(*seen, schema)) {
                all.push(schema);
                let parts = ["allOf", "anyOf", "oneOf"].map(|keyword| schema[keyword].as_array());
                unseen.extend(parts.into_iter().flatten().flatten());
                unseen.extend(
                    schema["$ref"].as_str().and_then(|to| root.pointer(to.strip_prefix('#')?)),
                );
            }
        }
        Self { all, root }
    }

    fn values(&self, keyword: &str) -> impl Iterator<Item = &'a Value> {
        self.all.iter().filter_map(move |schema| schema.get(keyword))
    }

    fn of_member(&self, member: &Member<'_>) -> Self {
        let inner = self.all.iter().filter_map(|schema| match &member.key {
            Some(key) => schema["properties"].get(key).or(schema.get("additionalProperties")),
            None => schema["prefixItems"].get(member.index).or(schema.get("items")),
        });
        let by_pattern = self.values("patternProperties").filter_map(Value::as_object);
        Self::of(inner.chain(by_pattern.flat_map(serde_json::Map::values)), self.root)
    }

    /// Whether an object can get this key for a notice.
    fn admit(&self, key: &str) -> bool {
        let mut rules = OTHER_KEYS.iter().flat_map(|keyword| self.values(keyword));
        rules.all(|rule| *rule == true || *rule == json!({}))
            && self.values("properties").all(|known| known.get(key).is_none())
    }

    fn require(&self, member: &Member<'_>) -> bool {
        let mut least = self.values("minItems").chain(self.values("minProperties"));
        let mut required = self.values("required").filter_map(Value::as_array).flatten();
        self.values("prefixItems").next().is_some()
            || least.any(|least| least.as_u64() > Some(member.index as u64))
            || member.key.as_ref().is_some_and(|key| required.any(|name| name == key))
    }
}

/// An item of an array, or an entry of an object.
struct Member<'a> {
    index: usize,
    key: Option<String>,
    value: &'a RawValue,
}

impl Member<'_> {
    /// What is written before the value.
    fn lead(&self) -> String {
        self.key.as_ref().map(|key| format!("{}:", json!(key))).unwrap_or_default()
    }

    fn step(&self) -> String {
        self.key
            .as_ref()
            .map_or_else(|| format!("[{}]", self.index), |key| format!(".{}", clip(key)))
    }
}

/// The members in the order written. They stay text, so that no number loses digits.
fn members(json: &str) -> Option<Vec<Member<'_>>> {
    let mut members: Vec<(Option<String>, &RawValue)> = if json.starts_with('[') {
        let items: Vec<_> = serde_json::from_str(json).ok()?;
        items.into_iter().map(|item| (None, item)).collect()
    } else {
        let entries: BTreeMap<_, _> = serde_json::from_str(json).ok()?;
        entries.into_iter().map(|(key, value)| (Some(key), value)).collect()
    };
    members.sort_by_key(|(_, value)| value.get().as_ptr());
    Some(
        members
            .into_iter()
            .enumerate()
            .map(|(index, (key, value))| Member { index, key, value })
            .collect(),
    )
}

/// `value` in at most `room` bytes, with a note for each cut.
fn fit(
    value: &RawValue,
    room: usize,
    schemas: &Schemas<'_>,
    path: &[String],
    notes: &mut Vec<String>,
) -> Option<String> {
    let json = value.get();
    if json.len() <= room {
        return Some(json.into());
    }
    let is_exact = ["enum", "const", "pattern", "format", "minLength"]
        .iter()
        .any(|keyword| schemas.values(keyword).next().is_some());
    if is_exact || path.len() > MAX_DEPTH {
        return None;
    }
    let place = match path.concat().trim_start_matches('.') {
        "" => "the result".to_owned(),
        path => format!("`{path}`"),
    };
    if let Ok(text) = serde_json::from_str::<String>(json) {
        // Escapes make the text longer in JSON.
        let sizes = std::iter::successors(Some(room), |&size| (size > 0).then_some(size * 7 / 8));
        let cut = sizes
            .map(|size| json!(cut_middle(&text, size)).to_string())
            .find(|cut| cut.len() <= room)?;
        notes.push(format!("{place} is cut in the middle"));
        return Some(cut);
    }
    let mut members = members(json)?;
    let (total, is_array) = (members.len(), json.starts_with('['));
    // The fields of a record share the room, the small ones first. A list keeps its first items.
    let is_record =
        if is_array { schemas.values("prefixItems").next().is_some() } else { total <= MAX_FIELDS };
    if is_record {
        members.sort_by_key(|member| member.value.get().len());
    } else if !is_array {
        members.sort_by_key(|member| !schemas.require(member));
    }
    let (mut kept, mut left) = (BTreeMap::new(), room.checked_sub("[]".len())?);
    for (position, member) in members.iter().enumerate() {
        let lead = member.lead();
        let share = if is_record { left / (total - position) } else { left };
        let share = share.saturating_sub(lead.len() + ",".len());
        let may_be_cut = is_record || kept.is_empty() || member.value.get().len() <= share;
        let (path, notes_before) = ([path, &[member.step()]].concat(), notes.len());
        let part =
            may_be_cut.then(|| fit(member.value, share, &schemas.of_member(member), &path, notes));
        if let Some(part) = part.flatten() {
            left -= lead.len() + part.len() + ",".len();
            kept.insert(member.index, lead + &part);
            continue;
        }
        notes.truncate(notes_before);
        if schemas.require(member) {
            return None;
        } else if is_array || !is_record {
            break;
        }
    }
    if kept.len() < total {
        let unit = if is_array { "items" } else { "entries" };
        notes.push(format!("{place} shows {} of {total} {unit}", kept.len()));
    }
    let (open, close) = if is_array { ('[', ']') } else { ('{', '}') };
    Some(format!("{open}{}{close}", kept.into_values().collect::<Vec<_>>().join(",")))
}
