use std::thread;
use std::time::Duration;

use serde_json::json;
use tool_core::Context;

use crate::support::{Outcome, Project, assert_has, utf16};
use crate::user::made_up_home;

fn sample() -> Project {
    let project = Project::new();
    project.put("b.txt", "Hit one\nmiss\nhit two hit\n");
    project.put("a/c.rs", "hit(1)\n");
    project.put("none", "miss\n");
    project
}

#[test]
fn hits_come_sorted_with_the_numbers_of_files() {
    let project = sample();
    let coverage = "3 files searched, 0 skipped]";
    assert_eq!(
        project.search(json!({"pattern": "h.t"})),
        format!("a/c.rs:1:hit(1)\nb.txt:3:hit two hit\n[2 hits in 2 files. {coverage}")
    );
    assert_eq!(
        project.search(json!({"pattern": "hit", "mode": "files"})),
        format!("a/c.rs\nb.txt\n[Hits in 2 files. {coverage}")
    );
    let counted = project.search(json!({"pattern": "hit", "mode": "count", "ignore_case": true}));
    assert_eq!(counted, format!("a/c.rs:1\nb.txt:2\n[3 hits in 2 files. {coverage}"));
    assert_eq!(project.search(json!({"pattern": "absent"})), format!("[No matches. {coverage}"));
}

#[test]
fn path_glob_and_literal_narrow_the_search() {
    let project = sample();
    for arguments in [
        json!({"pattern": "hit", "path": "a"}),
        json!({"pattern": "hit", "path": "a/c.rs"}),
        json!({"pattern": "hit", "glob": "*.rs"}),
        json!({"pattern": "hit(", "literal": true}),
    ] {
        assert!(project.search(arguments).starts_with("a/c.rs:1:hit(1)\n[1 hit in 1 file."));
    }
}

#[test]
fn a_search_that_could_find_nothing_says_why() {
    let project = sample();
    project.call("search_files", json!({"pattern": "hit", "path": "missing"})).fails("not_found");
    assert_has(
        project.search(json!({"pattern": "hit", "glob": "*.py"})),
        "No file was searched: the glob selects none",
    );
    assert_has(
        project.call("search_files", json!({"pattern": "hit("})).fails("invalid_input"),
        "unclosed group",
    );
    assert_has(
        project.call("search_files", json!({"pattern": "a\\nb"})).fails("invalid_input"),
        "within one line",
    );
}

#[test]
fn a_binary_or_unreadable_file_is_counted_as_skipped() {
    if made_up_home(&[]).is_none() {
        return;
    }
    let project = Project::new();
    project.put("binary", b"hit\n\0");
    project.put("text", "hit\n");
    assert_eq!(
        project.search(json!({"pattern": "hit"})),
        "text:1:hit\n[1 hit in 1 file. 1 file searched, 1 skipped (1 binary)]"
    );
    project.put("locked/inner", "hit\n");
    project.set_mode("locked", 0o000);
    project.set_mode("text", 0o000);
    let report = project.search(json!({"pattern": "hit"}));
    project.set_mode("locked", 0o755);
    assert_has(&report, "2 skipped (1 binary, 1 unreadable");
    assert_has(&report, "1 folder could not be read");
}

#[test]
fn a_hit_in_a_long_line_gets_a_window_around_it() {
    let project = Project::new();
    project.put("a", format!("{0}needle{0}\n", "é".repeat(4500)));
    let report = project.search(json!({"pattern": "needle"}));
    assert!(
        report.starts_with("a:1:[…]éé")
            && report.contains("ééneedleéé")
            && report.contains("éé[…] [column 4501]\n"),
        "{report}"
    );
    assert!(report.chars().count() < 600);
}

#[test]
fn context_is_joined_where_it_meets_and_split_where_it_does_not() {
    let project = Project::new();
    project.put("a", "1\nhit\nhit\n4\n5\nhit\n7\n8\n9\nhit\n");
    project.put("b", "hit\n2\n3\n");
    let search = |offset, limit| {
        project.search(json!({"pattern": "hit", "context": 1, "offset": offset, "limit": limit}))
    };
    let all = "a-1-1\na:2:hit\na:3:hit\na-4-4\na-5-5\na:6:hit\na-7-7\n--\na-9-9\na:10:hit\n--\nb:1:hit\nb-2-2\n[5 hits";
    assert!(search(0, 9).starts_with(all), "{}", search(0, 9));
    assert!(search(1, 1).starts_with("a-2-hit\na:3:hit\na-4-4\n[5 hits"), "{}", search(1, 1));
}

