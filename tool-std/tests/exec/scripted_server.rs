//! A mounted server with many tools, a list that changes, and images that providers refuse.

use std::fs;

use image::ImageFormat;
use serde_json::json;

use crate::contract::image_sizes;
use crate::images::picture;
use crate::provider::Provider;
use crate::run::Exec;
use crate::wire::{calls, says, thinks};

fn mounting(provider: &Provider, format: &str, tools: usize) -> Exec {
    mounted_in(Exec::new(provider, format, &["--yes"]), tools)
}

pub fn mounted_in(mut exec: Exec, tools: usize) -> Exec {
    let root = exec.root.path();
    fs::write(root.join("server.sh"), include_str!("server.sh")).unwrap();
    let entry = json!({"command": "sh", "args": ["server.sh", tools.to_string()], "cwd": root});
    fs::write(root.join("mcp.json"), json!({"mcpServers": {"far": entry}}).to_string()).unwrap();
    exec.command.env("PATH", std::env::var_os("PATH").unwrap());
    exec.command.arg("--mcp-config").arg(root.join("mcp.json"));
    exec
}

#[test]
fn a_tool_that_a_call_enables_is_offered_at_once_also_after_thinking() {
    let provider =
        Provider::new([thinks("", &[("c", "far__t1", json!({}))]), says("anthropic", "Done.")]);
    mounting(&provider, "anthropic", 1).run().assert(0, &[]);
    let offers = provider.requests().into_iter().map(|request| request.body["tools"].to_string());
    assert_eq!(offers.map(|tools| tools.contains("far__t2")).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn too_many_tools_name_the_flag_that_gets_past_the_limit() {
    let provider = Provider::new([says("openai-chat", "Hi.")]);
    let mut exec = mounting(&provider, "openai-chat", 150);
    exec.run().assert(1, &["array too long", "pass --search-tools"]);
    exec.command.arg("--search-tools");
    exec.run().assert(0, &[]);
}

#[test]
fn a_mounted_tools_image_is_scaled_or_becomes_a_note() {
    let tall = picture(18, 9000, ImageFormat::Jpeg);
    // Only a decoder finds that this one has fewer pixels than its header says.
    let mut damaged = picture(40, 40, ImageFormat::Gif);
    let descriptor = damaged.windows(7).position(|bytes| bytes == b",\0\0\0\0\x28\0").unwrap();
    (damaged[8], damaged[descriptor + 7]) = (80, 80);
    for (file, sizes, note) in
        [(tall, vec![(4, 2000)], "18x9000 px; shown as"), (damaged, vec![], "is damaged")]
    {
        let provider = Provider::new([
            calls("anthropic", &[("c", "far__t2", json!({}))]),
            says("anthropic", "Done."),
        ]);
        let mut exec = mounting(&provider, "anthropic", 2);
        fs::write(exec.root.path().join("image"), file).unwrap();
        exec.run().assert(0, &[note]);
        assert_eq!(image_sizes(&provider.requests()[1].body), sizes);
    }
}
