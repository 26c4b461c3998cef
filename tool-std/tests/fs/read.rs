use std::fmt::Write;
use std::io::Cursor;

use image::codecs::gif::GifEncoder;
use image::{Frame, ImageFormat, Rgb, RgbImage, RgbaImage};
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
fn end_line_and_tail_choose_the_lines() {
    let project = Project::new();
    project.put("a", "a\nb\nc\nd");
    for (mut arguments, start) in [
        (json!({"start_line": 2, "end_line": 3}), "2\tb\n3\tc\n[Lines 2-3 of 4"),
        (json!({"end_line": 1}), "1\ta\n[Lines 1-1 of 4"),
        (json!({"offset": 4, "end_line": u64::MAX}), "4\td\n[Lines 4-4 of 4"),
        (json!({"tail": 2}), "3\tc\n4\td\n[Lines 3-4 of 4"),
        (json!({"tail": 9, "offset": 4}), "4\td\n[Lines 4-4 of 4"),
        (json!({"tail": 1, "end_line": 2}), "2\tb\n[Lines 2-2 of 4"),
        (json!({"offset": 3, "end_line": 2}), "invalid_input: `end_line` 2 is before"),
    ] {
        arguments["path"] = "a".into();
        let result = project.call("read_file", arguments);
        assert!(result.text().starts_with(start), "{}", result.text());
    }
    project.put("a", "");
    assert_has(project.call("read_file", json!({"path": "a", "tail": 1})).ok(), "[Empty file");
}

#[test]
fn a_tail_that_does_not_fit_keeps_the_end() {
    let project = Project::new();
    project.put("a", "y".repeat(5000) + "\n" + &("x".repeat(1017) + "\n").repeat(19_999));
    let result = project.call("read_file", json!({"path": "a", "tail": 30_000}));
    assert!(result.ok().starts_with("19969\tx"));
    assert_has(result.ok(), "x\n[Lines 19969-20000 of 20000");
    assert!(!result.ok().contains("are cut"));
}

#[test]
fn an_empty_file_says_so() {
    let project = Project::new();
    project.put("empty", "");
    assert!(project.read("empty").ok().starts_with("[Empty file; version "));
}

#[test]
fn the_default_bounds_are_1800_lines_32_kib_and_2000_characters() {
    let project = Project::new();
    project.put("short", "x\n".repeat(2500));
    assert_has(
        project.call("read_file", json!({"path": "short", "limit": 9999})).ok(),
        "Continue with offset 1801",
    );

    project.put("wide", format!("{}\n", "x".repeat(1000)).repeat(100));
    assert_has(project.read("wide").ok(), "[Lines 1-32 of 100");

    project.put("long", format!("{0}\r\n{0}é\r\n", "é".repeat(2000)));
    assert_has(
        project.read("long").ok(),
        &format!("1\t{0}\n2\t{0}[… 1 more characters]\n", "é".repeat(2000)),
    );
}