#[test]
fn ripgreps_flags_choose_the_context_and_the_numbers() {
    let project = Project::new();
    project.put("a", "1\nhit\n3\n4\n5\nhit\n7\n");
    for (mut arguments, lines) in [
        (json!({"-n": true}), "a:2:hit\na:6:hit"),
        (json!({"-n": false}), "a:hit\na:hit"),
        (json!({"-A": 1}), "a:2:hit\na-3-3\n--\na:6:hit\na-7-7"),
        (json!({"-B": 1}), "a-1-1\na:2:hit\n--\na-5-5\na:6:hit"),
        (json!({"-C": 2, "-B": 0}), "a:2:hit\na-3-3\na-4-4\n--\na:6:hit\na-7-7"),
        (json!({"-B": 1, "limit": 1}), "a-1-1\na:2:hit"),
        (json!({"-A": 5, "offset": 1}), "a:6:hit\na-7-7"),
        (json!({"-B": 4, "offset": 1}), "a-2-hit\na-3-3\na-4-4\na-5-5\na:6:hit"),
    ] {
        arguments["pattern"] = "hit".into();
        assert_eq!(project.search(arguments).split_once("\n[").unwrap().0, lines);
    }
}

#[test]
fn a_type_selects_files_by_ripgreps_name_or_by_an_extension() {
    let project = Project::new();
    for path in ["a.rs", "b.ts", "sub/c.tsx", "d.txt"] {
        project.put(path, "hit");
    }
    let search = |kind: &str| {
        project.call("search_files", json!({"pattern": "hit", "type": kind, "mode": "files"}))
    };
    for (kind, start) in [
        ("rust", "a.rs\n["),
        (".rs", "a.rs\n["),
        ("TypeScript", "b.ts\nsub/c.tsx\n["),
        ("tsx", "sub/c.tsx\n["),
        ("python", "[No file was searched: none of that type"),
    ] {
        assert!(search(kind).ok().starts_with(start), "{}", search(kind).text());
    }
    assert_has(search("prose").fails("invalid_input"), "`glob`");
}

#[test]
fn following_the_offsets_gives_every_hit_once() {
    let project = Project::with(|builder| builder.max_output_bytes(1024).max_search_hits(70));
    let mut expected = Vec::new();
    for file in 10..60 {
        let line = "hit".repeat(1 + file / 40 * 9);
        project.put(&file.to_string(), format!("{line}\nmiss\n").repeat(file % 13));
        expected.extend((0..file % 13).map(|n| format!("{file}:{}:{line}", 2 * n + 1)));
    }
    let (mut seen, mut offset) = (Vec::new(), Some(0));
    while let Some(at) = offset {
        let page = project.search(json!({"pattern": "hit", "offset": at}));
        let (hits, footer) = page.rsplit_once('[').unwrap();
        assert!(hits.len() <= 1024 && hits.lines().count() <= 70);
        seen.extend(hits.lines().map(str::to_owned));
        offset = footer
            .split_once("offset ")
            .map(|(_, next)| next.trim_end_matches(']').parse::<usize>().unwrap());
    }
    assert_eq!(seen, expected);
}

#[test]
fn a_large_file_is_searched_to_its_end_and_200_hits_are_shown() {
    let project = Project::new();
    project.put("a", "filler\n".repeat(30_000) + "last");
    assert!(project.search(json!({"pattern": "last"})).starts_with("a:30001:last\n"));
    assert_has(
        project.search(json!({"pattern": "filler"})),
        "a:200:filler\n[30000 hits in 1 file.",
    );
}

#[test]
fn anchors_mean_the_same_with_any_line_ending() {
    let project = Project::new();
    for text in ["one\n\nthree\n", "one\r\n\r\nthree\r\n"] {
        project.put("a", text);
        for (pattern, hit) in [
            ("^$", "a:2:\n[1 hit"),
            (r"^\s*$", "a:2:\n[1 hit"),
            ("ne$", "a:1:one\n[1 hit"),
            (r"ee\r?$", "a:3:three\n[1 hit"),
        ] {
            assert!(
                project.search(json!({"pattern": pattern})).starts_with(hit),
                "{pattern} in {text:?}"
            );
        }
    }
}

#[test]
fn a_search_and_a_read_count_the_same_lines_in_a_progress_log() {
    let project = Project::new();
    project.put("log", "10%..\r".repeat(2000) + "done\nERROR here\n");
    assert_has(project.search(json!({"pattern": "ERROR"})), "log:2002:ERROR here");
    let page = project.call("read_file", json!({"path": "log", "offset": 2002}));
    assert_has(page.text(), "2002\tERROR here");
}

