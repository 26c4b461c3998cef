//! The toolbox's own loopback and each command's own processes, and a system that forbids them.

use std::io::ErrorKind;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::{env, fs, thread};

use rustix::process::{getegid, geteuid};
use serde_json::json;
use tempfile::TempDir;
use tool_std::{BuildErrorKind, Toolbox};

use crate::{
    Bench, assert_says, eventually, has, has_namespaces, has_sandbox, is_running, record,
    without_namespaces,
};

const NOBODY: u32 = 65534;

/// Perl comes with Git, and Bash cannot listen.
fn server(port: u16) -> String {
    format!(
        r#"perl -MIO::Socket::INET -e '$| = 1;
        $server = IO::Socket::INET->new(LocalAddr => "127.0.0.1:{port}", Listen => 5) or die $!;
        print "listening\n"; while ($client = $server->accept) {{ print $client "sandbox\n"; close $client }}'"#
    )
}

/// A command that starts a process in a session of its own, and records it in the file `pid`.
fn daemon() -> String {
    let daemon =
        format!("setsid bash -c 'trap \"\" TERM; {}; exec sleep 900'", record("$$", "pid"));
    format!("({daemon} > /dev/null 2>&1 &); until [ -s pid ]; do sleep 0.01; done")
}

#[tokio::test]
async fn a_server_is_started_waited_for_queried_and_stopped_apart_from_the_host() {
    if !has_namespaces() {
        return;
    }
    // The host has the same port, and its server must hear nothing.
    let of_the_host = TcpListener::bind("127.0.0.1:0").unwrap();
    of_the_host.set_nonblocking(true).unwrap();
    let port = of_the_host.local_addr().unwrap().port();
    let (bench, query) = (Bench::new(), format!("cat < /dev/tcp/localhost/{port}"));
    assert!(bench.toolbox.warnings().is_empty());
    assert!(bench.description().contains("a localhost of their own"));

    let id = bench.job(&server(port)).await;
    bench.expect(id, "", "listening").await;
    assert_eq!(bench.agent().stdout(&query).await, "sandbox\n");
    assert_says(&Bench::new().run(&query).await, Some("command_failed"), &["as a job"]);
    assert_says(
        &bench.call("shell_job", json!({"id": id, "stop": true})).await,
        None,
        &["Stopped"],
    );

    assert_says(&bench.run(&query).await, Some("command_failed"), &["--allow-network"]);
    assert_eq!(of_the_host.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn a_host_that_turns_namespaces_off_gets_no_localhost_and_no_warning() {
    if !has_sandbox() {
        return;
    }
    let bench = Bench::with(|builder| builder.namespaces(false));
    assert!(bench.toolbox.warnings().is_empty());
    assert!(bench.description().contains("closed, localhost included"));
    assert_says(&bench.run(&server(8080)).await, Some("command_failed"), &["--allow-network"]);
}

#[tokio::test]
async fn the_only_interface_is_the_loopback_and_other_families_of_sockets_are_refused() {
    if !has_namespaces() {
        return;
    }
    let bench = Bench::new();
    let routes = bench.stdout("tail -n +2 /proc/net/route").await;
    assert_eq!(routes, "");
    let vsock = format!("perl -e 'socket(S, {}, 1, 0) or die $!'", libc::AF_VSOCK);
    assert_says(&bench.run(&vsock).await, Some("command_failed"), &["unreachable"]);
}

#[tokio::test]
async fn a_silent_attempt_to_leave_the_loopback_gets_its_note() {
    // The test moves into a network of its own making, in which this address is its own.
    const ADDRESS: &str = "10.9.9.9";
    if env::var_os("TOOL_STD_TEST_NETWORK").is_some() {
        let server = TcpListener::bind((ADDRESS, 0)).unwrap();
        let connect =
            format!("exec 2>&-; : > /dev/tcp/{ADDRESS}/{}", server.local_addr().unwrap().port());
        assert_says(&Bench::new().run(&connect).await, Some("command_failed"), &["--allow-domain"]);
        Bench::with(|builder| builder.allow_network(true)).stdout(&connect).await;
    } else if has_namespaces() && has("ip") {
        let setup = format!(r#"ip link set lo up && ip address add {ADDRESS} dev lo && exec "$@""#);
        let output = Command::new("unshare")
            .args(["-Urn", "bash", "-c", &setup, "bash", "/proc/self/fd/0", "--exact"])
            .arg(thread::current().name().unwrap())
            .env("TOOL_STD_TEST_NETWORK", "1")
            .stdin(fs::File::open("/proc/self/exe").unwrap())
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        assert!(report.contains(" 1 passed"), "{output:?}");
    }
}

#[tokio::test]
async fn a_node_test_suite_listens_on_localhost() {
    if !has_namespaces() || !has("node") {
        return;
    }
    let bench = Bench::new();
    let suite = "require('node:test')('serves', async () => {
        const server = require('node:http').createServer((_, response) => response.end('hello'));
        await new Promise(listening => server.listen(0, 'localhost', listening));
        const response = await fetch(`http://localhost:${server.address().port}`);
        require('node:assert').equal(await response.text(), 'hello');
        server.close();
        server.closeAllConnections();
    })";
    fs::write(bench.path("server.test.js"), suite).unwrap();
    assert!(bench.stdout("node --test").await.contains("pass 1"));
}

#[tokio::test]
async fn a_process_that_starts_its_own_session_ends_with_its_command() {
    if !has_namespaces() {
        return;
    }
    for bench in [Bench::new(), Bench::with(|builder| builder.allow_network(true))] {
        assert_says(&bench.run(&daemon()).await, None, &["were ended"]);
        assert!(!is_running(bench.pid("pid").await));
    }
}

#[tokio::test]
async fn the_commands_of_a_host_that_is_killed_end_too() {
    const ROOT: &str = "TOOL_STD_TEST_ROOT";
    if let Some(root) = env::var_os(ROOT) {
        let host =
            Bench::of(Toolbox::builder(root).build().unwrap(), TempDir::new().unwrap().into());
        host.run(&format!("{}; sleep 900", daemon())).await;
        return;
    }
    if !has_namespaces() {
        return;
    }
    let bench = Bench::new();
    let litter = TempDir::new().unwrap();
    let mut host = Command::new("/proc/self/exe")
        .args(["--exact", thread::current().name().unwrap()])
        .envs([(ROOT, bench.path("")), ("TMPDIR", litter.path().to_owned())])
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    let pid = bench.pid("pid").await;
    assert!(is_running(pid));
    host.kill().unwrap();
    host.wait().unwrap();
    eventually(|| !is_running(pid)).await;
}

#[tokio::test]
async fn a_command_sees_only_its_own_processes_and_has_an_id_of_its_own() {
    if !has_namespaces() {
        return;
    }
    let bench = Bench::new();
    let job = bench.expect(bench.job("echo $$; sleep 900").await, "", r"\n").await;
    let stdout = bench.stdout("echo $$; cd /proc; echo [0-9]*").await;
    let (own, seen) = stdout.trim().split_once('\n').unwrap();
    assert_eq!(own, seen);
    if fs::exists("/proc/sys/kernel/ns_last_pid").unwrap() {
        assert_ne!(own, job.trim());
    }
    let result = bench.run("kill -0 999999").await;
    assert_says(&result, Some("command_failed"), &["only its own processes", "`shell_job`"]);
}

#[tokio::test]
async fn files_keep_their_owners() {
    if !has_namespaces() {
        return;
    }
    let (bench, user, group) = (Bench::new(), geteuid().as_raw(), getegid().as_raw());
    let seen = bench.stdout("touch new; stat -c %u:%g new; id -u").await;
    assert_eq!(seen, format!("{user}:{group}\n{user}\n"));
    let made = fs::metadata(bench.path("new")).unwrap();
    assert_eq!((made.uid(), made.gid()), (user, group));

    if chown(bench.path("new"), Some(1234), Some(5678)).is_ok() {
        let seen = bench.stdout("echo more >> new; stat -c %u:%g new; chown 4321 new").await;
        assert_eq!(seen, "1234:5678\n");
        assert_eq!(fs::metadata(bench.path("new")).unwrap().uid(), 4321);
    }
}

#[tokio::test]
async fn a_refused_privilege_or_a_hidden_owner_gets_its_own_note() {
    if !has_namespaces() {
        return;
    }
    // As `mknod`, `sudo` and `ssh` word them.
    for (complaint, advice) in [
        ("mknod: null: Operation not permitted", "privileges"),
        (r#"sudo: The "no new privileges" flag is set"#, "privileges"),
        ("Bad owner or permissions on /etc/ssh/ssh_config.d/50-site.conf", "ssh -F"),
    ] {
        let result = Bench::new().run(&format!("echo '{complaint}' >&2; exit 1")).await;
        let notes = &result.error().unwrap().data().unwrap()["notes"];
        assert_eq!(notes.as_array().map(Vec::len), Some(1), "{}", result.text());
        assert!(notes[0].as_str().unwrap().contains(advice), "{notes}");
    }
}

#[tokio::test]
async fn where_they_are_forbidden_the_network_stays_closed_and_everyone_is_told() {
    if !has_sandbox() {
        return;
    }
    let bench = Bench::without_namespaces();
    assert!(matches!(bench.toolbox.warnings(), [warning] if warning.contains("localhost")));
    assert!(bench.description().contains("closed, localhost included"));
    let quiet = format!("{} 2> /dev/null", server(0));
    assert_says(&bench.run(&quiet).await, Some("command_failed"), &["--allow-network"]);

    let with_domain = || Toolbox::builder(".").allow_domain("example.test").build();
    assert_eq!(without_namespaces(with_domain).unwrap_err().kind(), BuildErrorKind::Unsupported);
}

#[test]
fn all_this_holds_for_an_ordinary_user() {
    if !geteuid().is_root() {
        return eprintln!("the other tests run as an ordinary user already");
    }
    let mut tests = Command::new("/proc/self/exe");
    tests.args(["namespaces::", "sandbox::", "--skip", "ordinary_user"]).current_dir("/");
    tests.envs([("TMPDIR", "/tmp"), ("HOME", "/nonexistent")]);
    let output = tests.uid(NOBODY).gid(NOBODY).output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && !report.contains(" 0 passed"), "{report}");
}
