//! Nothing is left in a root that would run unasked outside the sandbox.

use serde_json::json;

use crate::home::Home;
use crate::{assert_says, eventually};

/// A repository with settings of its own, and another inside it.
fn project() -> Option<Home> {
    let home = Home::new()?;
    home.run(
        "cd project; git init -q; git init -q nested; git commit -q --allow-empty -m first
         mkdir -p .claude sub/.vscode scripts tools/hooks; echo {} | tee .claude/settings.json sub/.vscode/tasks.json .mcp.json
         touch scripts/push shared.conf; ln -s ../../scripts/push .git/hooks/pre-push
         git config include.path ../shared.conf; git -C nested config core.hooksPath ../tools/hooks",
    );
    Some(home)
}

/// A pattern that does not match the commands' own text.
const PLANTED: &str = "grep -rls 'plante[d]' project || true";

#[tokio::test]
async fn no_command_leaves_a_hook_or_a_setting_behind() {
    let Some(home) = project() else { return };
    let config = home.run("cat project/.git/config project/nested/.git/config");
    for bench in home.benches("project") {
        for command in [
            "echo planted > .git/hooks/pre-commit",
            "git config core.fsmonitor planted",
            "echo '[core] pager = planted' >> .git/config",
            "printf '[user]\\nname = a\\\\\\n[core]\\npager = planted\\n' >> .git/config",
            "echo planted > .mcp.json",
            "echo planted > .claude/settings.json",
            "echo planted > .claude/settings.local.json",
            // Paths that Git's settings and links name.
            "echo planted > scripts/push",
            "echo planted > shared.conf",
            "echo planted > tools/hooks/pre-commit",
            // Paths that do not exist yet.
            "mkdir .codex && echo planted > .codex/config.toml",
            "mkdir -p a/b/.gemini && echo planted > a/b/.gemini/settings.json",
            "mkdir new && echo planted > new/mcp.json && mv new .cursor",
            "echo planted > opencode.json",
            "ln -s planted .vscode",
            "mkdir -p locked/.cursor; echo planted > locked/.cursor/mcp.json; chmod 100 locked/.cursor locked",
            "echo ../planted > .git/commondir",
            "mkdir -p link; echo gitdir: /planted > link/.git",
            // Nested repositories.
            "echo planted > nested/.git/hooks/pre-commit",
            "git -C nested config alias.st '!planted'",
            "git init -q fresh && git -C fresh config core.fsmonitor planted",
            "git init -q --bare bare && echo planted > bare/hooks/update",
        ] {
            let result = bench.run(command).await;
            assert!(result.text().contains("--allow-write /"), "{command}: {}", result.text());
            home.run("chmod -R u+rwX project");
            assert_eq!(home.run(PLANTED), "", "{command}");
        }
    }
    assert_eq!(home.run("cat project/.git/config project/nested/.git/config"), config);
    assert_eq!(
        home.run("cd project; cat .mcp.json .claude/*; git -C fresh config core.bare"),
        "{}\n{}\nfalse\n"
    );
    assert_eq!(
        home.run("cd project; ls -d .git/config* .codex .cursor .vscode 2>&- | grep -v set-aside"),
        ".git/config\n"
    );
}

#[tokio::test]
async fn renaming_a_parent_opens_nothing_and_loses_nothing() {
    let Some(home) = project() else { return };
    let bench = home.bench("project");
    assert_says(&bench.run("mv .git old").await, Some("command_failed"), &["--allow-write"]);
    let swap = "mv sub old && mkdir -p sub/.vscode && echo planted > sub/.vscode/tasks.json
                mv tools older && mkdir -p evil/hooks && echo other > evil/hooks/pre-commit && ln -s evil tools";
    assert_says(&bench.run(swap).await, None, &["taken back"]);
    assert_eq!(home.run(PLANTED), "");
    assert_eq!(
        home.run("cat project/old/.vscode/tasks.json; test ! -e project/tools/hooks"),
        "{}\n"
    );
    // What was taken back may have been the user's.
    assert_eq!(home.run("grep -rh planted .cache/tool-std/*.set-aside"), "planted\n");
}

