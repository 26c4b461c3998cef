//! `#[arg(with = ..)]`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;
use tool_core::{ToolDescription, tool};

use crate::{call, refusal, unusable};

/// As a type of another crate, it has no traits.
struct Port(u16);

fn port(text: &str) -> Result<Port, String> {
    let address: SocketAddr = text.parse().map_err(|_| "write an address and a port")?;
    Ok(Port(address.port()))
}

/// Waits for a server.
#[tool]
async fn wait(
    #[arg(with = port)] server: &Port,
    /// In seconds.
    #[arg(with = Duration::from_secs, default = 30, range(max = 60))]
    limit: Duration,
    #[arg(with = Duration::from_millis)] pause: Option<Duration>,
    #[arg(with = PathBuf::from)] log: Option<&PathBuf>,
) -> String {
    format!("{} {limit:?} {pause:?} {log:?}", server.0)
}

#[test]
fn the_schema_is_that_of_what_the_function_takes() {
    let seconds = json!({"type": "integer", "description": "In seconds.", "default": 30, "minimum": 0, "maximum": 60});
    let (text, count) = (json!({"type": "string"}), json!({"type": "integer", "minimum": 0}));
    let schema = Wait.schema().to_value();
    assert_eq!(
        schema["properties"],
        json!({"server": text, "limit": seconds, "pause": count, "log": text})
    );
    assert_eq!(schema["required"], json!(["server"]));
}

#[tokio::test]
async fn values_defaults_and_omissions_are_converted() {
    let least = call(Wait, json!({"server": "127.0.0.1:80", "pause": null})).await;
    assert_eq!(least.text(), "80 30s None None");
    let most =
        call(Wait, json!({"server": "[::1]:8", "limit": "5", "pause": 20, "log": "a"})).await;
    assert_eq!(most.text(), r#"8 5s Some(20ms) Some("a")"#);
}

#[tokio::test]
async fn a_failed_conversion_is_a_refusal_with_its_path() {
    let result = call(Wait, json!({"server": "home"})).await;
    assert_eq!(refusal(&result), r#"server: write an address and a port; got "home""#);
    let result = call(Wait, json!({"server": "[::1]:8", "limit": 61})).await;
    assert_eq!(refusal(&result), "limit: expected an integer from 0 to 60, got 61");
    assert!(refusal(&call(Wait, "{}").await).starts_with("server: required, but missing"));
}

#[test]
#[expect(unused_variables)]
fn mistakes_that_only_a_type_shows_fail_registration() {
    type Patch = Option<Option<u8>>;
    type Count = u32;

    /// Does it.
    #[tool]
    async fn converted(
        #[arg(with = Duration::from_secs, default = Duration::ZERO)] limit: Duration,
    ) {
    }

    /// Does it.
    #[tool]
    async fn twice(size: Patch) {}

    /// Does it.
    #[tool]
    async fn between(#[arg(range(min = 0.2, max = 0.8))] share: Count) {}

    for (reason, part) in [
        (unusable(Converted), "beside `with`, write a value that its function takes"),
        (unusable(Twice), "write `Nullable<T>`"),
        (unusable(Between), "no integer lies between 0.2 and 0.8"),
    ] {
        assert!(reason.contains(part), "{reason}");
    }
}
