//! Finds a value that was checked as one variant of an untagged enum, and read as an earlier one.
//!
//! Serde takes the first variant that it can read, whatever its bounds and whichever keys it drops.
//! It raises an error for each variant that it passes over, so too few errors give it away.

use super::check::Check;
use super::json::Json;
use super::path::{Path, Place};
use super::rule::{Rule, RuleId, Rules};

/// Refuses the arguments if serde, which `swallowed` that many errors, has read another variant.
#[cold]
pub(super) fn check_variants(
    rules: &Rules,
    arguments: &Json<'_>,
    swallowed: usize,
) -> Result<(), (Place, String)> {
    let mut search = Search { rules, passed_over: 0, suspect: None };
    search.descend(rules.root, arguments, &Path::Root);
    search.suspect.filter(|_| swallowed < search.passed_over).map_or(Ok(()), Err)
}

struct Search<'a> {
    rules: &'a Rules,
    /// How many variants come before those that the values fit.
    passed_over: usize,
    /// The first value that such a variant could read.
    suspect: Option<(Place, String)>,
}

impl Search<'_> {
    fn descend(&mut self, id: RuleId, value: &Json<'_>, path: &Path<'_>) {
        let rules = self.rules;
        let fitting = match value {
            Json::Null => None,
            _ if value.is_scalar() => rules.alternatives(id).find(|(_, rule)| rule.admits(value)),
            _ => Check::new(rules).intended(id, value),
        };
        let Some((form, rule)) = fitting else { return };
        if rules.rule(id).is_untagged {
            for (earlier, variant) in rules.alternatives(id).take_while(|(id, _)| *id != form) {
                self.passed_over += 1;
                if self.suspect.is_none() && self.could_read(variant, value) {
                    let problem = Check::new(rules).first_problem(earlier, value, path);
                    self.suspect = problem.map(|(place, wording)| {
                        (place, format!("{wording} (the tool reads the first form that it can)"))
                    });
                }
            }
        }
        for (index, item) in value.items().iter().enumerate() {
            self.descend(rule.item(index), item, &Path::Item(path, index));
        }
        for (key, item) in value.members() {
            rule.entry(key).inspect(|&id| self.descend(id, item, &Path::Key(path, key)));
        }
    }

    /// Whether `value` meets the part of `rule` that a derived `Deserialize` enforces.
    fn could_read(&self, rule: &Rule, value: &Json<'_>) -> bool {
        let inner =
            |id, item| self.rules.alternatives(id).any(|(_, rule)| self.could_read(rule, item));
        let is_within = |(min, max)| value.as_number().is_none_or(|it| min <= it && it <= max);
        rule.takes(value.kind())
            && rule.choices.as_ref().is_none_or(|all| all.iter().any(|it| it.equals(value)))
            && rule.width.is_none_or(is_within)
            && rule.format.zip(value.as_str()).is_none_or(|(format, text)| format.admits(text))
            && value.items().iter().enumerate().all(|(index, item)| inner(rule.item(index), item))
            && rule.properties.iter().all(|property| {
                value.get(&property.key).map_or(!property.required, |it| inner(property.rule, it))
            })
    }
}
