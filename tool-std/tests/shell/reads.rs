//! Commands whose reads are confined. The home folder here is one that the test makes.

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::{env, fs};

use tempfile::TempDir;
use tool_std::Toolbox;

use crate::alone::is_alone;
use crate::{Bench, assert_says, has, has_sandbox, without_namespaces};

fn confined() -> Bench {
    Bench::with(|builder| builder.confine_reads(true))
}

#[tokio::test]
async fn the_home_folder_is_closed_except_for_toolchains_and_what_the_host_adds() {
    let temporary = TempDir::new().unwrap();
    let (home, path) = (temporary.path(), env::var("PATH").unwrap());
    // Neither of the first two entries may open anything.
    let path = format!("{0}:{0}/project/bin:{path}", home.display());
    let cargo = home.join(".cargo");
    let variables =
        [("HOME", home.as_ref()), ("PATH", path.as_ref()), ("CARGO_HOME", cargo.as_ref())];
    if !has_sandbox() || !is_alone(&variables) {
        return;
    }
    let home = PathBuf::from(env::var_os("HOME").unwrap());
    let closed = [".ssh/key", ".cargo/credentials.toml", ".git-credentials", "notes"];
    let open = [".gitconfig", ".cargo/registry/index", "added/file", "project/file"];
    for name in closed.iter().chain(&open) {
        fs::create_dir_all(home.join(name).parent().unwrap()).unwrap();
        fs::write(home.join(name), "text").unwrap();
    }
    symlink("../.ssh", home.join("project/bin")).unwrap();

    let builder =
        Toolbox::builder(home.join("project")).confine_reads(true).allow_read(home.join("added"));
    let build = || Bench::of(builder.clone().build().unwrap(), TempDir::new().unwrap().into());
    for bench in [build(), without_namespaces(build)] {
        assert!(bench.description().contains("can read only"));
        for name in open {
            assert_eq!(bench.stdout(&format!("cat ~/{name}")).await, "text");
        }
        let others = ["ls ~", "cat bin/key", "cat /proc/self/root/$HOME/notes", "ln ~/notes twin"];
        for command in
            closed.map(|name| format!("cat ~/{name}")).into_iter().chain(others.map(String::from))
        {
            assert_says(&bench.run(&command).await, Some("command_failed"), &["--allow-read"]);
        }
    }
}

#[tokio::test]
async fn everyday_toolchains_still_work() {
    if !has_sandbox() {
        return;
    }
    let bench = confined();
    let git = "git init -q && git -c user.name=t -c user.email=t@example.com -c commit.gpgsign=false \
               commit -q --allow-empty -m first && git log --format=%s";
    for (program, command, stdout) in [
        ("git", git, "first\n"),
        ("cc", "echo 'int main(){return 7;}' > m.c && cc m.c -o m; ./m; echo $?", "7\n"),
        ("cargo", "cargo new -q app && cd app && cargo run -q --offline", "Hello, world!\n"),
        ("node", "node -p 'require(\"os\").cpus().length > 0'", "true\n"),
        ("python3", "python3 -c 'import json; print(json.dumps([1]))'", "[1]\n"),
        ("bash", "diff <(echo a) <(echo a) && head -c2 /dev/urandom | wc -c", "2\n"),
    ] {
        if has(program) {
            assert_eq!(bench.stdout(command).await, stdout);
        }
    }
    let kept = bench.run("seq 100000").await.data().unwrap();
    assert_eq!(bench.stdout(&format!("sed -n 50000p {}", kept["output_file"])).await, "50000\n");
}
