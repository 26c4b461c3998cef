//! `--search-tools`, with `tool-std serve` as the mounted server.

use std::fs;

use serde_json::json;

use crate::provider::{Provider, answer};
use crate::run::Exec;
use crate::wire::{FORMATS, calls, says, write_hello};

fn mounting(provider: &Provider, format: &str, flags: &[&str]) -> Exec {
    let mut exec = Exec::new(provider, format, &[&["--search-tools", "--yes"], flags].concat());
    let (root, file) = (exec.root.path(), exec.root.path().join("mcp.json"));
    let arguments = json!(["serve", "--results", "json", "--shell", "off", "--root", root]);
    let server = json!({"command": env!("CARGO_BIN_EXE_tool-std"), "args": arguments});
    fs::write(&file, json!({"mcpServers": {"far": server}}).to_string()).unwrap();
    exec.command.args(["--tools", "think,far", "--mcp-config"]).arg(file);
    exec
}

#[test]
fn a_model_finds_a_mounted_tool_and_the_person_sees_the_real_call() {
    let search = [("call_0", "search_tools", json!({"query": "write a file"}))];
    let by_name = json!({"name": "far__write_file", "arguments": write_hello().2});
    let write = [("call_1", "call_tool", by_name)];
    for format in FORMATS {
        let provider =
            Provider::new([calls(format, &search), calls(format, &write), says(format, "Done.")]);
        let mut exec = mounting(&provider, format, &["--no-native-search"]);
        exec.run().assert(0, &["> search_tools ", "> far__write_file {", "< far__write_file: "]);
        assert_eq!(exec.hello().as_deref(), Some("hello world"));

        let requests = provider.requests();
        let tools = requests[0].body["tools"].to_string();
        assert!(tools.contains(r#""name":"think""#) && tools.contains(r#""name":"call_tool""#));
        assert!(tools.contains(r"\nfar (") && !tools.contains(r#""name":"far__"#), "{tools}");
        assert!(requests[1].body.to_string().contains(r#"\"name\":\"far__write_file\""#));
        assert_eq!(requests[2].body["tools"].to_string(), tools);
    }
}

#[test]
fn anthropic_loads_a_mounted_tool_by_its_own_mechanism() {
    let provider = Provider::new([
        calls("anthropic", &[("call_0", "search_tools", json!({"query": "far__write_file"}))]),
        calls("anthropic", &[("call_1", "far__write_file", write_hello().2)]),
        says("anthropic", "Done."),
    ]);
    let mut exec = mounting(&provider, "anthropic", &[]);
    exec.run().assert(0, &[]);
    assert_eq!(exec.hello().as_deref(), Some("hello world"));
    assert_eq!(
        provider.requests()[1].body["messages"][2]["content"][0]["content"][0],
        json!({"type": "tool_reference", "tool_name": "far__write_file"})
    );
}

#[test]
fn a_script_calls_a_mounted_tool_that_a_search_has_declared() {
    let query = json!({"query": "write_file"});
    let native = json!({"status": "completed", "output": [
        {"type": "tool_search_call", "call_id": "call_0", "execution": "client", "arguments": query},
    ]});
    let code = format!("return (await tools.far__write_file({})).bytes * 100", write_hello().2);
    for format in FORMATS {
        let provider = Provider::new([
            match format {
                "openai-responses" => answer(200, "", &native.to_string()),
                _ => calls(format, &[("call_0", "search_tools", query.clone())]),
            },
            calls(format, &[("call_1", "run_script", json!({"code": code}))]),
            says(format, "Done."),
        ]);
        let mut exec = mounting(&provider, format, &["--scripts"]);
        exec.run().assert(0, &["> far__write_file {", "< run_script: 1100"]);
        assert_eq!(exec.hello().as_deref(), Some("hello world"));

        let requests = provider.requests();
        let declaration = "far__write_file(args: {path: string, content: string";
        assert!(requests[1].body.to_string().contains(declaration), "{format}");
        assert_eq!(requests[0].body["tools"].to_string(), requests[2].body["tools"].to_string());
    }
}

#[test]
fn without_servers_the_flag_says_that_it_does_nothing() {
    let provider = Provider::new([says("gemini", "Done.")]);
    Exec::new(&provider, "gemini", &["--search-tools"]).run().assert(0, &["--mcp-config"]);
}
