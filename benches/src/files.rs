//! The file tools: search beside ripgrep, the scan for undo beside `git status`, memory, and how edits grow.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::client::Client;
use crate::measure::{
    Contender, cargo, duration, median, output, project, race, seconds, table, tool_std, workplace,
};

pub fn run() -> Result<()> {
    let binary = tool_std()?;
    let tree = workplace("sources")?;
    cargo(&project(), &["vendor", "--locked", &tree.to_string_lossy()])?;
    search(&binary, &tree)?;
    scan(&binary, &tree)?;
    read(&binary)?;
    patch(&binary)?;
    edit(&binary)
}

fn search(binary: &Path, tree: &Path) -> Result<()> {
    let ripgrep = |arguments: &[&str]| {
        // The same files as the tools see: hidden ones too, and only the tree's own ignore files.
        let same_files = [
            "--no-config",
            "--hidden",
            "--no-require-git",
            "--no-ignore-parent",
            "--no-ignore-global",
            "--no-ignore-dot",
        ];
        output(Command::new("rg").args(same_files).args(arguments).current_dir(tree))
    };
    let files = ripgrep(&["--files"])?.lines().count();
    ensure!(files >= 10_000, "the tree has only {files} files");
    let version = ripgrep(&["--version"])?.split_whitespace().take(2).collect::<Vec<_>>().join(" ");
    table(&[&format!("{files} files"), &version, "In `serve`", "With `call`"]);
    let mut server = serve(binary, tree)?;
    // A command waits for the copy of the tree, which would otherwise run beside the searches.
    server.call("run_shell_command", &json!({"command": "true"}), false)?;
    let cases: [(&str, &str, Value, &[&str]); 4] = [
        (
            "A rare word",
            "search_files",
            json!({"pattern": "fn to_ascii_lowercase"}),
            &["-n", "fn to_ascii_lowercase"],
        ),
        (
            "A regular expression",
            "search_files",
            json!({"pattern": r"impl\s+\w+Visitor\b"}),
            &["-n", r"impl\s+\w+Visitor\b"],
        ),
        (
            "Counts of a common word",
            "search_files",
            json!({"pattern": "unsafe", "mode": "count"}),
            &["-c", "unsafe"],
        ),
        (
            "Files by name",
            "find_files",
            json!({"pattern": "**/build.rs"}),
            &["--files", "-g", "**/build.rs"],
        ),
    ];
    for (label, tool, arguments, flags) in cases {
        let ours = || {
            output(
                Command::new(binary).args(["call", tool, &arguments.to_string()]).current_dir(tree),
            )
        };
        // The tools print one page. Where that is not all, a last line in brackets has the count.
        let (page, found) = (ours()?, ripgrep(flags)?.lines().count());
        let last = page.lines().next_back().unwrap_or_default();
        let totals =
            if last.starts_with('[') { last.to_owned() } else { page.lines().count().to_string() };
        let mut numbers = totals.split(|c: char| !c.is_ascii_digit());
        ensure!(
            numbers.any(|number| number == found.to_string()),
            "ripgrep found {found}, but: {totals}"
        );
        let times = race(
            21,
            &mut [
                Box::new(|| seconds(|| ripgrep(flags))) as Contender<'_>,
                Box::new(|| seconds(|| server.call(tool, &arguments, false))),
                Box::new(|| seconds(ours)),
            ],
        )?;
        println!(
            "| {label} | {} | {:.2}x | {:.2}x |",
            duration(times[0]),
            times[1] / times[0],
            times[2] / times[0]
        );
    }
    Ok(())
}

