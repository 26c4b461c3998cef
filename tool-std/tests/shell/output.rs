//! Output of any size and kind.

use std::fs;

use serde_json::json;

use crate::alone::{is_alone, peak_memory};
use crate::{Bench, assert_says};

const LIMIT: usize = 30 * 1024;

/// The head, the number of bytes left out, and the tail.
fn split(text: &str) -> (&str, usize, &str) {
    let (head, rest) = text.split_once("\n[").unwrap();
    let (count, rest) = rest.split_once(" bytes left out").unwrap();
    (head, count.parse().unwrap(), rest.split_once("]\n").unwrap().1)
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
async fn a_flood_takes_bounded_memory_and_no_disk() {
    if !is_alone(&[]) {
        return;
    }
    let bench = Bench::new();
    bench.stdout("true").await;
    let before = peak_memory();

    let id =
        bench.job("echo $TMPDIR > scratch; yes | head -c 200000000; echo $$ > done; yes").await;
    let result =
        bench.call("run_shell_command", json!({"command": "yes", "timeout_secs": 2})).await;
    assert_says(&result, Some("timeout"), &["y\ny\n", "bytes left out"]);
    assert!(result.text().len() < LIMIT + 500);

    bench.pid("done").await;
    let scratch = fs::read_to_string(bench.path("scratch")).unwrap();
    assert_eq!(fs::read_dir(scratch.trim()).unwrap().count(), 0);
    let data = bench.call("shell_job", json!({"id": id, "stop": true})).await.data().unwrap();
    let (head, left_out, tail) = split(data["stdout"].as_str().unwrap());
    assert!(head.len() + tail.len() == LIMIT && left_out >= 200_000_000 - LIMIT);
    assert!(peak_memory() - before < 16);
}
