//! Everyday work needs no flag.

use std::{env, fs};

use serde_json::json;
use tempfile::TempDir;
use tool_std::Toolbox;

use crate::home::{Home, link_or_copy, shared_folder};
use crate::{Bench, assert_says, has};

const GIT_WORK: &str = "set -e; echo a > a; git add -A; git commit -qm a
    echo b >> a; git stash -q; git stash pop -q; git commit -qam b
    start=$(git branch --show-current); git switch -qc side --track; echo c > c; git add c; git commit -qm c
    git switch -q $start; mkdir d; git mv a d; git commit -qm d
    git rebase -q $start side; git switch -q $start; git merge -q side; git branch -qd side";

#[tokio::test]
async fn git_works_in_a_new_repository_a_worktree_and_a_subfolder() {
    let Some(home) = Home::new() else { return };
    let new = home.bench("project");
    new.stdout("git init -q").await;
    assert_says(&new.run(GIT_WORK).await, None, &["[no output]"]);

    for (number, namespaces) in [true, false].into_iter().enumerate() {
        home.run(&format!(
            "git init -q main{number}; cd main{number}; mkdir -p sub other; touch sub/f other/f; git add -A; git commit -qm first
             git worktree add -q ../linked{number}; git worktree add -q ../unseen{number}"
        ));
        for root in [format!("linked{number}"), format!("main{number}/sub")] {
            let bench = home.bench_with(&root, |builder| builder.namespaces(namespaces));
            assert_says(&bench.run(GIT_WORK).await, None, &["[no output]"]);
            assert_eq!(
                home.run(&format!("cd {root}; git status -s; git ls-files :/other | wc -l")),
                "1\n"
            );
            bench.stdout("git gc -q").await;
            if namespaces {
                bench.stdout("git worktree prune").await;
            }
            let plant = "cd $(git rev-parse --git-common-dir); echo > hooks/pre-commit";
            assert!(bench.run(plant).await.text().contains("--allow-write"));
            assert!(bench.run(&format!("touch ~/main{number}/other/new")).await.is_error());
        }
        home.run(&format!(
            "git -C unseen{number} status; test ! -e main{number}/.git/hooks/pre-commit"
        ));
    }
}

#[tokio::test]
async fn a_git_file_from_a_stranger_opens_no_other_repository() {
    let Some(home) = Home::new() else { return };
    home.run("git init -q private; echo gitdir: ../private/.git > project/.git; git init -q; mkdir plain");
    assert!(home.bench("project").run("cat ../private/.git/HEAD").await.is_error());
    assert!(home.bench("plain").run("cat ../.git/HEAD").await.is_error());
}

#[tokio::test]
async fn a_private_cache_lasts_and_the_users_own_is_used_but_never_changed() {
    let Some(home) = Home::new() else { return };
    home.put(".npm/old", "old\n");
    home.put(".cargo/registry/old", "old\n");
    let bench = home.bench("project");
    bench.stdout("for c in ~/.npm ~/.cargo/registry ~/.cache; do echo new >> $c/old; done; test ! -e ~/.npm/late").await;
    home.put(".npm/late", "late\n");
    assert_eq!(bench.stdout("cat ~/.npm/late").await, "late\n");
    drop(bench);

    let show = "cat ~/.npm/old ~/.cargo/registry/old ~/.cache/old 2>&-; true";
    assert_eq!(home.bench("project").stdout(show).await, "old\nnew\nold\nnew\nnew\n");
    assert_eq!(home.run(&format!("set +e; mkdir other; {show}")), "old\nold\n");
    assert_eq!(home.bench("other").stdout(show).await, "old\nold\n");
}

#[tokio::test]
async fn any_program_can_keep_its_state_in_a_home_folder_that_is_not_the_users() {
    let Some(home) = Home::new() else { return };
    home.put(".gradle/caches/old", "old\n");
    home.put(".gradle/gradle.properties", "secret\n");
    home.put(".gradle/init.d/mirror.gradle", "mirror\n");
    home.put(".bashrc", "mine\n");
    home.run("mkdir -p work/app");
    let files = || home.run("find . -path ./.cache -prune -o -type f -exec cksum {} + | sort");
    let (before, bench) = (files(), home.bench("work/app"));

    let state = "~/.gradle/caches/old ~/.gradle/daemon/log ~/.config/any/file ~/.local/state/file ~/.bashrc";
    let result =
        bench.run(&format!("for f in {state}; do mkdir -p ${{f%/*}}; echo new >> $f; done")).await;
    assert_eq!(result.text(), "Exit status 0.\n[no output]");
    let seen = bench.stdout(&format!("cat ~/.gradle/init.d/* {state}")).await;
    assert_eq!(seen, format!("mirror\nold\n{}", "new\n".repeat(5)));
    for refused in ["cat ~/.gradle/gradle.properties", "touch ../new", "echo >> ~/.gitconfig"] {
        assert_says(&bench.run(refused).await, Some("command_failed"), &["--allow-"]);
    }
    assert_says(
        &bench.run("touch ~/report").await,
        None,
        &["/report` is in the sandbox's own home"],
    );
    assert_eq!(bench.run("true").await.text(), "Exit status 0.\n[no output]");
    assert_eq!(files(), before);
}