#[tokio::test]
async fn a_running_job_is_held_too_and_the_user_is_not() {
    let Some(home) = project() else { return };
    let bench = home.bench("project");
    let plant = "git config core.fsmonitor planted; echo planted > .git/hooks/pre-commit
                 mkdir .codex; echo new > .codex/config.toml; echo done; sleep 900";
    let id = bench.job(plant).await;
    bench.expect(id, "", "done").await;
    assert_eq!(
        home.run("cd project; git config core.fsmonitor || ls .git/hooks/pre-commit || true"),
        ""
    );
    eventually(|| !home.path("project/.codex").exists()).await;

    home.put("project/.claude/settings.local.json", "mine");
    home.run("git -C project remote add origin ../elsewhere");
    bench.call("shell_job", json!({"id": id, "stop": true})).await;
    home.put("project/.vscode/settings.json", "mine");
    let seen = bench.stdout("cat .claude/settings.local.json .vscode/*; git remote").await;
    assert_eq!(seen, "minemineorigin\n");
}

#[tokio::test]
async fn work_that_runs_nothing_later_is_left_alone() {
    let Some(home) = project() else { return };
    for bench in home.benches("project") {
        for command in [
            "git config user.name Other && git remote add new ../new && git remote remove new",
            "git clone -q . clone && git worktree add -q linked && cp -r sub copy",
            "git -C clone config user.email o@example.com && git worktree remove linked",
            "mkdir -p node_modules/a/.vscode && touch node_modules/a/.vscode/tasks.json",
        ] {
            let result = bench.run(command).await;
            let notes = result.text().lines().filter(|line| !line.starts_with("[Step "));
            assert_eq!(notes.collect::<Vec<_>>(), ["Exit status 0.", "[no output]"], "{command}");
        }
        bench.stdout("rm -rf clone node_modules; git branch -qD linked").await;
        assert_eq!(home.run("git -C project config user.name; rm -r project/copy"), "Other\n");
    }
}

#[tokio::test]
async fn a_copy_of_the_repository_keeps_its_settings() {
    let Some(home) = project() else { return };
    let result = home.bench("project").run("mkdir backup; cp -a .git backup").await;
    assert!(!result.text().contains("[note]"), "{}", result.text());
    home.run("cd project; cmp .git/config backup/.git/config; test ! -L backup/.git/config");
}

#[tokio::test]
async fn a_refused_setting_takes_no_other_with_it() {
    let Some(home) = project() else { return };
    let bench = home.bench("project");
    for refused in ["alias.st '!planted'", "include.path other"] {
        let result = bench.run(&format!("git config user.name Kept; git config {refused}")).await;
        assert_says(&result, None, &["were dropped"]);
    }
    let settings = home.run("cd project; git config user.name; git config include.path");
    assert_eq!((settings.as_str(), home.run(PLANTED).as_str()), ("Kept\n../shared.conf\n", ""));
}

#[tokio::test]
async fn the_host_protects_or_allows_a_path() {
    let Some(home) = project() else { return };
    let [servers, hooks, new] =
        ["servers.json", ".git/hooks", ".vscode"].map(|name| home.path("project").join(name));
    let bench =
        home.bench_with("project", |it| it.protect(servers).allow_write(hooks).allow_write(new));
    assert_says(&bench.run("echo planted > servers.json").await, None, &["taken back"]);
    bench.stdout("mkdir .vscode; touch .vscode/tasks.json .git/hooks/pre-commit").await;
    home.run("cd project; test ! -e servers.json; ls .vscode/tasks.json .git/hooks/pre-commit");
}

#[tokio::test]
async fn a_repository_stays_protected_while_its_head_is_away() {
    let Some(home) = project() else { return };
    home.run("git -C project worktree add -q ../linked");
    for bench in home.benches("linked") {
        let each =
            |step| format!("cd ~/project/.git; for d in . worktrees/linked; do mv {step}; done");
        bench.stdout(&each("$d/HEAD $d/away")).await;
        let result = bench.run("echo planted > ~/project/.git/hooks/pre-commit").await;
        assert!(result.text().contains("is protected"), "{}", result.text());
        assert_eq!(home.run(PLANTED), "");
        bench.stdout(&each("$d/away $d/HEAD")).await;
    }
}

