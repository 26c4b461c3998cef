//! The tools of `--mcp-config` in a conversation.

use std::fs;

use serde_json::json;

use crate::provider::Provider;
use crate::run::Exec;
use crate::wire::{calls, results, says};

#[test]
fn a_mounted_tool_runs_unasked_only_if_its_server_is_trusted() {
    for is_trusted in [false, true] {
        let call = ("call_0", "far__list_directory", json!({}));
        let provider = Provider::new([calls("anthropic", &[call]), says("anthropic", "Done.")]);
        let mut exec = Exec::new(&provider, "anthropic", &[]);
        let entry = json!({
            "command": env!("CARGO_BIN_EXE_tool-std"),
            "args": ["serve", "--shell", "off"],
            "cwd": exec.root.path(),
            "trust": is_trusted,
        });
        let config = exec.root.path().join("mcp.json");
        fs::write(&config, json!({"mcpServers": {"far": entry}}).to_string()).unwrap();
        exec.command.arg("--mcp-config").arg(config);

        exec.run().assert(i32::from(!is_trusted), &[]);
        let (_, text, _) = &results("anthropic", &provider.requests()[1])[0];
        assert!(text.contains(if is_trusted { "mcp.json" } else { "denied" }), "{text}");
    }
}