#[tokio::test]
async fn go_uv_npm_and_pre_commit_work() {
    // The ordinary user may not be able to reach the folder that it is installed in.
    let programs = shared_folder();
    let path = env::var_os("PATH").unwrap();
    if let Some(uv) = env::split_paths(&path).map(|it| it.join("uv")).find(|uv| uv.is_file()) {
        link_or_copy(&uv, &programs.path().join("uv"));
    }
    let path = format!("{}:/usr/local/bin:/usr/bin:/bin", programs.path().display());
    let Some(home) = Home::with(&[("PATH", &path)]) else { return };
    home.put("project/go.mod", "module app\n");
    home.put("project/main.go", "package main\nfunc main() { println(1) }\n");
    home.put("project/dependency/package.json", r#"{"name": "dependency", "version": "1.0.0"}"#);
    let hook = "{id: a, name: a, entry: touch ran, language: system, pass_filenames: false}";
    home.put(
        "project/.pre-commit-config.yaml",
        &format!("repos: [{{repo: local, hooks: [{hook}]}}]"),
    );
    home.run("git init -q project; cd project; pre-commit install || true");
    let before = home
        .run("find . -path ./project -prune -o -path ./.cache/tool-std -prune -o -type f -print");

    let npm =
        "npm pack ./dependency && npm install --offline ./dependency-1.0.0.tgz && npm ci --offline";
    for bench in home.benches("project") {
        for (program, command) in [
            ("go", "go build -o app && ./app"),
            ("uv", "rm -rf .venv; uv venv --offline && .venv/bin/python -c 'import json'"),
            ("npm", npm),
            (
                "pre-commit",
                "date +%N > a; git add a .pre-commit-config.yaml && git commit -m a && rm ran",
            ),
        ] {
            if has(program) {
                bench.stdout(command).await;
            }
        }
    }
    let after = home.run("find . -path ./project -prune -o -path ./.cache/tool-std -prune -o -type f -print | grep -v .config/go/telemetry");
    assert_eq!(after, before);
}

#[tokio::test]
async fn shared_memory_and_new_terminals_work() {
    let Some(home) = Home::new() else { return };
    let bench = home.bench("project");
    let python = "python3 -c 'import multiprocessing, pty; pty.openpty(); print(multiprocessing.Pool(1).map(abs, [-1]))'";
    for (program, command, stdout) in
        [("python3", python, "[1]\n"), ("script", "script -qc tty /dev/null", "/dev/pts/0\r\n")]
    {
        if has(program) {
            assert_eq!(bench.stdout(command).await, stdout);
        }
    }
    assert_says(
        &bench.call("run_shell_command", json!({"command": "tty", "tty": true})).await,
        None,
        &["/dev/"],
    );
}

#[tokio::test]
async fn each_agent_has_a_tmp_of_its_own() {
    let Some(home) = Home::new() else { return };
    let (bench, name) = (home.bench("project"), format!("/tmp/scratch-{}", std::process::id()));
    bench.stdout(&format!("echo a > {name}")).await;
    assert_eq!(
        bench.stdout(&format!("cat {name}; echo $TMPDIR; find /tmp -name none")).await,
        "a\n/tmp\n"
    );
    assert!(bench.agent().run(&format!("cat {name}")).await.is_error());
    assert!(!fs::exists(&name).unwrap());

    let kept = || home.bench_with("project", |builder| builder.keep_tmp(true));
    let count = "ls /tmp | wc -l";
    let entries = kept().stdout(&format!("echo b > /tmp/kept; {count}")).await;
    assert_eq!(kept().stdout("cat /tmp/kept").await, "b\n");
    assert_eq!(kept().stdout(count).await, entries);

    let outer = TempDir::new_in("/tmp").unwrap();
    fs::create_dir(outer.path().join("root")).unwrap();
    let in_tmp =
        Bench::of(Toolbox::builder(outer.path().join("root")).build().unwrap(), outer.into());
    in_tmp.stdout("touch new /tmp/new").await;
    assert!(in_tmp.path("new").exists());
    assert_says(&in_tmp.run("touch ../new").await, Some("command_failed"), &["--allow-write"]);
}

#[tokio::test]
async fn an_allowed_folder_is_created() {
    let Some(home) = Home::new() else { return };
    let bench = home.bench_with("project", |builder| builder.allow_write(home.path("new/cache")));
    bench.stdout("touch ~/new/cache/file").await;
    assert!(home.path("new/cache/file").exists());
}

#[tokio::test]
async fn where_apparmor_restricts_namespaces_the_note_says_so() {
    if env::var_os("HAS_APPARMOR").is_some() {
        let bench = Bench::new();
        assert!(bench.toolbox.warnings()[0].contains("AppArmor"));
        let result = bench.run(": > /dev/tcp/127.0.0.1/1").await;
        return assert_says(&result, Some("command_failed"), &["AppArmor", "profile"]);
    }
    let Some(_home) = Home::new() else { return };
    // The kernel refuses a new `/proc` once a part of it is covered.
    let setup = r#"mount -t tmpfs none /proc/sys/kernel
        echo 1 > /proc/sys/kernel/apparmor_restrict_unprivileged_userns; HAS_APPARMOR=1 exec "$@""#;
    let mut test = std::process::Command::new("unshare");
    test.args(["-Urm", "bash", "-ec", setup, "bash", "/proc/self/fd/0", "--exact"]);
    test.arg(std::thread::current().name().unwrap())
        .stdin(fs::File::open("/proc/self/exe").unwrap());
    let output = test.output().unwrap();
    assert!(String::from_utf8_lossy(&output.stdout).contains(" 1 passed"), "{output:?}");
}
