//! What the kernel lets a confined command do. Every file, socket and process here is the test's.

use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::fd::AsRawFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use landlock::ABI;
use serde_json::json;
use tempfile::TempDir;
use tool_std::{ShellMode, Toolbox};

use crate::{Bench, assert_says, has, has_landlock, has_sandbox, skip, without_namespaces};

fn kernel_has(abi: ABI) -> bool {
    skip::requires(&format!("Landlock version {abi}"), has_landlock(abi))
}

fn host() -> Bench {
    Bench::with(|builder| builder.shell(ShellMode::Host))
}

/// Perl comes with Git, and Bash cannot open Unix sockets.
pub fn connect_unix(address: &str) -> String {
    format!(
        r#"perl -MSocket -e 'socket(S, AF_UNIX, SOCK_STREAM, 0); connect(S, pack_sockaddr_un("{address}")) or die $!'"#
    )
}

#[tokio::test]
async fn writes_outside_the_root_fail_unless_allowed() {
    if !kernel_has(ABI::V2) {
        return;
    }
    for change in [
        "echo new > OUT/new",
        "echo more >> OUT/file",
        "truncate -s 0 OUT/file",
        "rm OUT/file",
        "mkdir OUT/folder",
        "mv OUT/file .",
        "ln -s OUT/file link && echo new > link",
        "bash -c 'touch OUT/new'",
    ] {
        let prepare = || {
            let outside = TempDir::new().unwrap();
            fs::write(outside.path().join("file"), "old").unwrap();
            (change.replace("OUT", outside.path().to_str().unwrap()), outside)
        };
        let (command, outside) = prepare();
        let shown = || Bench::with(|builder| builder.allow_read(outside.path()));
        for bench in [Bench::new(), shown(), without_namespaces(shown)] {
            assert_says(&bench.run(&command).await, Some("command_failed"), &["--allow-write"]);
        }
        assert_eq!(fs::read_to_string(outside.path().join("file")).unwrap(), "old");
        assert_eq!(fs::read_dir(outside.path()).unwrap().count(), 1);
        host().stdout(&command).await;

        let (command, outside) = prepare();
        Bench::with(|builder| builder.allow_write(outside.path())).stdout(&command).await;
    }
}

#[tokio::test]
async fn a_link_in_place_of_an_allowed_folder_allows_nothing() {
    if !kernel_has(ABI::V2) {
        return;
    }
    let (root, outside) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    let cache = root.path().join("cache");
    fs::create_dir(&cache).unwrap();
    let toolbox = Toolbox::builder(root.path()).allow_write(cache).build().unwrap();
    let bench = Bench::of(toolbox, root.into());
    bench.stdout(&format!("rmdir cache; ln -s {} cache", outside.path().display())).await;
    assert_says(&bench.run("touch cache/new").await, Some("command_failed"), &["--allow-write"]);
}

