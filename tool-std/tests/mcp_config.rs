//! `--mcp-config`. The mounted server is `tool-std serve` itself.
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

const PROGRAM: &str = env!("CARGO_BIN_EXE_tool-std");

/// A folder with the file `mcp.json`.
struct Project(TempDir);

struct Outcome {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Project {
    fn with(servers: &Value) -> Self {
        Self::with_file(json!({"mcpServers": servers}).to_string())
    }

    fn with_file(contents: impl AsRef<[u8]>) -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("mcp.json", contents);
        project
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn read(&self, name: &str) -> Option<String> {
        fs::read_to_string(self.0.path().join(name)).ok()
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(PROGRAM);
        // A server gets only a few variables, and keeps its state under this one.
        command.env("HOME", env!("CARGO_TARGET_TMPDIR"));
        command.args(["--shell", "off", "--mcp-config", "mcp.json"]).args(arguments);
        command.current_dir(&self.0).env("SECRET", "hunter2 ${HOME}").env("PROGRAM", PROGRAM);
        command
    }

    fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    /// The mounted tools that `list` prints, and its standard error.
    fn list(&self, flags: &[&str]) -> (Vec<String>, String) {
        self.run(&[&["list"], flags].concat()).mounted()
    }

    /// Writes each JSON file. The folder `home` is the user's.
    fn with_files(files: &Value) -> Self {
        let project = Self(TempDir::new().unwrap());
        fs::create_dir(project.0.path().join("home")).unwrap();
        for (name, contents) in files.as_object().unwrap() {
            project.write(name, contents.to_string().replace("ROOT", &project.root()));
        }
        project
    }

    fn root(&self) -> String {
        self.0.path().canonicalize().unwrap().display().to_string()
    }

    /// Runs the command in `folder`, with a client's `file`.
    fn borrow(&self, file: &str, folder: &str, arguments: &[&str]) -> Outcome {
        let (root, mut command) = (self.root(), Command::new(PROGRAM));
        fs::create_dir_all(format!("{root}/{folder}")).unwrap();
        command.args(["--shell", "off", "--mcp-config", &format!("{root}/{file}")]).args(arguments);
        command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", format!("{root}/home"));
        Outcome::of(
            command.env("WORD", "w").env("TZ", "UTC").current_dir(format!("{root}/{folder}")),
        )
    }
}

impl Outcome {
    fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap(), stdout, stderr }
    }

    fn mounted(self) -> (Vec<String>, String) {
        let Self { code, stdout, stderr } = self;
        assert_eq!(code, 0, "{stderr}");
        let names = stdout.lines().filter_map(|line| line.split(' ').next());
        (names.filter(|name| name.contains("__")).map(str::to_owned).collect(), stderr)
    }
}

const SERVE: &str = "serve --shell off --tools read_file,write_file";

fn files() -> Value {
    json!({"command": PROGRAM, "args": SERVE.split(' ').collect::<Vec<_>>()})
}

/// The same server, after a shell has run `script`.
fn files_after(script: &str) -> Value {
    json!({"command": "sh", "args": ["-c", format!("{script}; exec $0 {SERVE}"), PROGRAM]})
}

fn with(mut entry: Value, key: &str, value: impl Into<Value>) -> Value {
    entry[key] = value.into();
    entry
}

#[track_caller]
fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "no `{words}` in: {text}");
}

