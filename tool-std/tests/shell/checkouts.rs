//! Git's checkouts succeed where they would change a protected file, and leave that file alone.

use crate::home::Home;
use crate::{Bench, assert_says};

const FILES: &str = ".mcp.json .vscode/settings.json 'a [b]/.husky/pre-push'";

/// The branch `side` changes the protected files, `gone` lacks them, and `main` has moved on.
fn origin() -> Option<Home> {
    let home = Home::new()?;
    home.run(&format!(
        "git init -q origin; cd origin; mkdir -p .vscode 'a [b]/.husky'; git config alias.co checkout
         echo old | tee {FILES} code local; git add .; git commit -qm old; git tag old
         git switch -qc gone; git rm -q {FILES}; git commit -qm gone; git tag none
         git switch -qc side main; echo new | tee {FILES} .vscode/more.json code
         git add .; git commit -qm new; git tag new
         git switch -q main; touch later; git add .; git commit -qm later"
    ));
    Some(home)
}

/// A fresh copy of the origin, after the user has run `script` in it.
fn project(home: &Home, script: &str, namespaces: bool) -> Bench {
    home.run(&format!("rm -rf project; cp -a origin project; cd project; {script}"));
    home.bench_with("project", |it| it.namespaces(namespaces))
}

fn on_disk(home: &Home) -> String {
    home.run(&format!("cd project; cat {FILES}; ls .vscode"))
}

/// What the user's Git shows as changed or marked, and what is left of ours in `.git`.
fn state(home: &Home) -> String {
    home.run(
        "cd project; git status -s
         { git ls-files -t; ls .git .git/info; } | grep -E '^S |tool-std|sparse' || true",
    )
}

#[tokio::test]
async fn a_checkout_changes_only_the_index_and_commits_keep_that() {
    let Some(home) = origin() else { return };
    for (checkout, tag) in [
        ("git switch -q side", "new"),
        ("git merge -q side", "new"),
        ("git rebase -q side", "new"),
        ("git pull -q --rebase . side", "new"),
        ("git cherry-pick side", "new"),
        ("git reset -q --hard side", "new"),
        ("sh -c 'git -C .vscode co -q side'", "new"),
        ("git switch -q gone", "none"),
    ] {
        for namespaces in [true, false] {
            let bench = project(&home, "", namespaces);
            let commit = format!("{checkout} && touch file && git add -A && git commit -qm file");
            let result = bench.run(&commit).await;
            assert_says(
                &result,
                None,
                &["only in the index", "hides their own", "/project/.mcp.json`"],
            );
            assert!(!result.text().contains("taken back"), "{}", result.text());
            assert_eq!(on_disk(&home), "old\nold\nold\nsettings.json\n", "{checkout}");
            let difference = format!("git -C project diff --name-only {tag} HEAD -- . :!later");
            assert_eq!(home.run(&difference), "file\n", "{checkout}");

            assert_eq!(bench.stdout("git status -s; git reset -q --hard old").await, "");
            assert_eq!(state(&home), "", "{checkout}");
        }
    }
}

#[tokio::test]
async fn the_users_own_edits_and_marks_outlast_a_stash_and_a_switch() {
    let Some(home) = origin() else { return };
    let edits = "echo mine | tee .mcp.json .vscode/settings.json local; git add .mcp.json
                 git update-index --skip-worktree local; mkdir .claude; echo mine > .claude/new";
    for namespaces in [true, false] {
        let bench = project(&home, edits, namespaces);
        let before = state(&home);
        for step in ["echo work > code; git stash -u", "git switch side", "git switch gone"] {
            bench.stdout(step).await;
        }
        bench.stdout("git switch main && git clean -fd && git stash pop 0").await;
        assert_eq!(
            bench.stdout("cat code local .claude/new; git restore .").await,
            "work\nmine\nmine\n"
        );
        assert_eq!(on_disk(&home), "mine\nmine\nold\nsettings.json\n");
        assert_eq!(state(&home), before);
        let committed = bench.stdout("git commit -qam mine; git show :.vscode/settings.json").await;
        assert_eq!(committed, "mine\n");
    }
}

#[tokio::test]
async fn the_user_gets_the_new_version_as_the_manual_says() {
    let Some(home) = origin() else { return };
    let bench = project(&home, "", true);
    bench.stdout("git merge -q side").await;
    home.run(
        "cd project; git ls-files -z .vscode | git update-index -z --no-skip-worktree --stdin
         git restore .vscode",
    );
    bench.stdout("git switch -q side").await;
    assert_eq!(on_disk(&home), "old\nnew\nold\nmore.json\nsettings.json\n");
    assert!(!state(&home).contains(".vscode"));
}

#[tokio::test]
async fn an_allowed_path_is_checked_out_and_a_sparse_checkout_stays() {
    let Some(home) = origin() else { return };
    project(&home, "git status; git sparse-checkout set .vscode", true);
    let patterns = home.run("cat project/.git/info/sparse-checkout");
    let bench = home.bench_with("project", |it| it.allow_write(home.path("project/.vscode")));
    let seen = "git switch -q side && git add -A && git status -s && cat .mcp.json .vscode/* && ls";
    assert_eq!(bench.stdout(seen).await, "old\nnew\nnew\ncode\nlocal\n");
    assert_eq!(home.run("cat project/.git/info/sparse-checkout"), patterns);
}

#[tokio::test]
async fn work_on_a_protected_file_itself_is_refused_with_its_flag() {
    let Some(home) = origin() else { return };
    let bench = project(&home, "echo mine > .mcp.json; git commit -qam mine", true);
    for command in ["git merge side", "git checkout side -- .mcp.json"] {
        assert_says(&bench.run(command).await, Some("command_failed"), &["/project/.mcp.json`"]);
        assert_eq!(on_disk(&home), "mine\nold\nold\nsettings.json\n");
    }
}
