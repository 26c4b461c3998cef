//! `--conversation`.

use std::fs;

use serde_json::json;
use tempfile::TempDir;

use crate::provider::{Provider, answer};
use crate::run::{Exec, PROMPT};
use crate::wire::{FORMATS, calls, results, says, write_hello};

fn file_in(folder: &TempDir) -> String {
    folder.path().join("chat.json").to_str().unwrap().into()
}

#[test]
fn a_conversation_waits_for_consent_goes_on_and_takes_the_next_prompt() {
    for format in FORMATS {
        let provider = Provider::new([
            calls(format, &[write_hello()]),
            says(format, "Done."),
            says(format, "Yes."),
        ]);
        let folder = TempDir::new().unwrap();
        let file = file_in(&folder);
        let mut exec = Exec::new(&provider, format, &["--conversation", &file]);
        exec.run().assert(1, &["> write_file", "waits for approval"]);
        assert_eq!((exec.hello(), provider.requests().len()), (None, 1));

        exec.command.arg("--yes");
        assert_eq!((exec.run().stdout.as_str(), exec.hello().is_some()), ("Done.\n", true));
        assert_eq!(provider.requests()[1].body.to_string().matches(PROMPT).count(), 1);

        assert_eq!(Exec::bare(&provider.url, &["--conversation", &file]).run().stdout, "Done.\n");
        assert_eq!(
            Exec::bare(&provider.url, &["--conversation", &file, "-p", "Sure?"]).run().stdout,
            "Yes.\n"
        );
        let last = provider.requests()[2].body.to_string();
        assert!(last.contains("Done.") && last.contains("Sure?"));
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_call_that_was_under_way_at_a_kill_is_not_repeated() {
    use std::process::{Command, Stdio};

    let command = (
        "c",
        "run_shell_command",
        json!({"command": "echo >> ran; while [ -e ran ]; do sleep 0.05; done"}),
    );
    let provider = Provider::new([calls("anthropic", &[command]), says("anthropic", "Oh.")]);
    let (folder, root) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let mut exec = Command::new(env!("CARGO_BIN_EXE_tool-std"));
    exec.env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .current_dir(root.path())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    exec.args([
        "--shell",
        "host",
        "exec",
        "-y",
        "-p",
        "Go",
        "--model",
        "m",
        "--base-url",
        &provider.url,
        "--conversation",
        &file_in(&folder),
    ]);
    let (mut child, ran) = (exec.spawn().unwrap(), root.path().join("ran"));
    while fs::read(&ran).unwrap_or_default().is_empty() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(exec.status().unwrap().success());
    assert!(results("anthropic", &provider.requests()[1])[0].1.starts_with("unknown_outcome: "));
    assert_eq!(fs::read_to_string(ran).unwrap(), "\n");
}

#[test]
fn a_refusal_of_images_names_the_flag_that_gets_past_it() {
    let refusal = answer(400, "", &json!({"error": {"message": "Unknown part"}}).to_string());
    let look = ("c", "read_file", json!({"path": "a.png"}));
    let provider =
        Provider::new([calls("openai-chat", &[look]), refusal, says("openai-chat", "Done.")]);
    let folder = TempDir::new().unwrap();
    let mut exec = Exec::new(&provider, "openai-chat", &["--conversation", &file_in(&folder)]);
    image::RgbImage::new(1, 1).save(exec.root.path().join("a.png")).unwrap();
    exec.run().assert(1, &["pass --no-images"]);
    exec.command.arg("--no-images");
    exec.run().assert(0, &[]);
    assert!(results("openai-chat", &provider.requests()[2])[0].1.contains("takes no images"));
}

#[test]
fn a_file_that_cannot_be_continued_is_left_as_it_is() {
    let (provider, folder) = (Provider::new([says("gemini", "Hi.")]), TempDir::new().unwrap());
    let file = file_in(&folder);
    fs::write(&file, "").unwrap();
    Exec::bare(&provider.url, &["--conversation", &file]).run().assert(2, &["no conversation yet"]);
    Exec::new(&provider, "gemini", &["--conversation", &file]).run().assert(0, &[]);
    let saved = fs::read_to_string(&file).unwrap();
    for (content, cause) in [
        (saved.replace(r#""version":2"#, r#""version":3"#), "version 3"),
        ("notes".into(), "holds no conversation"),
        (saved, "in the format `gemini`"),
    ] {
        fs::write(&file, &content).unwrap();
        Exec::new(&provider, "anthropic", &["--conversation", &file]).run().assert(2, &[cause]);
        assert_eq!(fs::read_to_string(&file).unwrap(), content);
    }
}

#[test]
fn a_forgotten_flag_does_not_move_a_conversation() {
    let (provider, folder) =
        (Provider::new([calls("gemini", &[write_hello()])]), TempDir::new().unwrap());
    let file = file_in(&folder);
    let mut first = Exec::new(&provider, "gemini", &["--conversation", &file, "--envelope"]);
    first.run().assert(1, &["waits for approval"]);
    let elsewhere = Provider::new([says("gemini", "Hi.")]);
    let flags = [
        vec!["--root", first.root.path().to_str().unwrap()],
        vec!["--base-url", &provider.url],
        vec!["--envelope"],
    ];
    for forgotten in &flags {
        let mut exec = std::process::Command::new(env!("CARGO_BIN_EXE_tool-std"));
        exec.env_clear().env("GOOGLE_GEMINI_BASE_URL", &elsewhere.url).current_dir(folder.path());
        exec.args(["exec", "--yes", "--conversation", &file])
            .args(flags.iter().filter(|flag| *flag != forgotten).flatten());
        let output = exec.output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(
            String::from_utf8(output.stderr)
                .unwrap()
                .ends_with(&format!("pass {}\n", forgotten[0]))
        );
    }
}
