//! Following the cursors gives every item exactly once.

use serde_json::{Value, json};
use tool_core::{DynTool, Page, Paging, ToolError, ToolOutput, tool};

use crate::{call, call_in, refusal, registry_with, unusable};

const ROWS: usize = 230;

fn row(number: usize) -> Value {
    json!({"number": number, "text": "é".repeat(number * 7 % 90)})
}

/// Lists rows from memory.
#[tool(read_only)]
async fn from_memory(#[arg(flatten)] paging: Paging) -> Page<Value> {
    paging.slice(0..ROWS).map(row)
}

/// Lists rows from a database, which continues after a key.
#[tool(read_only)]
async fn from_database(#[arg(flatten)] paging: Paging) -> Result<ToolOutput, ToolError> {
    let start = paging.cursor().map_or(0, |key| key["key-from-".len()..].parse().unwrap());
    let end = ROWS.min(start + paging.limit());
    ToolOutput::json(
        &paging.page((start..end).map(row), (end < ROWS).then(|| format!("key-from-{end}"))),
    )
}

/// Lists rows from an API that has numbered pages of 40, and ends with an empty cursor.
#[tool(read_only)]
async fn from_api(#[arg(flatten)] paging: Paging) -> Page<Value> {
    let page: usize = paging.cursor().map_or(0, |page| page.parse().unwrap());
    let next = if (page + 1) * 40 < ROWS { (page + 1).to_string() } else { String::new() };
    paging.page((0..ROWS).skip(page * 40).take(40).map(row), Some(next))
}

#[tokio::test]
async fn whatever_the_source_the_limits_and_the_cut() {
    for tool in tool_core::tools![FromMemory, FromDatabase, FromApi] {
        for (size, limits) in
            [(100 << 10, &[50][..]), (100 << 10, &[230]), (1500, &[1000]), (700, &[40, 3, 17, 1])]
        {
            let (mut rows, mut cursor) = (Vec::new(), Value::Null);
            for limit in limits.iter().cycle() {
                // Each call meets a new registry, as on a replica.
                let mut tools = registry_with(&tool);
                tools.limits_mut().max_result_bytes = size;
                let result = call_in(&tools, json!({"cursor": cursor, "limit": limit})).await;
                let mut page: Value = serde_json::from_str(result.text()).unwrap();
                assert!(result.text().len() <= size && result.envelope()["data"] == page);
                assert!(page["items"].as_array().unwrap().len() <= *limit);
                rows.append(page["items"].as_array_mut().unwrap());
                cursor = page["next_cursor"].take();
                if cursor.is_null() {
                    break;
                }
            }
            assert_eq!(rows, (0..ROWS).map(row).collect::<Vec<_>>(), "{} {size}", tool.name());
        }
    }
}

#[tokio::test]
async fn an_item_that_is_too_large_by_itself_is_cut_and_passed() {
    /// Lists long texts.
    #[tool]
    async fn texts(#[arg(flatten)] paging: Paging) -> Page<String> {
        paging.slice(["a", "b"].map(|letter| letter.repeat(200_000)))
    }

    let first: Value = call(Texts, "{}").await.text().parse().unwrap();
    assert!(first["truncated"].is_string() && first["items"][0].as_str().unwrap().starts_with('a'));
    let second =
        call(Texts, json!({"cursor": first["next_cursor"]})).await.envelope()["data"].take();
    assert!(
        second["items"][0].as_str().unwrap().starts_with('b') && second["next_cursor"].is_null()
    );
}

#[tokio::test]
async fn a_model_is_told_how_to_page() {
    let tool = DynTool::new(FromMemory);
    let properties = json!({
        "cursor": {"type": "string", "description": "The `next_cursor` of the page before. Leave it out for the first page."},
        "limit": {"type": "integer", "description": "The most items to return.", "default": 50, "minimum": 1, "maximum": 1000},
    });
    let schema = json!({"type": "object", "properties": properties, "additionalProperties": false});
    assert_eq!(tool.schema().as_value(), &schema);
    assert_eq!(
        tool.output_schema().unwrap().as_value()["required"],
        json!(["items", "next_cursor"])
    );
    assert_eq!(call(&tool, json!({"cursor": ""})).await.data().unwrap()["items"][0], row(0));
    assert!(
        refusal(&call(&tool, json!({"cursor": 2})).await)
            .starts_with("cursor: pass a page's `next_cursor` unchanged")
    );
}

#[test]
fn paging_that_is_not_flattened_fails_registration() {
    /// Lists.
    #[tool]
    async fn nested(paging: Paging) -> Page<u8> {
        paging.slice(0..9)
    }

    assert!(unusable(Nested).ends_with("write `#[arg(flatten)] paging: Paging`"));
}

#[tokio::test]
async fn a_page_that_is_a_field_loses_nothing_to_the_cut() {
    /// Lists rows, and counts them.
    #[tool]
    async fn counted(#[arg(flatten)] paging: Paging) -> Value {
        json!({"total": ROWS, "rows": paging.slice(0..ROWS).map(row)})
    }

    let (mut tools, mut rows, mut cursor) = (registry_with(Counted), Vec::new(), json!(""));
    tools.limits_mut().max_result_bytes = 1500;
    while !cursor.is_null() {
        let mut listing: Value =
            call_in(&tools, json!({"cursor": cursor})).await.text().parse().unwrap();
        assert_eq!(listing["total"], ROWS);
        rows.append(listing["rows"]["items"].as_array_mut().unwrap());
        cursor = listing["rows"]["next_cursor"].take();
    }
    assert_eq!(rows, (0..ROWS).map(row).collect::<Vec<_>>());
}
