use std::fs;
use std::io::{BufRead, BufReader, Write, read_to_string};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::{Server, assert_ends, call, request, sleeper};

impl Server {
    fn send(&mut self, message: &Value) {
        let line = format!("{message}\n");
        self.process.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }

    pub fn ask(&mut self, message: &Value) -> Value {
        self.send(message);
        let mut line = String::new();
        BufReader::new(self.process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    /// Starts a command and a job, does `end`, and sees the server and both of them go.
    fn assert_all_ends_on(end: impl FnOnce(&mut Self)) {
        let mut server = Self::start(&[], None);
        server.send(&sleeper(1, "job", true));
        server.send(&sleeper(2, "command", false));
        let sleepers = ["job", "command"].map(|name| server.sleeper(name));
        end(&mut server);
        assert!(server.exit_status().success());
        for pid in sleepers {
            assert_ends(pid);
        }
    }
}

#[test]
fn one_process_remembers_its_reads_and_changes() {
    let mut server = Server::start(&[], None);
    let file = server.root.path().join("a.txt");
    fs::write(&file, "one\n").unwrap();
    let edit =
        call(1, "edit_file", &json!({"path": "a.txt", "old_string": "one", "new_string": "two"}));

    assert!(server.ask(&edit)["content"][0]["text"].as_str().unwrap().starts_with("not_read: "));
    server.ask(&call(2, "read_file", &json!({"path": "a.txt"})));
    assert!(server.ask(&edit)["content"][0]["text"].as_str().unwrap().starts_with("Edited a.txt"));
    assert_eq!(fs::read_to_string(&file).unwrap(), "two\n");
    server.ask(&call(3, "undo_change", &json!({"path": "a.txt"})));
    assert_eq!(fs::read_to_string(&file).unwrap(), "one\n");
}

#[test]
fn a_client_gets_data_and_output_schemas_only_if_json_is_asked_for() {
    for (flags, has_data) in [(&[][..], false), (&["--results", "json"], true)] {
        let mut server = Server::start(flags, None);
        let list = server.ask(&request(1, "tools/list", json!({}))).to_string();
        assert_eq!(list.contains("outputSchema"), has_data);
        assert!(!list.contains("structuredContent"));
        for (name, arguments) in [
            ("write_file", json!({"path": "a", "content": ""})),
            ("run_shell_command", json!({"command": "true"})),
            ("run_shell_command", json!({"command": "false"})),
        ] {
            let result = server.ask(&call(2, name, &arguments));
            assert_eq!(result["structuredContent"].is_object(), has_data, "{result}");
        }
    }
}

#[test]
fn a_write_of_11_mb_lands() {
    let mut server = Server::start(&[], None);
    let content = "0123456789\n".repeat(1_000_000);
    let result = server.ask(&call(1, "write_file", &json!({"path": "big", "content": content})));
    assert_eq!(result["isError"], false);
    assert!(fs::read_to_string(server.root.path().join("big")).unwrap() == content);
}

#[test]
fn the_options_choose_the_tools() {
    let mut server = Server::start(&["--tools", "think,read_file"], None);
    let list = server.ask(&request(1, "tools/list", json!({})));
    let names: Vec<_> = list["tools"].as_array().unwrap().iter().map(|it| &it["name"]).collect();
    assert_eq!(names, ["read_file", "think"]);
}

#[test]
fn an_event_that_cannot_be_written_is_reported_while_the_server_runs() {
    let mut server = Server::start(&["--events", "/dev/full"], None);
    server.ask(&call(1, "dispatch_event", &json!({"name": "lost"})));
    let note = BufReader::new(server.process.stderr.as_mut().unwrap()).lines().next();
    assert!(note.unwrap().unwrap().starts_with("warning: cannot write events to `/dev/full`"));
    server.process.stdin = None;
    assert_eq!(server.exit_status().code(), Some(1));
}

#[test]
fn a_command_neither_reads_nor_writes_the_protocols_streams() {
    let mut server = Server::start(&[], None);
    let result = server.ask(&call(1, "run_shell_command", &json!({"command": "cat; echo noise"})));
    assert_eq!(result["content"][0]["text"], "Exit status 0.\nnoise");
    server.process.stdin = None;
    assert_eq!(read_to_string(server.process.stdout.take().unwrap()).unwrap(), "");
}

#[test]
fn closing_the_input_ends_the_commands_and_the_server() {
    Server::assert_all_ends_on(|server| server.process.stdin = None);
}

#[test]
fn a_signal_ends_the_commands_and_the_server() {
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        Server::assert_all_ends_on(|server| server.signal(signal));
    }
}

#[test]
fn a_client_that_stops_listening_ends_the_commands_and_the_server() {
    Server::assert_all_ends_on(|server| {
        server.process.stdout = None;
        server.send(&request(3, "tools/list", json!({})));
    });
}

#[test]
fn cancelling_a_call_ends_its_command() {
    let mut server = Server::start(&[], None);
    server.send(&sleeper(1, "command", false));
    let pid = server.sleeper("command");
    let params = json!({"requestId": 1});
    server.send(&json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params}));
    assert_ends(pid);
    assert_eq!(server.ask(&call(2, "think", &json!({"thought": "next"})))["isError"], false);
}

