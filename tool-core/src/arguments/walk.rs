//! Visits parsed arguments together with their rules.

use super::check::Check;
use super::json::Json;
use super::path::Path;
use super::rule::{RuleId, Rules};

type Visit<'v, 'a> = &'v mut dyn FnMut(RuleId, &mut Json<'a>, &Path<'_>);

/// Shows `visit` each value that has a rule, inner ones first. An array or object comes with the
/// id of the one alternative that it was meant for.
pub(super) fn walk<'a>(rules: &Rules, arguments: &mut Json<'a>, visit: Visit<'_, 'a>) {
    descend(rules, rules.root, arguments, &Path::Root, visit);
}

fn descend<'a>(
    rules: &Rules,
    id: RuleId,
    value: &mut Json<'a>,
    path: &Path<'_>,
    visit: Visit<'_, 'a>,
) {
    if value.is_scalar() {
        return visit(id, value, path);
    }
    let Some((id, rule)) = Check::new(rules).intended(id, value) else { return };
    for (index, item) in value.items_mut().iter_mut().enumerate() {
        descend(rules, rule.item(index), item, &Path::Item(path, index), visit);
    }
    if let Json::Object(members) = value {
        for (key, item) in members {
            if let Some(id) = rule.entry(key) {
                descend(rules, id, item, &Path::Key(path, key), visit);
            }
        }
    }
    visit(id, value, path);
}