#[tokio::test]
async fn tcp_is_closed_unless_allowed() {
    if !kernel_has(ABI::V2) {
        return;
    }
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let connect = format!("echo hi > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());

    for bench in Bench::of_each_kind() {
        assert_says(&bench.run(&connect).await, Some("command_failed"), &["--allow-network"]);
    }
    assert!(server.accept().is_err());
    server.set_nonblocking(false).unwrap();
    for open in [host(), Bench::with(|builder| builder.allow_network(true))] {
        open.stdout(&connect).await;
        assert_eq!(std::io::read_to_string(server.accept().unwrap().0).unwrap(), "hi\n");
    }
}

#[tokio::test]
async fn multipath_tcp_is_closed_too() {
    if !kernel_has(ABI::V2) {
        return;
    }
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let (port, protocol) = (server.local_addr().unwrap().port(), libc::IPPROTO_MPTCP);
    let connect = format!(
        "perl -MSocket -e 'socket(S, AF_INET, SOCK_STREAM, {protocol}) or die $!;
         connect(S, pack_sockaddr_in({port}, INADDR_LOOPBACK)) or die $!'"
    );
    assert_says(&Bench::new().run(&connect).await, Some("command_failed"), &[]);
    let result = Bench::without_namespaces().run(&connect).await;
    assert_says(&result, Some("command_failed"), &["unreachable"]);
    // Not every kernel has the protocol, but none fails in this way.
    assert!(!host().run(&connect).await.text().contains("unreachable"));
}

#[tokio::test]
async fn not_even_the_superuser_reads_the_hosts_environment_or_makes_a_device() {
    if !kernel_has(ABI::V2) {
        return;
    }
    let read = "wc -c < /proc/$PPID/environ";
    for bench in Bench::of_each_kind() {
        assert_says(&bench.run(read).await, Some("command_failed"), &["environ"]);
        assert_says(&bench.run("mknod null c 1 3").await, Some("command_failed"), &["mknod"]);
    }
    host().stdout(read).await;
}

#[tokio::test]
async fn udp_is_closed_unless_allowed() {
    if !kernel_has(ABI::V2) {
        return;
    }
    let server = UdpSocket::bind("127.0.0.1:0").unwrap();
    let send = |word| {
        format!("printf {word} > /dev/udp/127.0.0.1/{}", server.local_addr().unwrap().port())
    };
    Bench::new().run(&send("shut")).await;
    let result = Bench::without_namespaces().run(&send("shut")).await;
    assert_says(&result, Some("command_failed"), &["--allow-network"]);
    Bench::with(|builder| builder.allow_network(true)).stdout(&send("open")).await;
    let mut first = [0; 4];
    server.recv(&mut first).unwrap();
    assert_eq!(&first, b"open");
}

#[tokio::test]
async fn unix_sockets_work_only_where_writes_do() {
    if !kernel_has(ABI::V9) {
        return;
    }
    let (bench, outside) =
        (Bench::with(|builder| builder.allow_network(true)), TempDir::new().unwrap());
    let _inner = UnixListener::bind(bench.path("socket")).unwrap();
    bench.stdout(&connect_unix("socket")).await;

    let path = outside.path().join("socket");
    let _outer = UnixListener::bind(&path).unwrap();
    let connect = connect_unix(path.to_str().unwrap());
    assert_says(&bench.run(&connect).await, Some("command_failed"), &[]);
    Bench::with(|builder| builder.allow_write(outside.path())).stdout(&connect).await;
}

#[tokio::test]
async fn signals_and_abstract_sockets_stay_inside_one_command() {
    if !kernel_has(ABI::V6) {
        return;
    }
    let name = format!("tool-std-test-{}", std::process::id());
    let _server = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
    // The parent is this test, and it is not stopped, so the signal has no effect.
    for command in [connect_unix(&format!(r"\0{name}")), "kill -CONT $PPID".to_owned()] {
        assert_says(&Bench::new().run(&command).await, Some("command_failed"), &[]);
        let result = Bench::without_namespaces().run(&command).await;
        assert_says(&result, Some("command_failed"), &["--shell host"]);
        host().stdout(&command).await;
    }
}

#[tokio::test]
async fn everyday_work_succeeds() {
    if !kernel_has(ABI::V2) {
        return;
    }
    let bench = Bench::new();
    let git = "export GIT_CONFIG_GLOBAL=/dev/null; git init -q && echo a > a && git add a &&
               git -c user.name=t -c user.email=t@example.com commit -qm first && git log --format=%s";
    for (command, stdout) in [
        (git, "first\n"),
        ("echo 'int main(){return 7;}' > m.c && cc m.c -o m; ./m; echo $?", "7\n"),
        ("t=$(mktemp) && echo kept > $t && mkdir d && mv $t d/t && ln d/t u && cat u", "kept\n"),
        ("printf 'b\\na\\n' | sort | head -1; yes | head -1", "a\ny\n"),
        ("diff <(echo a) <(echo a) && echo late > >(cat)", "late\n"),
        ("mkfifo f; echo piped > f & cat f; wait", "piped\n"),
        ("tail -1 <<END\n$(seq 20000)\nEND\n", "20000\n"),
        ("echo a > /dev/null; echo b > /dev/stdout; head -c2 /dev/urandom | wc -c", "b\n2\n"),
    ] {
        assert_eq!(bench.stdout(command).await, stdout);
    }
}

#[tokio::test]
async fn restricted_refuses_cd_redirection_and_slashes_and_is_confined() {
    if !kernel_has(ABI::V2) {
        return;
    }
    let bench = Bench::with(|builder| builder.shell(ShellMode::Restricted));
    for command in ["cd .", "echo a > file", "/bin/echo a"] {
        assert_says(&bench.run(command).await, Some("command_failed"), &["--shell confined"]);
        Bench::new().stdout(command).await;
    }
    assert_eq!(bench.stdout("echo a | tr a b").await, "b\n");
    let outside = TempDir::new().unwrap();
    let result = bench.run(&format!("touch {}/new", outside.path().display())).await;
    assert_says(&result, Some("command_failed"), &["--allow-write"]);
}

#[tokio::test]
async fn a_denial_gets_the_one_note_that_lifts_it() {
    if !kernel_has(ABI::V2) {
        return;
    }
    let (bench, outside) = (Bench::new(), TempDir::new().unwrap());
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = server.local_addr().unwrap().port();
    let complain = |words: &str| format!("echo '{words}' >&2; exit 1");
    for (command, advice) in [
        (format!("touch {}/new", outside.path().display()), Some("--allow-write")),
        (format!(": > /dev/tcp/127.0.0.1/{port}"), Some("--allow-network")),
        (format!("exec 2>&-; : > /dev/tcp/127.0.0.1/{port}"), Some("--allow-network")),
        ("touch script; ./script".to_owned(), None),
        ("echo 'cannot find the file' >&2; exit 1".to_owned(), None),
    ] {
        let result = bench.run(&command).await;
        assert_says(&result, Some("command_failed"), advice.as_slice());
        assert_eq!(result.text().matches("[note]").count(), advice.iter().len(), "{command}");
    }
    let bench = Bench::without_namespaces();
    for (command, advice) in [
        // As Python, `script` and Java word them.
        (complain("_multiprocessing.SemLock( [Errno 13] Permission denied"), Some("/dev/shm")),
        (complain("failed to create pseudo-terminal: Permission denied"), Some("/dev/pts")),
        (complain("OSError: out of pty devices"), Some("/dev/pts")),
        (complain("Permission denied at java.io.File.createTempFile"), Some("java.io.tmpdir")),
    ] {
        let result =
            bench.call("run_shell_command", json!({"command": command, "tty": true})).await;
        assert_says(&result, Some("command_failed"), advice.as_slice());
        assert!(!result.text().contains("`tty`"), "{}", result.text());
    }
}

#[tokio::test]
async fn a_success_gets_a_note_only_for_a_part_that_was_denied() {
    if !kernel_has(ABI::V2) {
        return;
    }
    let outside = TempDir::new().unwrap();
    let bench = Bench::new();
    for pipe in ["| cat", "2>&1 | tail", "|& tail -1"] {
        let result = bench.run(&format!("touch {}/new {pipe}", outside.path().display())).await;
        assert_says(&result, None, &["--allow-write"]);
    }
    let result = bench.run("(: > /dev/tcp/127.0.0.1/1) 2>&1 | tail").await;
    assert_says(&result, None, &["--allow-network"]);
    if has("gdb") {
        let result = bench.run("gdb -nx -batch -ex run /bin/true").await;
        assert_says(&result, None, &["exited normally"]);
        assert!(!result.text().contains("[note]"), "{}", result.text());
    }
}

#[tokio::test]
async fn the_sandbox_follows_the_roots() {
    if !kernel_has(ABI::V2) {
        return;
    }
    let [writable, read_only] = [(); 2].map(|()| TempDir::new().unwrap());
    fs::write(read_only.path().join("file"), "text").unwrap();
    let bench =
        Bench::with(|builder| builder.add_root(writable.path()).read_root(read_only.path()));
    let run = |cwd: &TempDir, command| {
        bench.call("run_shell_command", json!({"command": command, "cwd": cwd.path()}))
    };
    assert_says(&run(&writable, "touch new").await, None, &[]);
    assert_says(&run(&read_only, "cat file").await, None, &["text"]);
    assert_says(&run(&read_only, "touch new").await, Some("command_failed"), &["writable roots"]);
    assert!(bench.description().contains("the writable roots"));
}

#[tokio::test]
async fn no_sandbox_is_blamed_where_there_is_none() {
    let result = host().run("echo Permission denied >&2; exit 1").await;
    assert_eq!(result.text(), "command_failed: Exit status 1.\n[stderr]\nPermission denied");
}

#[tokio::test]
async fn a_descriptor_that_the_host_leaves_open_is_not_inherited() {
    if !has_sandbox() {
        return;
    }
    let outside = tempfile::tempfile().unwrap();
    let inheritable = rustix::io::fcntl_dupfd_cloexec(&outside, 100).unwrap();
    rustix::io::fcntl_setfd(&inheritable, rustix::io::FdFlags::empty()).unwrap();
    let write = format!("echo planted >&{}", inheritable.as_raw_fd());
    for bench in Bench::of_each_kind() {
        assert_says(&bench.run(&write).await, Some("command_failed"), &["Bad file descriptor"]);
    }
    assert_eq!(outside.metadata().unwrap().len(), 0);
}
