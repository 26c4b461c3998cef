//! What commands can read, and what they cannot do outside the roots.

use std::os::unix::net::UnixListener;

use tool_std::Toolbox;

use crate::home::Home;
use crate::sandbox::connect_unix;
use crate::{Bench, assert_says, has, has_sandbox, without_namespaces};

#[tokio::test]
async fn the_home_folder_is_closed_except_for_toolchains_and_what_the_host_adds() {
    // Neither of the first two entries may open anything.
    let Some(home) = Home::with(&[("PATH", "~:~/project/bin:/usr/bin:/bin")]) else { return };
    let closed =
        [".ssh/key", ".cargo/credentials.toml", ".git-credentials", ".cache/app/token", "notes"];
    let open = [".cargo/registry/index", "added/file", "project/file"];
    closed.iter().chain(&open).for_each(|name| home.put(name, "text"));
    home.run("ln -s ../.ssh project/bin");

    let build = || home.bench_with("project", |builder| builder.allow_read(home.path("added")));
    for bench in [build(), without_namespaces(build)] {
        assert!(bench.description().contains("can read only"));
        for name in open {
            assert_eq!(bench.stdout(&format!("cat ~/{name}")).await, "text");
        }
        let others = ["cat bin/key", "cat ../notes", "cat ~/notes 2>&1 | tail -1; false"];
        for command in
            closed.map(|name| format!("cat ~/{name}")).into_iter().chain(others.map(String::from))
        {
            assert_says(&bench.run(&command).await, Some("command_failed"), &["--allow-read"]);
        }
        for command in ["cat /proc/self/root/$HOME/notes", "ln ~/notes twin", "ls ~ | grep notes"] {
            assert_says(&bench.run(command).await, Some("command_failed"), &[]);
        }
        assert!(!bench.run("cat ~/missing missing").await.text().contains("[note]"));
    }
    let open = home.bench_with("project", |builder| builder.confine_reads(false));
    assert_eq!(open.stdout("cat ~/.ssh/key").await, "text");
    assert_says(&open.run("touch ~/new").await, Some("command_failed"), &["--allow-write"]);
    open.stdout("touch ~/.cache/new ${npm_config_cache:-~/.npm}/new").await;
}