#[test]
fn a_stop_in_the_middle_of_a_patch_leaves_it_whole_or_undone_and_no_litter() {
    let sections: Vec<_> =
        (0..300).map(|number| format!("*** Add File: {number}\n+text\n")).collect();
    let patch = json!({"patch": format!("*** Begin Patch\n{}*** End Patch", sections.concat())});
    let stops: [fn(&mut Server); 2] =
        [|server| server.signal(Signal::TERM), |server| server.process.stdin = None];
    // The first file is there once the renames have begun.
    for (stop, awaited) in stops.iter().flat_map(|stop| [(stop, ".tool-journal"), (stop, "0")]) {
        let mut server = Server::start(&[], None);
        let root = server.root.path().to_owned();
        server.send(&call(1, "apply_patch", &patch));
        while !root.join(awaited).exists() && !root.join("0").exists() {
            assert!(server.process.try_wait().unwrap().is_none());
        }
        stop(&mut server);
        server.exit_status();
        let names: Vec<_> =
            fs::read_dir(&root).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        assert!([0, 300].contains(&names.len()), "{} files", names.len());
        assert!(names.iter().all(|name| !name.to_string_lossy().starts_with('.')));
    }
}

#[test]
fn the_instructions_describe_only_what_is_offered() {
    let instructions = |flags| {
        let mut server = Server::start(flags, None);
        let result = server.ask(&request(1, "server/discover", json!({})));
        let said = result["instructions"].as_str().unwrap().to_owned();
        assert!(said.contains(server.root.path().to_str().unwrap()), "{said}");
        said
    };
    assert!(instructions(&[]).contains("run shell commands"));
    let read_only = instructions(&["--read-only"]);
    assert!(read_only.contains("read_file"));
    assert!(!read_only.contains("shell") && !read_only.contains("change"), "{read_only}");
}

#[test]
fn closing_the_input_stops_more_waiting_writes_than_the_server_holds() {
    let mut server = Server::start(&[], None);
    let lock = fs::File::open(server.root.path()).unwrap();
    lock.lock().unwrap();
    let output = server.process.stdout.take().unwrap();
    let answers = std::thread::spawn(|| read_to_string(output).unwrap());
    for id in 0..2100 {
        server.send(&call(id, "write_file", &json!({"path": id.to_string(), "content": ""})));
    }
    server.send(&json!({"jsonrpc": "2.0", "id": "ping", "method": "ping"}));
    server.process.stdin = None;
    assert!(server.exit_status().success());
    let answers = answers.join().unwrap();
    assert!(answers.contains(r#""id":"ping","result":{}"#));
    // A server ends seconds after its input, so on a slow machine it leaves calls unanswered.
    let others: Vec<_> = answers.lines().filter(|line| !line.contains("\"cancelled: ")).collect();
    let refused = others.iter().filter(|line| line.contains("\"the server is busy")).count();
    assert_eq!((refused, others.len()), (52, 53));
    assert_eq!(fs::read_dir(server.root.path()).unwrap().count(), 0);
}
