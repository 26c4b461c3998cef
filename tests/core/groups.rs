//! Flattened parameters, beside each other and beside plain ones.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tool_core::{ExecutableTool, ToolDescription, tool};

use crate::{call, refusal, unusable};

/// A repository.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Repo {
    /// Who owns it.
    #[schemars(extend("x-aliases" = ["org"]))]
    owner: String,
    repo: String,
}

#[derive(Deserialize, Serialize, JsonSchema)]
struct Window {
    since: Option<chrono::NaiveDate>,
    #[serde(default)]
    #[schemars(range(max = 30))]
    days: u128,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "by", rename_all = "lowercase")]
enum Order {
    Age,
    Label { label: String },
}

/// Lists issues.
#[tool]
async fn issues(
    #[arg(flatten)] repo: &Repo,
    #[arg(default = true)] open: bool,
    #[arg(flatten)] window: Window,
    text: &str,
) -> Value {
    json!([repo, open, window, text])
}

#[tokio::test]
async fn groups_and_plain_parameters_share_one_object() {
    let schema = Issues.schema().to_value();
    let keys: Vec<_> = schema["properties"].as_object().unwrap().keys().collect();
    assert_eq!(keys, ["owner", "repo", "open", "since", "days", "text"]);
    assert_eq!(schema["required"], json!(["owner", "repo", "text"]));
    assert_eq!((&schema["additionalProperties"], schema.get("description")), (&json!(false), None));

    let sent = json!({"days": "3", "text": "a", "org": "ada", "repo": "notes"});
    let meant = json!([{"owner": "ada", "repo": "notes"}, true, {"since": null, "days": 3}, "a"]);
    assert_eq!(call(Issues, sent).await.data(), Some(meant.clone()));
    let direct = json!({"days": 3, "text": "a", "owner": "ada", "repo": "notes"});
    let text = Issues.call(serde_json::from_value(direct).unwrap()).await.unwrap();
    assert_eq!(text, meant.to_string());
}

#[tokio::test]
async fn a_problem_in_a_group_is_named_by_its_key() {
    let sent = json!({"owner": "a", "repo": "b", "text": "", "since": "2026-02-30"});
    assert!(refusal(&call(Issues, sent).await).starts_with("since: expected a date"));
    let result = call(Issues, json!({"ownr": "a", "repo": "b", "text": "", "days": 31})).await;
    let problems = "- owner: required, but missing; expected a string\n\
                    - ownr: unknown key; did you mean `owner`?\n\
                    - days: expected an integer from 0 to 30, got 31";
    assert!(refusal(&result).ends_with(problems), "{}", result.text());
}

#[tokio::test]
async fn an_enum_or_a_map_gets_the_keys_that_no_other_parameter_has() {
    /// Sorts.
    #[tool]
    async fn sort(#[arg(flatten)] order: Order, #[arg(flatten)] repo: Repo, top: u8) -> Value {
        json!([order, repo.owner, top])
    }

    /// Counts.
    #[tool]
    async fn count(
        #[arg(flatten)] rest: BTreeMap<String, u8>,
        #[arg(flatten)] _repo: Repo,
        _top: u8,
    ) -> Value {
        json!(rest)
    }

    let sent = json!({"by": "label", "label": "bug", "owner": "a", "repo": "b", "top": 1});
    assert_eq!(
        call(Sort, sent).await.data(),
        Some(json!([{"by": "label", "label": "bug"}, "a", 1]))
    );
    let sent = json!({"owner": "a", "repo": "b", "_top": 1, "x": 2});
    assert_eq!(call(Count, sent).await.data(), Some(json!({"x": 2})));
}

#[test]
#[expect(unused_variables)]
fn groups_that_cannot_share_an_object_fail_registration() {
    /// Does it.
    #[tool]
    async fn beside(#[arg(flatten)] place: Repo, owner: &str) {}

    /// Does it.
    #[tool]
    async fn both(#[arg(flatten)] from: Repo, #[arg(flatten)] to: Repo) {}

    /// Does it.
    #[tool]
    async fn aliased(#[arg(alias = "org")] team: &str, #[arg(flatten)] place: Repo) {}

    /// Does it.
    #[tool]
    async fn optional(#[arg(flatten)] place: Option<Repo>, top: u8) {}

    /// Does it.
    #[tool]
    async fn greedy(#[arg(flatten)] order: Order, #[arg(flatten)] rest: BTreeMap<String, Value>) {}

    for (reason, part) in [
        (
            unusable(Beside),
            "the key `owner` occurs twice, as a field of `place` and as a parameter",
        ),
        (unusable(Both), "occurs twice, as a field of `from` and as a field of `to`"),
        (unusable(Aliased), "the key `org` occurs twice"),
        (unusable(Optional), "`place` is flattened, but is no struct"),
        (unusable(Greedy), "`rest` takes any key, so it would take those of `order` too"),
    ] {
        assert!(reason.contains(part), "{reason}");
    }
}

#[test]
fn a_group_that_would_refuse_the_keys_of_another_fails_registration() {
    #[derive(Deserialize, JsonSchema)]
    #[serde(tag = "by", deny_unknown_fields)]
    enum Strict {
        Newest {},
        Oldest {},
    }

    #[derive(Deserialize, JsonSchema)]
    struct Listing {
        #[serde(flatten)]
        paging: tool_core::Paging,
    }

    /// Lists.
    #[tool]
    async fn list(#[arg(flatten)] order: Strict, #[arg(flatten)] listing: Listing) -> usize {
        listing.paging.limit() + usize::from(matches!(order, Strict::Newest {}))
    }

    let reason = unusable(List);
    assert!(reason.contains("`order` refuses keys that are not its own"), "{reason}");
}