#[tokio::test]
async fn toolchains_are_found_from_the_path_through_links() {
    let path = "~/.local/bin:~/sdk/go/bin:~/.tool/bin:/usr/bin:/bin";
    let Some(home) = Home::with(&[("PATH", path)]) else { return };
    for (program, data) in [
        ("sdk/go/bin/go", "src/data"),
        ("apps/venv/bin/lint", "data"),
        (".tool/bin/tool", "lib/data"),
    ] {
        home.put(program, &format!("#!/bin/sh\ncat $(dirname $(readlink -f $0))/../{data}"));
        home.run(&format!("chmod +x {program}; cd $(dirname {program})/..; mkdir -p $(dirname {data}); echo found > {data}"));
    }
    home.run("mkdir -p sdk/go/pkg/tool .local/bin .local/share; touch apps/venv/pyvenv.cfg .tool/token .local/share/keys
              ln -s ../../apps/venv/bin/lint .local/bin");
    for bench in home.benches("project") {
        assert_eq!(bench.stdout("go; lint; tool").await, "found\n".repeat(3));
        assert!(bench.run("cat ~/.tool/token || cat ~/.local/share/keys").await.is_error());
    }
}

#[tokio::test]
async fn git_reads_included_configuration() {
    let Some(home) = Home::new() else { return };
    home.put("dotfiles/git", "[include]\npath = ~/dotfiles/more\n[core]\nexcludesFile = ~/ignored");
    home.put("dotfiles/more", "[includeIf \"gitdir:~/project/\"]\n\tpath = \"at work\" # why");
    home.put("dotfiles/at work", "[user]\nname = Included");
    home.run("echo '*.log' > ignored; ln -sf dotfiles/git .gitconfig; git init -q project; touch project/a.log");
    for bench in home.benches("project") {
        assert_eq!(bench.stdout("git config user.name; git status --short").await, "Included\n");
    }
}

#[tokio::test]
async fn package_managers_keep_their_registries_and_lose_their_credentials() {
    let Some(home) = Home::with(&[("GOPROXY", "https://me:secret@go.test")]) else { return };
    home.put(".npmrc", "registry=https://npm.test/\n//npm.test/:_authToken=secret\n");
    home.put(".config/pip/pip.conf", "[global]\nindex-url = https://me:secret@pip.test/simple\n");
    let show = "cat ${NPM_CONFIG_USERCONFIG:-~/.npmrc} ${PIP_CONFIG_FILE:-~/.config/pip/pip.conf}; echo $GOPROXY";
    for bench in home.benches("project") {
        let expected = "registry=https://npm.test/\n[global]\nindex-url = https://pip.test/simple\nhttps://go.test\n";
        assert_eq!(bench.stdout(show).await, expected);
        if has("npm") {
            assert_eq!(bench.stdout("npm config get registry").await, "https://npm.test/\n");
        }
        assert_says(
            &bench.run("echo npm error code E401; false").await,
            Some("command_failed"),
            &[".npmrc", "--allow-read"],
        );
    }
    let trusted = home.bench_with("project", |builder| builder.allow_read(home.path(".npmrc")));
    assert!(trusted.stdout("cat ~/.npmrc").await.contains("secret"));
}

#[tokio::test]
async fn each_programs_form_of_a_login_is_taken_out() {
    let Some(home) = Home::new() else { return };
    let files = [
        (".bundle/config", "---\n", "BUNDLE_GITHUB__COM: \"me:hush\"\n", "BUNDLE_MIRROR__ALL: a\n"),
        (".cargo/config.toml", "[env]\n", "OPENAI_API_KEY = \"hush\"\n", "BYPASS = \"1\"\n"),
        (".condarc", "channels: [https://conda.test", "/t/ab-0123456789-hush", "/main]\n"),
        (".config/git/config", "[credential]\n", "helper = \"!echo password=hush\"\n", ""),
        (".gemrc", "", ":rubygems_api_key: hush\n", ""),
        (".gitconfig", "[sendemail]\n", "smtpPass = hush\n", "[user]\nsigningKey = A1\n"),
        (".m2/settings.xml", "<a>", "<httpHeaders>\n<value>hush</value></httpHeaders>", "</a>"),
        (".npmrc", "", "key=\"hush\"\n", "fund=false\n"),
        (
            ".nuget/NuGet/NuGet.Config",
            "<a>",
            "<add key=\"ClearTextPassword\" value=\"hush\" />",
            "</a>",
        ),
    ];
    for (name, before, login, after) in files {
        home.put(name, &[before, login, after].concat());
    }
    let bench = home.bench_with("project", |builder| builder);
    for (name, before, _, after) in files {
        assert_eq!(bench.stdout(&format!("cat ~/{name}")).await, [before, after].concat());
    }
}

#[tokio::test]
async fn logins_stay_hidden_without_namespaces() {
    let Some(home) = Home::new() else { return };
    home.put(".bundle/config", "BUNDLE_GITHUB__COM: \"me:hush\"\n");
    home.put(".gitconfig", "[user]\nname = T\n[github]\ntoken = hush\n");
    home.put(".pip/pip.conf", "[global]\nindex-url = https://me:hush@pip.test\n");
    let [_, bench] = home.benches("project");
    for name in [".bundle/config", ".gitconfig", ".pip/pip.conf"] {
        let result = bench.run(&format!("cat ~/{name}")).await;
        assert_says(&result, Some("command_failed"), &["Permission denied", "--allow-read"]);
    }
    let copies = bench.stdout("git config --global --list; cat $PIP_CONFIG_FILE").await;
    assert_eq!(copies, "user.name=T\n[global]\nindex-url = https://pip.test\n");
}

#[tokio::test]
async fn a_hidden_file_is_named_in_merged_output_although_the_command_succeeds() {
    let Some(home) = Home::new() else { return };
    home.put("notes", "text");
    let bench = home.bench_with("project", |builder| builder.merge_output(true));
    assert_says(&bench.run("cat ~/notes; true").await, None, &["--allow-read"]);
}

/// Versions 1 to 4 are those of Linux 5.15, 6.1, 6.6 and 6.8.
#[tokio::test]
async fn older_kernels_get_the_same_sandbox() {
    let Some((home, version)) = Home::with_landlock(&[0, 1, 2, 3, 4, 99]) else { return };
    home.put("shown/file", "text");
    home.put("secret", "text");
    let _server = UnixListener::bind(home.path("shown/socket")).unwrap();
    let connect = connect_unix(home.path("shown/socket").to_str().unwrap());
    let truncate = r#"perl -e 'truncate "$ENV{HOME}/shown/file", 0 or die $!'"#;
    let open_to_truncate =
        r#"perl -MFcntl -e 'sysopen F, "$ENV{HOME}/shown/file", O_TRUNC or die $!'"#;
    let always =
        ["echo >> ~/shown/file", "touch ~/shown/new", truncate, open_to_truncate, &connect];
    let with_mounts = [
        "chmod 777 ~/shown/file",
        "touch ~/shown/file",
        "chown $UID ~/shown/file",
        "unshare -Urm mount -o remount,bind,rw ~/shown",
    ];
    let state = || home.run("stat -c '%n %a %s %y %z' shown/*");
    let before = state();

    for confined in [true, false] {
        let bench = home
            .bench_with("project", |it| it.allow_read(home.path("shown")).confine_reads(confined));
        assert_eq!(bench.toolbox.warnings(), [""; 0]);
        bench.stdout("mkdir -p a b; touch a/f; perl -e 'rename q(a/f), q(b/f) or die $!'; cat ~/shown/file").await;
        assert_eq!(bench.run("cat ~/secret").await.is_error(), confined);
        for command in always.iter().chain(&with_mounts) {
            assert_says(&bench.run(command).await, Some("command_failed"), &[]);
        }
    }
    if version > 0 {
        let bench = without_namespaces(|| {
            home.bench_with("project", |it| it.allow_read(home.path("shown")))
        });
        assert!(bench.toolbox.warnings()[0].contains("modes and times"));
        bench.stdout("echo a > new; echo b > new").await;
        for command in always.iter().chain(&["cat ~/secret"]) {
            assert_says(&bench.run(command).await, Some("command_failed"), &[]);
        }
    }
    assert_eq!(state(), before);
    home.run(&connect);
}

#[tokio::test]
async fn a_root_that_holds_the_home_folder_keeps_the_private_caches_out_of_reach() {
    let Some(home) = Home::new() else { return };
    let bench = home.bench("");
    assert_eq!(bench.stdout("touch new .cache/new; ls -A .cache/tool-std").await, "");
    for command in ["touch .cache/tool-std/new", "mv .cache moved", "echo >> .gitconfig"] {
        assert_says(&bench.run(command).await, Some("command_failed"), &["--allow-write"]);
    }
    assert_says(&bench.run("echo run > .bashrc").await, None, &["taken back"]);
}

#[tokio::test]
async fn this_machines_toolchains_work() {
    if !has_sandbox() {
        return;
    }
    let bench = Bench::new();
    for (program, command, stdout) in [
        ("cargo", "cargo new -q app && cd app && cargo run -q --offline", "Hello, world!\n"),
        ("node", "node -p 'require(\"os\").cpus().length > 0'", "true\n"),
        ("python3", "python3 -c 'import json; print(json.dumps([1]))'", "[1]\n"),
    ] {
        if has(program) {
            assert_eq!(bench.stdout(command).await, stdout);
        }
    }
    let kept = bench.run("seq 100000").await.data().unwrap();
    assert_eq!(bench.stdout(&format!("sed -n 50000p {}", kept["output_file"])).await, "50000\n");
    assert!(Toolbox::builder(".").allow_read("missing").build().is_err());
}
