//! The command's own history, with no flag for it.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use serde_json::{Value, json};

use crate::support::{Project, assert_has};

fn tool_std(project: &Project) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tool-std"));
    command.current_dir(project.toolbox.root()).args(["--shell", "host"]);
    command.env("HOME", project.toolbox.root()).env_remove("XDG_STATE_HOME");
    command
}

fn call(mut command: Command, tool: &str, arguments: &Value) -> String {
    let output = command.args(["call", tool, &arguments.to_string()]).output().unwrap();
    String::from_utf8([output.stderr, output.stdout].concat()).unwrap()
}

struct Server(Child);

impl Server {
    fn start(project: &Project) -> Self {
        let mut command = tool_std(project);
        Self(command.arg("serve").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    fn call(&mut self, tool: &str, arguments: &Value) -> String {
        let meta = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let params = json!({"name": tool, "arguments": arguments, "_meta": meta});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        writeln!(self.0.stdin.as_ref().unwrap(), "{request}").unwrap();
        BufReader::new(self.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn successive_calls_are_one_agent_even_in_the_home_folder_and_after_a_kill() {
    let project = Project::new();
    project.put("examples/a", "example");
    let call = |tool, arguments| call(tool_std(&project), tool, &arguments);
    call("write_file", json!({"path": "GOOD.md", "content": ""}));
    assert_has(call("run_shell_command", json!({"command": "rm -rf examples"})), "`examples/`.]");
    assert_has(call("undo_change", json!({})), "Restored examples/a");

    project.pipe("../reached");
    project.pipe("../go");
    let command = json!({"command": "rm -r examples; echo > ../reached; read < ../go"}).to_string();
    let mut killed =
        tool_std(&project).args(["call", "run_shell_command", &command]).spawn().unwrap();
    let go = std::fs::File::options().read(true).write(true).open(project.path("../go")).unwrap();
    project.bytes("../reached");
    killed.kill().and_then(|()| killed.wait()).unwrap();
    assert_has(call("undo_change", json!({})), "Restored examples/a");
    writeln!(&go).unwrap();
    assert!(project.exists("GOOD.md") && project.exists(".local/state/tool-std"));
}

#[test]
fn the_state_goes_under_xdg_state_home_and_a_call_works_if_it_cannot() {
    let project = Project::new();
    project.put("../file", "");
    for (home, text) in [("../state", "Created"), ("../file", "ends with this process")] {
        let mut command = tool_std(&project);
        command.env("XDG_STATE_HOME", project.path(home));
        assert_has(call(command, "write_file", &json!({"path": "a", "content": home})), text);
        assert_eq!(project.text("a"), home);
    }
    assert!(project.exists("../state/tool-std") && !project.exists(".local"));
}

#[test]
fn without_a_home_folder_a_call_says_that_it_keeps_no_history() {
    let project = Project::new();
    let mut command = tool_std(&project);
    // With no `HOME` at all, the command would find the real home folder.
    command.env("HOME", "not/absolute");
    let output = call(command, "write_file", &json!({"path": "a", "content": ""}));
    assert_has(output, "no home folder. The undo history ends with this process");
    assert_eq!(project.snapshot().len(), 1);
}

#[test]
fn each_server_is_its_own_agent_and_a_restarted_one_reaches_earlier_steps() {
    let project = Project::new();
    project.put("a", "old");
    let (mut ada, mut bob) = (Server::start(&project), Server::start(&project));
    let write = |path, content| json!({"path": path, "content": content});
    ada.call("read_file", &json!({"path": "a"}));
    bob.call("read_file", &json!({"path": "a"}));
    bob.call("write_file", &write("a", "bob"));
    bob.call("write_file", &write("b", "bob"));
    assert_has(ada.call("write_file", &write("a", "ada")), "stale_read");
    assert_has(ada.call("undo_change", &json!({})), "2: write_file by another agent");
    assert!(project.exists("b"));

    drop(bob);
    let mut restarted = Server::start(&project);
    assert_has(restarted.call("undo_change", &json!({"step": 2})), "Removed b");
    assert_has(restarted.call("undo_change", &json!({"path": "a"})), "Restored a");
}