#[test]
fn each_hit_in_a_long_line_is_counted_and_has_its_column() {
    let project = Project::new();
    project.put("a", format!("top\n{}\nend\n", format!("{}hit", "é".repeat(997)).repeat(20)));
    let report = project.search(json!({"pattern": "hit"}));
    for column in (998..20_000).step_by(1000) {
        assert_has(&report, &format!(" [column {column}]\n"));
    }
    assert_has(&report, "[20 hits in 1 file.");
    assert_has(project.search(json!({"pattern": "hit", "mode": "count"})), "a:20\n");
    assert_has(project.search(json!({"pattern": "x*", "mode": "count"})), "a:3\n");

    let page = project.search(json!({"pattern": "hit", "offset": 18, "context": 1}));
    let starts: Vec<_> = page.lines().map(|line| &line[..4]).collect();
    assert_eq!(starts, ["a-1-", "a:2:", "a:2:", "a-3-", "[20 "], "{page}");
}

#[test]
fn a_huge_line_gives_the_same_hits_as_a_short_one() {
    let project = Project::new();
    // The words lie across the borders of the pieces in which such a line is searched.
    let gap = " ".repeat(65_536 - 6);
    project.put("a", format!("start{gap}word{gap}  слово{gap}words{gap}end\r\nend\r\n"));
    for (pattern, columns) in [
        ("word", &[65_536, 196_607][..]),
        (r"\bword\b", &[65_536]),
        (r"\bсл\w+", &[131_072]),
        (r"w[a-z]+", &[65_536, 196_607]),
        (r"^start.*end$", &[1]),
        (r"^start.{9}|d {2}", &[1, 65_539]),
        (r"end\s+end|^ +|word +$", &[]),
    ] {
        let report = project.search(json!({"pattern": pattern}));
        let found: Vec<usize> = report
            .lines()
            .filter_map(|line| line.split_once("[column ")?.1.trim_end_matches(']').parse().ok())
            .collect();
        assert_eq!(found, columns, "{pattern}");
    }
}

#[test]
fn a_cancelled_search_stops_inside_a_huge_line() {
    let project = Project::new();
    let mut state = 1_u32;
    let letters = (0..10_000_000).map(|_| {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        if state >> 31 == 0 { 'a' } else { 'b' }
    });
    project.put("a", letters.collect::<String>());
    let (cx, tools) = (Context::new(), project.toolbox.all_tools());
    let mut registry = tool_core::Registry::new();
    registry.register_all(tools).unwrap();
    let call =
        tool_core::ToolCall::from_value("search_files", &json!({"pattern": "a[ab]{900}[^ab]"}));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            thread::sleep(Duration::from_millis(500));
            cx.cancel();
        });
        runtime.block_on(registry.execute_with(&call, &cx)).fails("cancelled");
    });
    // This waits for the search's thread, which would need many minutes for the whole line.
    let (done, dropped) = std::sync::mpsc::channel();
    thread::spawn(move || {
        drop(runtime);
        done.send(())
    });
    dropped.recv_timeout(Duration::from_mins(1)).unwrap();
}

#[test]
fn multiline_lets_a_match_span_lines_with_any_ending() {
    let project = Project::new();
    let text = "fn a(\n  x,\n)\nfn b(\n)\nother\nlast\n";
    let crlf = text.replace('\n', "\r\n");
    for file in
        [text.into(), text.replace('\n', "\r").into(), utf16(&crlf, u16::to_le_bytes), crlf.into()]
    {
        project.put("a", file);
        let search = |offset| {
            project.search(json!({"pattern": r"fn \w\(\n[^)]*\)", "multiline": true, "context": 1, "offset": offset}))
        };
        assert_has(
            search(0),
            "a:1:fn a(\na:2:  x,\na:3:)\na:4:fn b(\na:5:)\na-6-other\n[2 hits in 1 file.",
        );
        assert!(search(1).starts_with("a-3-)\na:4:fn b(\na:5:)\na-6-other\n["), "{}", search(1));
    }
    assert_has(
        project.search(json!({"pattern": r"r\r\nl", "multiline": true})),
        "a:6:other\na:7:last\n[1 hit",
    );

    project.put("a", "x\n".repeat(100_000));
    let all = project.search(json!({"pattern": "(?s)x.*", "multiline": true}));
    assert_has(all, "a:50:x\n[… the match goes on to line 100000]\n[1 hit");
}

#[test]
fn other_agents_names_for_the_parameters_are_taken() {
    let project = sample();
    let theirs = json!({"pattern": "HIT", "include": "*.txt", "-i": true, "output_mode": "files_with_matches", "head_limit": 5});
    assert!(project.search(theirs).starts_with("b.txt\n[Hits in 1 file."));
    assert_eq!(project.call("find_files", json!({"glob": "*", "dir_path": "a"})).ok(), "a/c.rs");
}
