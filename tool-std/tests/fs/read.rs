use std::fmt::Write;

use serde_json::json;

use crate::support::{Outcome, Project, assert_has, is_root, utf16, version_in};

#[test]
fn gives_numbered_lines_and_the_version_that_a_write_gave() {
    let project = Project::new();
    let version =
        project.write("a.txt", "one\n\nthree").json()["version"].as_str().unwrap().to_owned();
    assert_eq!(
        project.read("a.txt").ok(),
        format!("1\tone\n2\t\n3\tthree\n[Lines 1-3 of 3; version {version}]")
    );
}

#[test]
fn a_range_says_how_to_get_the_rest_and_has_the_version_of_the_whole() {
    let project = Project::new();
    project.put("a", "a\nb\nc\nd\n");
    let whole = project.read("a");
    let expected = format!(
        "2\tb\n3\tc\n[Lines 2-3 of 4; version {}. Continue with offset 4]",
        version_in(whole.ok())
    );
    assert_eq!(
        project.call("read_file", json!({"path": "a", "offset": 2, "limit": 2})).ok(),
        expected
    );
    assert_has(
        project.call("read_file", json!({"path": "a", "offset": 5})).fails("invalid_input"),
        "has 4 lines",
    );
    project
        .call("read_file", json!({"path": "a", "offset": u64::MAX, "limit": u64::MAX}))
        .fails("invalid_input");
    project.call("read_file", json!({"path": "a", "offset": 0})).fails("invalid_input");
}

#[test]
fn an_empty_file_says_so() {
    let project = Project::new();
    project.put("empty", "");
    assert!(project.read("empty").ok().starts_with("[Empty file; version "));
}

#[test]
fn the_default_bounds_are_2000_lines_50_kib_and_2000_characters() {
    let project = Project::new();
    project.put("short", "x\n".repeat(2500));
    assert_has(
        project.call("read_file", json!({"path": "short", "limit": 9999})).ok(),
        "Continue with offset 2001",
    );

    project.put("wide", format!("{}\n", "x".repeat(1000)).repeat(100));
    assert_has(project.read("wide").ok(), "[Lines 1-51 of 100");

    project.put("long", format!("{0}\r\n{0}é\r\n", "é".repeat(2000)));
    assert_has(
        project.read("long").ok(),
        &format!("1\t{0}\n2\t{0}[… 1 more characters]\n", "é".repeat(2000)),
    );
}

#[test]
fn following_the_offsets_gives_every_line_once() {
    let project = Project::with(|builder| builder.max_read_bytes(20_000).max_read_lines(900));
    let lines: Vec<_> = (0..6000).map(|n| "日本é".repeat(n % 9)).collect();
    project.put("a", lines.join("\r\n"));
    let (mut seen, mut offset) = (String::new(), Some(1));
    while let Some(at) = offset {
        let page = project.call("read_file", json!({"path": "a", "offset": at}));
        let (body, footer) = page.ok().rsplit_once('[').unwrap();
        seen.push_str(body);
        offset = footer
            .split_once("offset ")
            .map(|(_, next)| next.trim_end_matches(']').parse::<usize>().unwrap());
    }
    let expected = lines.iter().zip(1..).fold(String::new(), |mut all, (line, n)| {
        writeln!(all, "{n}\t{line}").unwrap();
        all
    });
    assert_eq!(seen, expected);
}

#[test]
fn a_line_of_5_mb_gives_a_bounded_reply() {
    let project = Project::new();
    project.put("a", "x".repeat(5_000_000) + "\nend\n");
    let read = project.read("a");
    assert!(read.ok().len() < 2300);
    assert_has(read.ok(), "[… 4998000 more characters]\n2\tend\n");
    assert_has(read.ok(), "search_files");
}