/// A command scans the tree twice, so a scan is half of what the tree adds to `true`. For `call`,
/// that includes loading the index.
fn scan(binary: &Path, tree: &Path) -> Result<()> {
    let (state, empty) = (workplace("state")?, workplace("files")?);
    let git = |arguments: &[&str]| {
        let author = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com"];
        // Git would otherwise pack the new objects in the background, during the measurement.
        let alone = ["-c", "gc.auto=0", "-c", "maintenance.auto=false"];
        output(Command::new("git").args(author).args(alone).args(arguments).current_dir(tree))
    };
    for arguments in [&["init"][..], &["add", "--all"], &["commit", "--quiet", "--message", "All"]]
    {
        git(arguments)?;
    }
    let tool_std = |root: &Path| {
        let mut command = Command::new(binary);
        command.current_dir(root).args(["--shell", "host", "--state-dir"]).arg(&state);
        command
    };
    let nothing = json!({"command": "true"});
    let call = |root| {
        seconds(|| output(tool_std(root).args(["call", "run_shell_command", &nothing.to_string()])))
    };
    println!("\nThe first command copies the tree, and takes {}.", duration(call(tree)?));

    // A tree that is past a limit would not be scanned, and would seem fast.
    for (command, report) in [("touch probe", "created `probe`"), ("rm probe", "removed `probe`")] {
        let arguments = json!({"command": command}).to_string();
        let result = output(tool_std(tree).args(["call", "run_shell_command", &arguments]))?;
        ensure!(result.contains(report), "the scan missed `{command}`: {result}");
    }

    let start = |root| Client::start(tool_std(root).arg("serve"));
    let (mut in_tree, mut in_empty) = (start(tree)?, start(&empty)?);
    let times = race(
        21,
        &mut [
            Box::new(|| seconds(|| git(&["status", "--porcelain"]))) as Contender<'_>,
            Box::new(|| seconds(|| in_tree.call("run_shell_command", &nothing, false))),
            Box::new(|| seconds(|| in_empty.call("run_shell_command", &nothing, false))),
            Box::new(|| call(tree)),
            Box::new(|| call(&empty)),
        ],
    )?;
    table(&["", "One scan", "`git status`", "Ratio"]);
    for (label, with_tree, without) in [("`serve`", 1, 2), ("`call`", 3, 4)] {
        let scan = (times[with_tree] - times[without]) / 2.0;
        println!(
            "| {label} | {} | {} | {:.2}x |",
            duration(scan),
            duration(times[0]),
            scan / times[0]
        );
    }
    fs::remove_dir_all(tree.join(".git"))?;
    Ok(fs::remove_dir_all(state)?)
}

fn patch(binary: &Path) -> Result<()> {
    table(&["`apply_patch` on files of 50 MB", "Time", "Peak memory of the server"]);
    let content = numbered_lines(1_000_000);
    for (label, files, section) in [
        ("Delete 40", 40, "*** Delete File: NAME\n"),
        ("Move 10", 10, "*** Update File: NAME\n*** Move to: moved-NAME\n"),
        (
            "Edit 10",
            10,
            "*** Update File: NAME\n-    let value_00000001 = compute(00000001, options);\n+x\n",
        ),
    ] {
        let (root, mut patch) = (workplace("files")?, String::from("*** Begin Patch\n"));
        for number in 0..files {
            fs::write(root.join(number.to_string()), &content)?;
            patch += &section.replace("NAME", &number.to_string());
        }
        let (mut server, arguments) =
            (serve(binary, &root)?, json!({"patch": patch + "*** End Patch"}));
        let time = seconds(|| server.call("apply_patch", &arguments, false))?;
        println!("| {label} | {} | {:.1} MiB |", duration(time), server.memory("VmHWM")?);
        fs::remove_dir_all(root)?;
    }
    Ok(())
}

fn numbered_lines(count: usize) -> String {
    (0..count).fold(String::new(), |mut text, n| {
        _ = writeln!(text, "    let value_{n:08} = compute({n:08}, options);");
        text
    })
}

fn serve(binary: &Path, root: &Path) -> Result<Client> {
    Client::start(Command::new(binary).arg("serve").current_dir(root))
}

fn read(binary: &Path) -> Result<()> {
    let root = workplace("files")?;
    fs::write(root.join("lines"), numbered_lines(4_000_000))?;
    fs::write(root.join("line"), "x".repeat(200_000_000))?;
    table(&["`read_file` of 200 MB", "Time", "Peak memory of the server"]);
    for (label, arguments) in [
        ("The start", json!({"path": "lines"})),
        ("The end", json!({"path": "lines", "offset": 3_999_000})),
        ("All in one line", json!({"path": "line"})),
    ] {
        let mut server = serve(binary, &root)?;
        let time = seconds(|| server.call("read_file", &arguments, false))?;
        println!("| {label} | {} | {:.1} MiB |", duration(time), server.memory("VmHWM")?);
    }
    Ok(fs::remove_dir_all(root)?)
}

fn edit(binary: &Path) -> Result<()> {
    let root = workplace("files")?;
    let mut server = serve(binary, &root)?;
    table(&["`edit_file`", "5 MB", "50 MB", "Ratio"]);
    for (label, old, misses) in [
        ("A hit", "value_00050000 = compute", false),
        ("A miss", "let value = compute(1, options);\nreturn;", true),
    ] {
        let mut time = |lines| -> Result<f64> {
            let once = |_| {
                fs::write(root.join("code"), numbered_lines(lines))?;
                server.call("read_file", &json!({"path": "code", "limit": 1}), false)?;
                seconds(|| {
                    server.call(
                        "edit_file",
                        &json!({"path": "code", "old_string": old, "new_string": "x"}),
                        misses,
                    )
                })
            };
            Ok(median((0..5).map(once).collect::<Result<_>>()?))
        };
        let (small, large) = (time(100_000)?, time(1_000_000)?);
        println!("| {label} | {} | {} | {:.1}x |", duration(small), duration(large), large / small);
    }
    Ok(fs::remove_dir_all(root)?)
}