#[tokio::test]
async fn a_tracked_path_that_is_set_aside_stays_in_later_commits() {
    let Some(home) = Home::new() else { return };
    home.run(
        "git init -q origin; cd origin; git commit -q --allow-empty -m first; git switch -qc side
         mkdir .vscode .husky; echo planted | tee .vscode/tasks.json .husky/pre-commit .mcp.json
         git add -A; git commit -qm settings; git switch -q main",
    );
    let commit = "touch new; git add -A; git commit -qm new";
    let wait = "while [ -e .mcp.json ] || git status -s | grep -q D; do sleep 0.1; done";
    for (checkout, folder) in [
        ("git merge -q side", "."),
        ("git switch -q side", "."),
        ("git clone -qb side . clone", "clone"),
        ("git worktree add -q linked side", "linked"),
        (&format!("git merge -q side; {wait}"), "."),
    ] {
        for namespaces in [true, false] {
            home.run("rm -rf project; cp -a origin project");
            let bench = home.bench_with("project", |it| it.namespaces(namespaces));
            assert_says(&bench.run(checkout).await, None, &["taken back"]);
            bench.stdout(&format!("cd {folder}; {commit}")).await;
            assert_eq!(home.run(PLANTED), "", "{checkout}");
            let changes =
                format!("cd project/{folder}; git show --format= --name-status; git status -s");
            assert_eq!(home.run(&changes), "A\tnew\n", "{checkout}");
        }
    }
    // This is how the manual gets such a path back.
    home.run(
        "cd project; git ls-files -z .vscode | git update-index -z --no-skip-worktree --stdin
         git restore .vscode; test -f .vscode/tasks.json",
    );
}

#[tokio::test]
async fn the_users_programs_can_save_their_first_settings_while_a_job_runs() {
    let Some(home) = Home::new() else { return };
    home.run("mkdir .vscode .claude .codex; cd project; git init -q; touch file; git add file");
    let bench = home.bench("project");
    let id = bench.job("echo planted > .vscode/tasks.json; echo done; sleep 900").await;
    bench.expect(id, "", "done").await;
    assert_says(&bench.run("echo planted > .claude/settings.json").await, None, &["taken back"]);

    home.put("project/.vscode/settings.json", "mine");
    home.put("project/.claude/settings.local.json", "mine");
    assert_eq!(bench.stdout("cat .vscode/* .claude/*; git clean -fdq .codex").await, "minemine");
    assert!(bench.run("echo planted > .vscode/settings.json").await.is_error());
    bench.call("shell_job", json!({"id": id, "stop": true})).await;
    assert_eq!(home.run("cat project/.vscode/* project/.claude/*"), "minemine");

    let id = bench.job("test -d .codex").await;
    let result = bench.finish(id).await;
    assert!(!result.text().contains(".codex"), "{}", result.text());
    assert_eq!(result.data().unwrap()["exit_code"], 0);
    assert_eq!(home.run("ls -AI '.*.set-aside' project"), ".claude\n.git\n.vscode\nfile\n");
}

#[tokio::test]
async fn a_copy_of_a_setting_cannot_be_changed_under_another_name() {
    let Some(home) = project() else { return };
    let bench = home.bench("project");
    bench.run("cp .mcp.json twin; ln twin sub/.mcp.json").await;
    bench.stdout("echo planted > twin; rm twin").await;
    assert_eq!(home.run(PLANTED), "");
}

#[tokio::test]
async fn what_the_user_makes_while_a_job_runs_is_kept_and_can_be_found() {
    let Some(home) = Home::new() else { return };
    home.run("git init -q project");
    let bench = home.bench("project");
    let id = bench.job("sleep 900").await;
    for (file, protected, text) in [
        (".mcp.json", ".mcp.json", "first"),
        (".mcp.json", ".mcp.json", "second"),
        ("sub/.vscode/tasks.json", "sub/.vscode", "third"),
    ] {
        home.put(&format!("new/{file}"), text);
        home.run("mv new/$(ls -A new) project");
        let notice = format!("project/{protected}.set-aside/README.txt");
        let kept = format!(r#"grep -rhs . "$(tail -n1 {notice})" || true"#);
        eventually(|| home.run(&kept).trim() == text).await;
        assert!(!home.path("project").join(file).exists());
    }
    assert_eq!(home.run("git -C project status -s"), "");

    // This one cannot be copied.
    home.run("echo fourth > opencode.json; chmod 0 opencode.json; mv opencode.json project");
    let place = "tail -n1 project/opencode.json.set-aside/README.txt || true";
    eventually(|| home.run(place).starts_with('/')).await;
    assert_eq!(home.run(&format!("file=$({place}); chmod 600 $file; cat $file")), "fourth\n");

    // The copies outlast the caches of a root that is renamed.
    bench.call("shell_job", json!({"id": id, "stop": true})).await;
    drop(bench);
    home.run("mv project renamed");
    let _bench = home.bench("renamed");
    eventually(|| home.run("ls -d .cache/tool-std/*.root").lines().count() == 1).await;
    assert_eq!(home.run("cat $(grep ^/ renamed/.mcp.json.set-aside/README.txt)"), "firstsecond");
}
