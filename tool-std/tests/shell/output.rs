//! Output of any size and kind.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::alone::{is_alone, peak_memory};
use crate::{Bench, assert_says, has_sandbox, record};

const LIMIT: usize = 32 * 1024;

/// The head, the number of bytes left out, and the tail.
fn split(text: &str) -> (&str, usize, &str) {
    let (head, rest) = text.split_once("\n[").unwrap();
    let (count, rest) = rest.split_once(" bytes left out").unwrap();
    (head, count.parse().unwrap(), rest.split_once("]\n").unwrap().1)
}

fn output_file(data: &Value) -> PathBuf {
    data["output_file"].as_str().unwrap().into()
}

#[tokio::test]
async fn every_byte_is_shown_or_counted() {
    let bench = Bench::new();
    let text: String = (0..40_000).flat_map(|n| [n.to_string(), "é€😀".to_owned()]).collect();
    for (out, err) in
        [(LIMIT, 0), (LIMIT + 4, 0), (0, 300_000), (25_000, 5000), (25_000, 9001), (99_999, 99_998)]
    {
        let written = [out, err].map(|length| &text[..text.floor_char_boundary(length)]);
        fs::write(bench.path("out"), written[0]).unwrap();
        fs::write(bench.path("err"), written[1]).unwrap();
        let data = bench.run("cat out; cat err >&2").await.data().unwrap();

        let mut shown = 0;
        for (name, written) in ["stdout", "stderr"].into_iter().zip(written) {
            let got = data[name].as_str().unwrap();
            let (head, left_out, tail) = if got == written { (got, 0, "") } else { split(got) };
            assert!(written.starts_with(head) && written.ends_with(tail));
            assert_eq!(head.len() + left_out + tail.len(), written.len());
            shown += head.len() + tail.len();
        }
        let due = (out + err).min(LIMIT);
        assert!((due - 16..=due).contains(&shown), "{shown} bytes of {out} and {err}");
    }
}

#[tokio::test]
async fn bytes_that_are_not_text_are_marked() {
    assert_eq!(Bench::new().stdout(r"printf 'a\377b\303'").await, "a\u{FFFD}b\u{FFFD}");
}

#[tokio::test]
async fn a_flood_takes_bounded_memory_and_disk() {
    if !is_alone(&[]) {
        return;
    }
    let bench = Bench::new();
    bench.stdout("true").await;
    let before = peak_memory();

    let id = bench.job(&format!("yes | head -c 200000000; {}; yes", record("$$", "done"))).await;
    let result =
        bench.call("run_shell_command", json!({"command": "yes", "timeout_secs": 2})).await;
    assert_says(&result, Some("timeout"), &["y\ny\n", "left out"]);
    assert!(result.text().len() < LIMIT + 500);

    bench.pid("done").await;
    let data = bench.call("shell_job", json!({"id": id, "stop": true})).await.data().unwrap();
    let (head, left_out, tail) = split(data["stdout"].as_str().unwrap());
    assert!(head.len() + tail.len() == LIMIT && left_out >= 200_000_000 - LIMIT);
    assert_eq!(fs::metadata(output_file(&data)).unwrap().len(), 64 << 20);
    assert!(data["notes"][0].as_str().unwrap().contains("The first 67108864 bytes"));
    assert!(peak_memory() - before < 16);
}

#[tokio::test]
async fn output_that_is_cut_is_kept_whole_and_goes_with_the_toolbox() {
    let bench = Bench::new();
    let result = bench.run(r"seq 100000; printf 'FAILED \377\n'; seq 100000").await;
    let (file, numbers) =
        (output_file(&result.data().unwrap()), (1..=100_000).map(|n| n.to_string() + "\n"));
    let numbers = numbers.collect::<String>().into_bytes();
    assert!(fs::read(&file).unwrap() == [&numbers[..], b"FAILED \xff\n", &numbers].concat());
    assert_says(&result, None, &[file.to_str().unwrap()]);
    assert!(!result.text().contains("FAILED"));
    assert_eq!(bench.run("seq 100").await.data().unwrap().get("output_file"), None);

    drop(bench);
    assert!(!file.parent().unwrap().exists());
}

#[tokio::test]
async fn one_stream_does_not_split_a_line_of_the_other_in_the_kept_file() {
    // Each flood is larger than a pipe, so the host reads from it while the other line is open.
    let command = "printf FAIL; seq 50000 >&2; echo ED; printf warn >&2; seq 50000; printf ing >&2";
    let bench = Bench::new();
    let data = bench.run(command).await.data().unwrap();
    let kept = fs::read_to_string(output_file(&data)).unwrap();
    let words: Vec<_> = kept.lines().filter(|line| line.parse::<u32>().is_err()).collect();
    assert_eq!((words, kept.lines().count()), (vec!["FAILED", "warning"], 100_002));
}

#[tokio::test]
async fn commands_cannot_write_among_the_kept_files() {
    if !has_sandbox() {
        return;
    }
    for bench in [Bench::new(), Bench::with(|builder| builder.allow_write(std::env::temp_dir()))] {
        let file = output_file(&bench.run("seq 100000").await.data().unwrap());
        let (folder, file) = (file.parent().unwrap().display(), file.display());
        for plant in [format!("ln -s /etc/passwd {folder}/2.log"), format!("echo > {file}")] {
            assert_says(&bench.run(&plant).await, Some("command_failed"), &["Read-only"]);
        }
    }
}

#[tokio::test]
async fn the_oldest_kept_files_make_room_and_a_host_can_keep_none() {
    let bench = Bench::with(|builder| builder.max_kept_output_bytes(50_000));
    let mut files = Vec::new();
    for _ in 0..6 {
        files.push(output_file(&bench.run("seq 20000").await.data().unwrap()));
    }
    let sizes: Vec<_> =
        files.iter().map(|file| fs::metadata(file).map_or(0, |meta| meta.len())).collect();
    assert_eq!(sizes, [0, 0, 50_000, 50_000, 50_000, 50_000]);

    let result = Bench::with(|builder| builder.max_kept_output_bytes(0)).run("seq 20000").await;
    assert_says(&result, None, &["write it to a file"]);
    assert_eq!(result.data().unwrap().get("output_file"), None);
}

#[tokio::test]
async fn progress_frames_give_way_to_what_stays_on_the_screen() {
    let bench = Bench::new();
    for frame in [r"\033[2K\rstep %s", r"\r\033[Kstep %s", r"\033[2K\033[1Gstep %s"] {
        let frames = |range| format!("printf '{frame}' {{{range}}}");
        let command =
            format!(r"{}; printf '\nwarning\r\n'; {}", frames("1..3000"), frames("3001..6000"));
        let data = bench.run(&format!("({command}) | tee written")).await.data().unwrap();
        assert_eq!(data["stdout"], "step 3000\nwarning\r\nstep 6000");
        assert!(fs::read(output_file(&data)).unwrap() == fs::read(bench.path("written")).unwrap());
    }
}

#[tokio::test]
async fn carriage_returns_stay_in_line_endings_and_in_output_that_fits() {
    let bench = Bench::new();
    assert_eq!(bench.stdout(r"printf 'a\rb\r\nc\r'").await, "a\rb\r\nc\r");
    let written: String = (1..=20_000).map(|n| n.to_string() + "\r\n").collect();
    let stdout = bench.stdout(r"printf '%s\r\n' {1..20000}").await;
    let (head, left_out, tail) = split(&stdout);
    assert!(written.starts_with(head) && written.ends_with(tail));
    assert_eq!(head.len() + left_out + tail.len(), written.len());
}