#[test]
fn following_the_offsets_gives_every_line_once() {
    let project = Project::with(|builder| builder.max_output_bytes(20_000).max_result_lines(900));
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

const FORMATS: [ImageFormat; 4] =
    [ImageFormat::Png, ImageFormat::Jpeg, ImageFormat::Gif, ImageFormat::WebP];

fn picture(width: u32, height: u32, format: ImageFormat) -> Vec<u8> {
    let stripes = |x: u32, y: u32| Rgb([0, 200, 255].map(|tone| tone * u8::from((x + y) % 9 < 4)));
    let mut bytes = Cursor::new(Vec::new());
    RgbImage::from_fn(width, height, stripes).write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

#[test]
fn images_come_back_as_images_whatever_their_name() {
    let project = Project::with(|builder| builder.max_image_bytes(20_000));
    for format in FORMATS {
        let mut bytes = picture(30, 20, format);
        project.put("picture", &bytes);
        let read = project.read("picture");
        assert_has(read.ok(), " bytes, 30x20 px; version");
        assert_eq!(
            (read.images()[0].media_type(), read.images()[0].bytes()),
            (format.to_mime_type(), &bytes[..])
        );
        bytes.resize(20_001, 0);
        project.put("picture", &bytes);
        project.read("picture").fails("too_large");
    }
    project.put("notes.gif", "GIF89a is a format\n");
    assert_has(project.read("notes.gif").ok(), "1\tGIF89a is a format");
}

#[test]
fn a_large_image_is_scaled_and_both_sizes_are_stated() {
    let project = Project::new();
    for format in FORMATS {
        project.put("picture", picture(8, 8570, format));
        let read = project.read("picture");
        assert_has(read.ok(), "8x8570 px; shown as image/");
        assert_has(read.ok(), " 2x2000 px; version");
        let shown = &read.images()[0];
        let format = ImageFormat::from_mime_type(shown.media_type()).unwrap();
        let shown = image::load_from_memory_with_format(shown.bytes(), format).unwrap();
        assert_eq!((shown.width(), shown.height()), (2, 2000));
    }

    let mut padded = picture(30, 20, ImageFormat::Png);
    padded.resize(3_750_001, 0);
    project.put("picture", padded);
    assert!(project.read("picture").images()[0].bytes().len() < 5000);
}

#[test]
fn a_photograph_is_upright_after_scaling_and_an_animation_is_one_frame() {
    let project = Project::new();
    let jpeg = picture(4000, 8, ImageFormat::Jpeg);
    let turned =
        b"\xFF\xE1\0\x22Exif\0\0MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x06\0\0\0\0\0\0";
    project.put("photo", [&jpeg[..2], turned, &jpeg[2..]].concat());
    assert_has(project.read("photo").ok(), " 4x2000 px; version");

    let mut gif = Vec::new();
    let frames = [(); 2].map(|()| Frame::new(RgbaImage::new(4, 4)));
    GifEncoder::new(&mut gif).encode_frames(frames).unwrap();
    project.put("film", gif);
    assert_has(project.read("film").ok(), "its first frame is shown as image/png");
}

#[test]
fn a_truncated_image_and_one_too_large_to_decode_are_refused() {
    let project = Project::new();
    for format in FORMATS {
        let bytes = picture(200, 200, format);
        for length in [20, bytes.len() / 2, bytes.len() - 8] {
            project.put("picture", &bytes[..length]);
            assert_has(project.read("picture").fails("not_text"), "The image is damaged");
        }
    }
    let mut gif = picture(4, 4, ImageFormat::Gif);
    gif[6..10].fill(0xFF);
    project.put("picture", gif);
    assert_has(project.read("picture").fails("too_large"), "256 MiB");
}

#[test]
fn a_known_binary_format_is_named_with_a_way_to_its_text() {
    let project = Project::new();
    let files: [(&[u8], _); 5] = [
        (b"%PDF-1.7\n%\xE2\xE3\xCF\xD3\n1 0 obj", "pdftotext"),
        (b"%PDF-1.4\nstream\0", "a PDF document"),
        (b"PK\x03\x04\x14\0", "DOCX"),
        (b"\x1F\x8B\x08\0", "gzip -dc"),
        (b"data\0\0\0\0", "`file` tells its format"),
    ];
    for (bytes, advice) in files {
        project.put("a", bytes);
        for encoding in ["utf-8", "latin1"] {
            let read = project.call("read_file", json!({"path": "a", "encoding": encoding}));
            assert_has(read.fails("not_text"), advice);
            assert!(!read.text().contains("`encoding`"));
        }
    }
    project.put("a", "%PDF-1.4 starts a PDF\n");
    project.read("a").ok();
}

#[test]
fn a_composed_name_leads_to_a_decomposed_one_and_back() {
    let (composed, decomposed) = ("résumé.txt", "re\u{301}sume\u{301}.txt");
    for (asked, saved) in [(composed, decomposed), (decomposed, composed)] {
        let project = Project::new();
        project.put(saved, "");
        assert_has(project.read(asked).fails("not_found"), &format!("Did you mean `{saved}`"));
        assert_eq!(project.call("find_files", json!({"pattern": asked})).ok(), saved);
    }
}

#[test]
fn other_agents_names_for_the_parameters_are_taken() {
    let project = Project::new();
    project.put("a", "one\ntwo\n");
    for key in ["file_path", "filePath", "absolute_path", "target_file"] {
        assert!(
            project.call("read_file", json!({key: "a", "start_line": 2})).ok().starts_with("2\t")
        );
    }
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
    let error = tool_std::Toolbox::builder(".").max_line_chars(0).build().unwrap_err();
    assert_has(error.to_string(), "max_line_chars");
}