#[test]
fn a_bom_decides_the_encoding_and_a_label_serves_without_one() {
    let project = Project::new();
    for bytes in [
        "\u{FEFF}naïve\n".into(),
        utf16("naïve\n", u16::to_le_bytes),
        utf16("naïve\n", u16::to_be_bytes),
    ] {
        project.put("a", bytes);
        assert_has(
            project.call("read_file", json!({"path": "a", "encoding": "latin1"})).ok(),
            "1\tnaïve\n[",
        );
    }
    project.put("a", b"na\xEFve\n");
    assert_has(project.read("a").ok(), "1\tna\u{FFFD}ve\n");
    assert_has(project.read("a").ok(), "not valid UTF-8");
    let labelled = project.call("read_file", json!({"path": "a", "encoding": "latin-1"}));
    assert!(labelled.ok().starts_with("1\tnaïve\n") && !labelled.ok().contains("not valid"));
    project.call("read_file", json!({"path": "a", "encoding": "klingon"})).fails("invalid_input");
}

#[test]
fn a_binary_file_is_refused_and_utf16_without_a_bom_needs_its_label() {
    let project = Project::new();
    project.put("a", &utf16("hi\n", u16::to_le_bytes)[2..]);
    assert_has(project.read("a").fails("not_text"), "utf-16le");
    assert_has(
        project.call("read_file", json!({"path": "a", "encoding": "utf-16le"})).ok(),
        "1\thi\n",
    );
}

#[test]
fn images_come_back_as_images_whatever_their_name() {
    let project = Project::with(|builder| builder.max_image_bytes(20_000));
    let starts: [(&[u8], _); 4] = [
        (b"\x89PNG\r\n\x1A\n", "image/png"),
        (b"\xFF\xD8\xFF\xE0", "image/jpeg"),
        (b"GIF89a", "image/gif"),
        (b"RIFF\0\0\0\0WEBP", "image/webp"),
    ];
    for (start, media_type) in starts {
        let mut bytes = start.to_vec();
        bytes.resize(20_000, 0);
        project.put("picture", &bytes);
        let read = project.read("picture");
        assert_eq!(
            (read.images()[0].media_type(), read.images()[0].bytes()),
            (media_type, &bytes[..])
        );
        bytes.push(0);
        project.put("picture", &bytes);
        project.read("picture").fails("too_large");
    }
    project.put("notes.gif", "GIF89a is a format\n");
    assert_has(project.read("notes.gif").ok(), "1\tGIF89a is a format");
}

#[test]
fn a_named_pipe_is_refused_each_time_and_blocks_nothing() {
    let project = Project::new();
    project.pipe("pipe");
    project.put("a", "text\n");
    for _ in 0..5 {
        project.read("pipe").fails("path_error");
    }
    assert_has(project.read("a").ok(), "1\ttext");
    project.write("pipe", "x").fails("path_error");
    project.edit("pipe", "x", "y").fails("path_error");
    project.call("search_files", json!({"pattern": "x", "path": "pipe"})).fails("path_error");
    project.read(".").fails("path_error");
}

#[test]
fn a_missing_file_suggests_the_real_name_with_odd_characters_spelt_out() {
    let project = Project::new();
    project.put("9\u{202F}PM.txt", "");
    project.put("source/Main.rs", "");
    assert_has(
        project.read("9 PM.txt").fails("not_found"),
        "`9\u{202F}PM.txt`, that is 9<U+202F>PM.txt",
    );
    assert_has(project.read("soruce/main.rs").fails("not_found"), "Did you mean `source/Main.rs`?");
    assert_has(project.read("unrelated").fails("not_found"), "find_files");
}

#[test]
fn an_unreadable_file_is_a_read_error() {
    let project = Project::new();
    project.put("secret", "x");
    project.set_mode("secret", 0o000);
    if is_root() {
        project.read("secret").ok();
    } else {
        assert_has(project.read("secret").fails("read_error"), "Permission denied");
    }
}

#[test]
fn a_bound_of_zero_is_refused_when_the_toolbox_is_built() {
    let error = tool_std::Toolbox::builder(".").max_read_lines(0).build().unwrap_err();
    assert_has(error.to_string(), "max_read_lines");
}