#[test]
fn list_schema_and_call_have_the_mounted_tools() {
    let project = Project::with(&json!({"far": files()}));
    let (names, stderr) = project.list(&[]);
    assert_eq!(
        (names, stderr),
        (vec!["far__read_file".into(), "far__write_file".into()], String::new())
    );
    assert_has(&project.run(&["schema", "--format", "gemini"]).stdout, "far__write_file");
    let written = project.run(&["call", "far__write_file", r#"{"path": "a", "content": "hi"}"#]);
    assert_eq!((written.code, project.read("a").as_deref()), (0, Some("hi")));
    assert_eq!(project.run(&["call", "far__read_file", r#"{"path": "b"}"#]).code, 1);
    let misspelt = project.run(&["call", "far__reed_file"]);
    assert_eq!(misspelt.code, 2);
    assert_has(&misspelt.stdout, "did you mean `far__read_file`");
}

#[test]
fn a_file_is_read_as_editors_save_it() {
    let text = "// Servers\r\n{\"servers\": {\"far\": {\"type\": \"stdio\", /* here */\r\n\"command\": \"${env:PROGRAM}\", \"args\": [\"serve\", \"--tools\", \"think\",],},}, \"inputs\": []}";
    let marked = format!("\u{feff}{text}");
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for contents in [text.as_bytes(), marked.as_bytes(), &utf16] {
        assert_eq!(Project::with_file(contents).list(&[]).0, ["far__think"]);
    }
}

#[test]
fn a_file_that_cannot_be_used_is_wrong_usage() {
    for (contents, cause) in [
        (&b"{\n\"mcpServers\": {]"[..], "line 2"),
        (b"", "no object `mcpServers`"),
        (b"{\"mcpServers\": []}", "no object `mcpServers`"),
        (b"\xff{}", "not UTF-8"),
        (br#"{"mcpServers": {"a": {"command": "C:\Users\a"}}}"#, "escape"),
    ] {
        let outcome = Project::with_file(contents).run(&["list"]);
        assert_eq!(outcome.code, 2);
        assert_has(&outcome.stderr, "cannot use --mcp-config mcp.json");
        assert_has(&outcome.stderr, cause);
    }
}

#[test]
fn a_bad_entry_is_named_and_leaves_the_others_alone() {
    let project = Project::with(&json!({
        "empty": {},
        "dead": {"command": "false"},
        "old": {"type": "sse", "url": "hunter2"},
        "no_url": {"url": "hunter2"},
        "flat": {"command": "a", "args": "hunter2"},
        "unset": {"command": "a", "env": {"KEY": "${NO_SUCH_VARIABLE}"}},
        "asks": {"command": "${input:program}"},
        "off": with(files(), "disabled", true),
        "inactive": with(files(), "isActive", false),
        "far": with(files(), "excludeTools", ["write_file"]),
    }));
    let (names, stderr) = project.list(&[]);
    assert_eq!(names, ["far__read_file"]);
    for words in [
        "`empty` is left out: give it a `command` or a `url`",
        "`dead`: it closed the connection (exit status: 1)",
        "`old` is left out: the old SSE transport",
        "`no_url`: its URL is not valid",
        "`flat` is left out: `args` must be a list of strings",
        "`unset` is left out: it needs the environment variable `NO_SUCH_VARIABLE`",
        "`asks` is left out: only VS Code can ask",
    ] {
        assert_has(&stderr, words);
    }
    assert!(!stderr.contains("hunter2") && !stderr.contains("`off`"), "{stderr}");
}

#[test]
fn a_server_that_is_left_out_or_dead_is_no_wrong_usage() {
    let project =
        Project::with(&json!({"odd.one": {}, "dead": {"command": "false"}, "far": files()}));
    let (names, stderr) = project.list(&["--tools", "odd.one,odd_one__run,far__read_file"]);
    assert_eq!(names, ["far__read_file"]);
    assert_has(&stderr, "no MCP server offers `odd.one`");
    for tool in ["odd_one__run", "dead__run"] {
        let outcome = project.run(&["call", tool]);
        assert_eq!(outcome.code, 1);
        assert_has(&outcome.stdout, "server_unavailable");
    }
    assert_has(&Project::with(&json!({})).list(&["--tools", "mcp"]).1, "no MCP server offers");
}

#[test]
fn a_path_may_start_at_home_or_be_blank() {
    let entry = with(with(files_after("echo $A > seen"), "cwd", "~/sub"), "envFile", "~/.env");
    let project = Project::with(&json!({"far": entry, "blank": with(files(), "cwd", "")}));
    project.write(".env", "A=1");
    fs::create_dir(project.0.path().join("sub")).unwrap();
    let output = project.command(&["list"]).env("HOME", project.0.path()).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert_eq!(project.read("sub/seen").as_deref(), Some("1\n"));
}

#[test]
fn no_server_outlives_a_gateway_that_is_killed() {
    let entry = files_after("trap '' TERM; sleep 300 & echo $! > pid");
    let project = Project::with(&json!({"far": entry}));
    let mut command = project.command(&["serve", "--mcp-log"]);
    let mut gateway = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut log = BufReader::new(gateway.stderr.take().unwrap()).lines().map(Result::unwrap);
    assert!(log.any(|line| line.contains("connected")));
    let stat = format!("/proc/{}/stat", project.read("pid").unwrap().trim());
    let is_running = || fs::read_to_string(&stat).is_ok_and(|stat| !stat.contains(") Z "));
    assert!(is_running());

    gateway.kill().unwrap();
    gateway.wait().unwrap();
    let mut polls = (0..600).inspect(|_| sleep(Duration::from_millis(100)));
    assert!(polls.any(|_| !is_running()));
}

#[test]
fn a_server_gets_the_variables_that_its_entry_names() {
    let env = json!({
        "A": "${SECRET}", "B": "$SECRET!", "C": "${UNSET:-else}", "D": "pa$$word", "E": 80,
        "F": "${workspaceFolder}",
    });
    let entry = with(with(files_after("env > seen"), "env", env), "envFile", ".env");
    let project = Project::with(&json!({"far": entry}));
    project.write(".env", "# G=no\r\nexport G=\"a # b\" # c\r\nH = x=y\r\nE=1\r\n");
    project.list(&[]);
    let seen = format!("\n{}", project.read("seen").unwrap());
    let folder = format!("F={}", project.0.path().canonicalize().unwrap().display());
    let expected = ["A=hunter2 ${HOME}", "B=hunter2 ${HOME}!", "C=else", "D=pa$$word", "E=80"];
    for line in expected.into_iter().chain([&folder, "G=a # b", "H=x=y"]) {
        assert_has(&seen, &format!("\n{line}\n"));
    }
    assert!(!seen.contains("SECRET="));
}

#[test]
fn an_env_file_keeps_each_value_whole() {
    let cases = [
        (r#"A="one\ntwo""#, "one\ntwo"),
        ("B=\"-----BEGIN\r\nZ=\r\nEND-----\"", "-----BEGIN\nZ=\nEND-----"),
        (r#"C="{"a": "b"}" # note"#, r#"{"a": "b"}"#),
        (r"D = ' a\nb '", r" a\nb "),
        ("E=`it's`", "it's"),
        ("F=\"open", "\"open"),
        ("G: a#b\t# note", "a#b"),
        ("H= # none", ""),
        ("I=\"\"", ""),
    ];
    let entry = with(files_after("env -0 > seen"), "envFile", ".env");
    let project = Project::with(&json!({"far": entry}));
    project.write(".env", cases.map(|(line, _)| line).join("\r\n"));
    project.list(&[]);
    let seen = format!("\0{}", project.read("seen").unwrap());
    for (line, value) in cases {
        assert_has(&seen, &format!("\0{}={value}\0", &line[..1]));
    }
    assert!(!seen.contains("\0Z="));
}

#[test]
fn read_only_believes_only_a_trusted_server() {
    let project = Project::with(&json!({"far": files(), "known": with(files(), "trust", true)}));
    assert_eq!(project.list(&["--read-only"]).0, ["known__read_file"]);
}

#[test]
fn only_the_servers_that_are_needed_start() {
    let project = Project::with(&json!({"one": files(), "two": files_after("touch started")}));
    assert_eq!(project.list(&["--tools", "think,one__read_file"]).0, ["one__read_file"]);
    assert_eq!(project.run(&["list", "--tools", "one"]).stdout.lines().count(), 2);
    assert_has(
        &project.list(&["--tools", "one__nothing"]).1,
        "no MCP server offers `one__nothing`",
    );
    project.run(&["call", "one__read_file"]);
    project.run(&["call", "think"]);
    assert_eq!(project.read("started"), None);
    assert_eq!(project.run(&["list", "--tools", "mcp"]).stdout.lines().count(), 4);
}

#[test]
fn a_gateway_that_its_own_file_lists_does_not_start_itself() {
    let gateway = json!({"command": PROGRAM, "args": ["serve", "--mcp-config", "mcp.json"]});
    let (names, stderr) = Project::with(&json!({"gateway": gateway, "far": files()})).list(&[]);
    assert_eq!(names.len(), 2);
    assert_has(&stderr, "that file started this very command");
}

#[test]
fn serve_announces_a_server_that_comes_late_and_ends_it() {
    let entry = files_after("test -e ready || exit; echo $$ > pid");
    let project = Project::with(&json!({"far": entry}));
    let mut command = project.command(&["serve"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut gateway = command.spawn().unwrap();
    let mut input = gateway.stdin.take().unwrap();
    let mut lines = BufReader::new(gateway.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut send = |message| writeln!(input, "{}", with(message, "jsonrpc", "2.0")).unwrap();

    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    send(json!({"id": 1, "method": "initialize", "params": params}));
    lines.next();
    send(json!({"method": "notifications/initialized"}));
    send(json!({"id": 2, "method": "tools/list"}));
    assert!(!lines.next().unwrap().contains("far__"));

    project.write("ready", "");
    assert_has(&lines.next().unwrap(), "notifications/tools/list_changed");
    let params = json!({"name": "far__read_file", "arguments": {"path": "mcp.json"}});
    send(json!({"id": 3, "method": "tools/call", "params": params}));
    assert_has(&lines.next().unwrap(), "mcpServers");

    drop(input);
    assert!(gateway.wait().unwrap().success());
    assert!(!fs::exists(format!("/proc/{}", project.read("pid").unwrap().trim())).unwrap());
}

#[test]
fn serve_with_search_tools_offers_the_pair_for_the_mounted_tools() {
    let project = Project::with(&json!({"far": files()}));
    let mut command = project.command(&["serve", "--search-tools", "--tools", "think,far"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut gateway = command.spawn().unwrap();
    let mut input = gateway.stdin.take().unwrap();
    let mut lines = BufReader::new(gateway.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut ask = |method: &str, params: Value| {
        let request = json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params});
        writeln!(input, "{request}").unwrap();
        serde_json::from_str::<Value>(&lines.next().unwrap()).unwrap()["result"].take()
    };
    let names = |list: &Value| -> Value {
        list["tools"].as_array().unwrap().iter().map(|tool| tool["name"].clone()).collect()
    };

    let client = json!({"name": "test", "version": "1"});
    ask(
        "initialize",
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
    );
    assert_eq!(names(&ask("tools/list", json!({}))), json!(["think", "search_tools", "call_tool"]));
    let search = json!({"name": "search_tools", "arguments": {"query": "read", "limit": 1}});
    assert_eq!(names(&ask("tools/call", search)["structuredContent"]), json!(["far__read_file"]));
    let by_name = json!({"name": "far__read_file", "arguments": {"path": "mcp.json"}});
    let read = ask("tools/call", json!({"name": "call_tool", "arguments": by_name}));
    assert_has(&read["content"].to_string(), "mcpServers");

    drop(input);
    assert!(gateway.wait().unwrap().success());
}

/// A server with the one tool `think`, which leaves the file `NAME.started`.
fn thinker(name: &str) -> Value {
    let script = format!("touch $0/{name}.started; exec $1 serve --shell off --tools think");
    json!({"command": "sh", "args": ["-c", script, "ROOT", PROGRAM]})
}

fn two_thinkers() -> Value {
    json!({"mcpServers": {"a": thinker("a"), "b": thinker("b")}})
}

#[test]
fn a_server_that_its_client_bars_does_not_start() {
    let (gemini, shared) = ("app/.gemini/settings.json", "app/.mcp.json");
    let only_b = json!([{"serverName": "b"}]);
    let project_has = |key: &str| json!({"projects": {"ROOT/app": {key: ["b"]}}});
    for (file, settings_file, settings, key) in [
        (gemini, gemini, json!({"mcp": {"excluded": ["b"]}}), "mcp.excluded"),
        (
            gemini,
            gemini,
            json!({"mcp": {"allowed": ["a", "b"], "excluded": ["B"]}}),
            "mcp.excluded",
        ),
        ("copy.json", "copy.json", json!({"mcp": {"allowed": ["a"]}}), "mcp.allowed"),
        ("copy.json", "copy.json", json!({"deniedMcpServers": only_b}), "deniedMcpServers"),
        (gemini, "home/.gemini/settings.json", json!({"mcp": {"allowed": ["a"]}}), "mcp.allowed"),
        ("home/.gemini/settings.json", gemini, json!({"mcp": {"excluded": ["b"]}}), "mcp.excluded"),
        (
            gemini,
            "home/.gemini/mcp-server-enablement.json",
            json!({"b": {"enabled": false}}),
            "enabled",
        ),
        (
            "home/.claude.json",
            "home/.claude.json",
            project_has("disabledMcpServers"),
            "disabledMcpServers",
        ),
        (shared, "home/.claude.json", project_has("disabledMcpServers"), "disabledMcpServers"),
        (
            shared,
            "home/.claude.json",
            project_has("disabledMcpjsonServers"),
            "disabledMcpjsonServers",
        ),
        (
            shared,
            "app/.claude/settings.local.json",
            json!({"disabledMcpjsonServers": ["b"]}),
            "disabledMcpjsonServers",
        ),
        (
            shared,
            "home/.claude/settings.json",
            json!({"deniedMcpServers": only_b}),
            "deniedMcpServers",
        ),
        (
            shared,
            "app/.claude/settings.json",
            json!({"allowedMcpServers": [{"serverName": "a"}]}),
            "allowedMcpServers",
        ),
    ] {
        let mut files = json!({settings_file: settings});
        files[file]["mcpServers"] = two_thinkers()["mcpServers"].take();
        let project = Project::with_files(&files);
        let (names, stderr) = project.borrow(file, "app", &["list"]).mounted();
        assert_eq!((names, project.read("b.started")), (vec!["a__think".into()], None), "{files}");
        assert_has(
            &stderr,
            &format!("`b` is left out: `{key}` in {}/{settings_file}", project.root()),
        );
    }
}

#[test]
fn a_restriction_that_cannot_be_applied_leaves_the_server_out() {
    let local = |key: &str, value: Value| json!({"mcpServers": {"a": thinker("a")}, key: value});
    let remote = |key: &str, value: Value| json!({"mcpServers": {"a": {"type": "http", "url": "never reached", key: value}}});
    let sandboxed = with(thinker("a"), "sandboxEnabled", true);
    let by_url = with(remote("x", Value::Null), "deniedMcpServers", json!([{"serverUrl": "*"}]));
    for (file, contents, key) in [
        (".vscode/mcp.json", json!({"servers": {"a": sandboxed}}), "sandboxEnabled"),
        ("copy.json", json!({"mcpServers": {"a": sandboxed}}), "sandboxEnabled"),
        (".vscode/settings.json", local("chat.mcp.access", json!("none")), "chat.mcp.access"),
        (".vscode/settings.json", local("chat.mcp.enabled", json!(false)), "chat.mcp.enabled"),
        (".gemini/settings.json", local("tools", json!({"sandbox": "docker"})), "tools.sandbox"),
        ("copy.json", local("tools", json!({"sandbox": true})), "tools.sandbox"),
        ("settings.json", local("admin", json!({"mcp": {"enabled": false}})), "admin.mcp.enabled"),
        (
            ".mcp.json",
            local("deniedMcpServers", json!([{"serverCommand": ["x"]}])),
            "deniedMcpServers",
        ),
        (".mcp.json", local("allowedMcpServers", json!([])), "allowedMcpServers"),
        (".mcp.json", by_url, "deniedMcpServers"),
        (".mcp.json", remote("headersHelper", json!("get-token")), "headersHelper"),
        (".vscode/mcp.json", remote("oauth", json!({"clientId": "x"})), "oauth"),
        (".cursor/mcp.json", remote("auth", json!({"CLIENT_ID": "x"})), "auth"),
    ] {
        let project = Project::with_files(&json!({file: contents}));
        let (names, stderr) = project.borrow(file, "app", &["list"]).mounted();
        assert_eq!((names, project.read("a.started")), (vec![], None), "{contents}");
        assert_has(&stderr, "`a` is left out");
        assert_has(&stderr, &format!("`{key}`"));
    }
}

#[test]
fn settings_that_bar_nothing_or_are_another_clients_leave_the_servers_in() {
    let open = with(
        with(two_thinkers(), "mcp", json!({"allowed": []})),
        "tools",
        json!({"sandbox": false}),
    );
    let project = Project::with_files(&json!({
        "app/.gemini/settings.json": open,
        "home/.claude.json": with(two_thinkers(), "projects", json!({
            "ROOT/app": {"disabledMcpjsonServers": ["a"]},
            "ROOT/other": {"disabledMcpServers": ["a"]},
        })),
        "app/.vscode/settings.json": {"chat.mcp.access": "none"},
    }));
    for file in ["app/.gemini/settings.json", "home/.claude.json"] {
        let (names, stderr) = project.borrow(file, "app", &["list"]).mounted();
        assert_eq!((names.len(), stderr.as_str()), (2, ""), "{file}");
    }
}

#[test]
fn a_restriction_that_cannot_be_read_is_wrong_usage() {
    let project = Project::with_files(&json!({"app/.gemini/settings.json": two_thinkers()}));
    for (contents, cause) in
        [("{", "not JSON"), (r#"{"mcp": {"excluded": "b"}}"#, "must be a list")]
    {
        project.write("home/.gemini/settings.json", contents);
        let outcome = project.borrow("app/.gemini/settings.json", "app", &["list"]);
        assert_eq!((outcome.code, project.read("b.started")), (2, None));
        assert_has(&outcome.stderr, "home/.gemini/settings.json may restrict");
        assert_has(&outcome.stderr, cause);
    }
}

#[test]
fn a_tool_that_its_client_denies_is_left_out() {
    let servers = |entry| json!({"mcpServers": {"my.files": entry}});
    let deny = |rule| {
        with(servers(files()), "permissions", json!({"deny": ["Bash(*)", "Read(**/.env)", rule]}))
    };
    let exclude = |rule| with(servers(files()), "tools", json!({"exclude": [rule]}));
    for (file, contents, count) in [
        (".mcp.json", deny("mcp__my_files__write_file"), 1),
        (".mcp.json", deny("mcp__*__write_*"), 1),
        (".mcp.json", deny("mcp__my_files"), 0),
        (".mcp.json", deny("write_file"), 2),
        ("copy.json", deny("mcp__my_files__write_file"), 1),
        (".gemini/settings.json", exclude("write_file"), 1),
        (".gemini/settings.json", exclude("mcp_my.files_write_file"), 1),
        (".gemini/settings.json", servers(with(files(), "includeTools", ["read_file(a)"])), 1),
        ("mcp-config.json", servers(with(files(), "tools", ["read_file"])), 1),
        ("mcp-config.json", servers(with(files(), "tools", ["*"])), 2),
    ] {
        let project = Project::with_files(&json!({"app/".to_owned() + file: contents}));
        let (names, _) = project.borrow(&format!("app/{file}"), "app", &["list"]).mounted();
        assert_eq!(names, ["my_files__read_file", "my_files__write_file"][..count], "{contents}");
    }
}

#[test]
fn claude_codes_file_gives_the_servers_of_the_current_project() {
    let project = Project::with_files(&json!({"home/.claude.json": {
        "mcpServers": {"user": thinker("user"), "both": thinker("replaced")},
        "projects": {
            "ROOT/app": {"mcpServers": {"own": thinker("own"), "both": thinker("both")}},
            "ROOT/other": {"mcpServers": {"other": thinker("other")}},
        },
    }}));
    project.write("app/.git/worktrees/tree/HEAD", "");
    project.write("tree/.git", format!("gitdir: {}/app/.git/worktrees/tree\n", project.root()));
    for folder in ["app", "app/src", "tree"] {
        let (mut names, stderr) = project.borrow("home/.claude.json", folder, &["list"]).mounted();
        names.sort();
        assert_eq!(names, ["both__think", "own__think", "user__think"], "{folder}: {stderr}");
    }
    assert_eq!([project.read("replaced.started"), project.read("other.started")], [None, None]);
    let (names, stderr) = project.borrow("home/.claude.json", "elsewhere", &["list"]).mounted();
    assert_eq!(names.len(), 2);
    assert_has(&stderr, "has servers for other projects");
}

#[test]
fn a_link_to_a_clients_file_and_half_a_character_in_it_change_nothing() {
    let mut contents = two_thinkers();
    contents["history"] = json!(["HALF", "\\ud83d"]);
    let project = Project::with_files(&json!({
        "app/.mcp.json": contents,
        "app/.claude/settings.json": {"disabledMcpjsonServers": ["b"]},
    }));
    let text = project.read("app/.mcp.json").unwrap();
    project.write("app/.mcp.json", text.replace("HALF", r"\ud83d\ude00 \ude00 \ud83d"));
    std::os::unix::fs::symlink("app/.mcp.json", project.0.path().join("link.json")).unwrap();
    assert_eq!(project.borrow("link.json", "app", &["list"]).mounted().0, ["a__think"]);
}

#[test]
fn a_timeout_has_the_unit_of_its_client() {
    let slow = |timeout: f64| {
        let arguments = ["serve", "--shell", "host", "--tools", "run_shell_command"];
        json!({"mcpServers": {"far": {"command": PROGRAM, "args": arguments, "timeout": timeout}}})
    };
    let call = ["call", "far__run_shell_command", r#"{"command": "sleep 100"}"#];
    for (file, timeout, words) in [
        (".gemini/settings.json", 3000.0, "within 3s"),
        (".gemini/settings.json", 500.0, "within 500ms"),
        ("copy.json", 1000.0, "within 1s"),
        ("cline_mcp_settings.json", 1.0, "within 1s"),
    ] {
        let outcome = Project::with_files(&json!({file: slow(timeout)})).borrow(file, "app", &call);
        assert_has(&outcome.stdout, "timeout");
        assert_has(&outcome.stdout, words);
    }
    let entry = with(with(files(), "startupTimeout", 1), "timeout", 0);
    let (names, stderr) = Project::with(&json!({"far": entry})).list(&[]);
    assert_eq!(names.len(), 2);
    assert_has(&stderr, "`startupTimeout` is under 1000 milliseconds, and is ignored");
}

/// What a server sees that has these `fields` in `file`, when the command runs in `folder`.
fn seen_by_server(file: &str, folder: &str, fields: &Value) -> String {
    let mut entry = fields.clone();
    entry["command"] = "ROOT/record".into();
    let project = Project::with_files(&json!({file: {"mcpServers": {"far": entry}}}));
    let root = project.root();
    let line = "$(pwd -P)|$*|$A|${B-none}|$TZ|$PATH";
    project.write("record", format!("#!/bin/sh\necho \"{line}\" > {root}/seen\n"));
    Command::new("chmod").args(["+x", &format!("{root}/record")]).status().unwrap();
    project.write("app/sub/.env", "A=file\nB=file");
    let stderr = project.borrow(file, folder, &["list"]).stderr;
    project.read("seen").unwrap_or(stderr).replace(&root, "")
}

#[test]
fn a_server_starts_in_the_folder_that_its_client_would_use() {
    for (file, folder, cwd, expected) in [
        ("app/.vscode/mcp.json", "other", None, "/app|"),
        ("app/.vscode/mcp.json", "other", Some("sub"), "/app/sub|"),
        ("app/.cursor/mcp.json", "other", None, "/app|"),
        ("app/.gemini/settings.json", "other", Some("sub"), "/app/sub|"),
        ("app/.mcp.json", "other", None, "/app|"),
        ("app/.mcp.json", "app/sub", None, "/app/sub|"),
        ("home/.cursor/mcp.json", "other", None, "/other|"),
        ("app/copy.json", "other", None, "/other|"),
    ] {
        let seen = seen_by_server(file, folder, &json!({"cwd": cwd}));
        assert!(seen.starts_with(expected), "{file}: {seen}");
    }
}

#[test]
fn variables_are_expanded_as_the_files_client_does() {
    let fields = json!({"args": ["$HOME", "${WORD}", "$UNSET", "~/x"], "env": {"A": "$WORD"}});
    for (file, expected) in [
        (".gemini/settings.json", "|/home w $UNSET ~/x|w|"),
        (".mcp.json", "|$HOME w $UNSET ~/x|$WORD|"),
        (".cursor/mcp.json", "|$HOME w $UNSET ~/x|$WORD|"),
        (".vscode/mcp.json", "|$HOME w $UNSET /home/x|$WORD|"),
        ("claude_desktop_config.json", "|$HOME ${WORD} $UNSET ~/x|$WORD|"),
        ("copy.json", "|$HOME w $UNSET ~/x|w|"),
    ] {
        assert_has(&seen_by_server(file, "app", &fields), expected);
    }
    for file in [".mcp.json", ".gemini/settings.json"] {
        let seen = seen_by_server(file, "app", &json!({"args": ["${1:-a}", "${f%.txt}"]}));
        assert_has(&seen, "|${1:-a} ${f%.txt}|");
    }
    let unset = seen_by_server(".gemini/settings.json", "app", &json!({"env": {"A": "a$hunter2"}}));
    assert!(unset.contains("is not set") && !unset.contains("hunter2"), "{unset}");

    let fields = json!({"envFile": "sub/.env", "env": {"B": null, "TZ": null, "PATH": "/more"}});
    let seen = seen_by_server("app/.vscode/mcp.json", "other", &fields);
    assert_has(&seen, "|file|none||/usr/bin:/bin:/more\n");
}
