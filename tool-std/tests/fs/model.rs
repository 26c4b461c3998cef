//! Random file calls and commands. Undoing all of them restores the tree, and redoing all restores
//! the end.
//!
//! `UNDO_SEEDS=0..2000` makes it a long run, and one seed repeats a failure.

use std::fs::{self, Permissions};
use std::ops::Range;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::{self, Command, Stdio};
use std::{env, thread};

use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};
use rustix::process::{Signal, getpid, kill_process};
use serde_json::{Value, json};
use tool_core::ToolError;
use tool_std::{ShellMode, ToolboxBuilder};

use crate::support::{Outcome, Project, Snapshot};
use crate::user::made_up_home;

const PATHS: [&str; 10] = ["a", "b", "c", "d", "e", "d/a", "d/b", "e/a", "d/b/c", "c/d"];
const SEEDS: &str = "UNDO_SEEDS";
const VICTIM: &str = "UNDO_MODEL_VICTIM";

type Call = (&'static str, Value);

struct Sequence {
    random: TestRng,
    project: Project,
    /// Ignored folders and `.git` come back only from a move, so then nothing is removed.
    has_uncovered: bool,
    log: Vec<String>,
}

fn unconfined(builder: ToolboxBuilder) -> ToolboxBuilder {
    builder.shell(ShellMode::Host).read_before_write(false)
}

impl Sequence {
    fn new(seed: u64) -> Self {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4));
        let (project, has_uncovered) = (Project::with_state(unconfined), random.random_ratio(1, 4));
        let uncovered = ["d/.git/HEAD", "d/b/built/x", "e/built/x"];
        let uncovered = uncovered.iter().filter(|_| has_uncovered);
        for path in ["a", "b", "d/a", "d/b/c", "e/a"].iter().chain(uncovered) {
            project.put(path, format!("{path}\n"));
        }
        project.put(".gitignore", "built/\nb*\n!b/\n");
        project.pipe("../reached");
        project.pipe("../go");
        Self { random, project, has_uncovered, log: Vec::new() }
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.random_range(..choices.len())]
    }

    fn script(&mut self) -> String {
        let length = self.random.random_range(1..5);
        let mut line = || {
            let ([x, y], text) = ([self.pick(&PATHS), self.pick(&PATHS)], self.random.next_u32());
            let mode = self.pick(&["000", "444", "555", "600", "700", "755"]);
            match self.random.random_range(..if self.has_uncovered { 9_u8 } else { 16 }) {
                0 => format!("echo {text} > {x}"),
                1 => format!("echo {text} >> {x}"),
                2 => format!("mkdir -p {x}"),
                3 | 4 => format!("mv -nT {x} {y}"),
                5 => format!("mv -nT {x} t && {{ mv -nT {y} {x}; mv -nT t {y}; }}"),
                6 => format!("chmod {mode} {x}"),
                7 => format!("ln -T {x} {y}"),
                8 => format!("chmod {} .", self.pick(&["555", "755", "755"])),
                9 => format!("rm -rf {x}"),
                10 => format!("mv -fT {x} {y}"),
                11 => format!("ln -sfT {y} {x}"),
                12 => format!("rm -rf {x}; mkdir {x}; echo {text} > {x}/a"),
                13 => format!("rm -rf {x}; echo {text} > {x}"),
                14 => format!("cp -aT {x} {y}"),
                _ => format!("ln -fT {x} {y}"),
            }
        };
        (0..length).map(|_| line() + "; ").collect()
    }

    fn call(&mut self) -> Call {
        let ([x, y], text) = ([self.pick(&PATHS), self.pick(&PATHS)], self.random.next_u32());
        let patch = |body: String| {
            ("apply_patch", json!({"patch": format!("*** Begin Patch\n{body}\n*** End Patch")}))
        };
        let moved = |from, to| format!("*** Update File: {from}\n*** Move to: {to}");
        match self.random.random_range(..10_u8) {
            0 => ("write_file", json!({"path": x, "content": text.to_string()})),
            1 => ("move_file", json!({"from": x, "to": y, "create_parents": true})),
            2 => ("remove_file", json!({"path": x, "recursive": !self.has_uncovered})),
            3 => patch(format!("*** Delete File: {x}\n*** Add File: {x}/a\n+{text}")),
            4 => patch([moved(x, "t"), moved(y, x), moved("t", y)].join("\n")),
            _ => ("run_shell_command", json!({"command": self.script()})),
        }
    }

    fn make(&mut self, (tool, arguments): Call) {
        let result = self.project.call(tool, arguments.clone());
        self.log.push(format!("{tool} {arguments} -> {}", result.text()));
    }

    /// Makes other calls in the middle of a command or a job.
    fn overlap(&mut self) {
        let [reached, go] = ["../reached", "../go"].map(|pipe| self.project.path(pipe));
        let pause = format!("echo > {}; read < {};", reached.display(), go.display());
        let command = format!("{} {pause} {}", self.script(), self.script());
        let is_job = self.random.random();
        self.log.push(format!("meanwhile: {command}"));
        let project = self.project.same_agent();
        thread::scope(|scope| {
            scope.spawn(|| {
                let arguments = json!({"command": command, "background": is_job});
                let started = project.call("run_shell_command", arguments);
                if is_job {
                    project
                        .call("shell_job", json!({"id": started.json()["id"], "wait_secs": 600}));
                }
            });
            fs::read(reached).unwrap();
            for _ in 0..self.random.random_range(1..3) {
                let call = self.call();
                self.make(call);
            }
            fs::write(go, "\n").unwrap();
        });
    }

    /// Makes a call in a process that is killed during it.
    fn kill_during(&mut self, (tool, arguments): Call) {
        let looks = self.random.random_range(..400_u32);
        let order = json!([self.project.toolbox.root(), tool, arguments, looks]);
        self.log.push(format!("killed: {order}"));
        let mut victim = Command::new("/proc/self/exe");
        victim.args(["--exact", thread::current().name().unwrap()]).stdout(Stdio::null());
        victim.env(VICTIM, order.to_string()).status().unwrap();
    }

    fn step(&mut self) {
        let undo = ("undo_change", json!({}));
        match self.random.random_range(..16_u8) {
            0 | 1 => self.overlap(),
            2 => self.project = self.project.restart(unconfined),
            3 => self.make(undo),
            4 => {
                let call = if self.random.random() { self.call() } else { undo };
                self.kill_during(call);
            }
            _ => {
                let call = self.call();
                self.make(call);
            }
        }
    }

    fn check(mut self) -> Result<(), String> {
        let root = self.project.toolbox.root().to_owned();
        let start = locked_snapshot(&root, true);
        for _ in 0..self.random.random_range(2..9) {
            self.step();
        }
        // A call that fails still recovers from a kill.
        self.make(("remove_file", json!({"path": "missing"})));
        let end = locked_snapshot(&root, true);
        let mut undos = 0;
        loop {
            let undone = self.project.undo_last();
            self.log.push(undone.text().to_owned());
            match undone.error().map(ToolError::message) {
                None => undos += 1,
                Some(refusal) if refusal.starts_with("No change of yours") => break,
                Some(_) => return Err(self.log.join("\n")),
            }
        }
        self.expect(&start)?;
        for _ in 0..undos {
            self.make(("undo_change", json!({"redo": true})));
        }
        self.expect(&end)?;
        // The scratch folder cannot be removed while parts of it are locked.
        locked_snapshot(&root, false);
        Ok(())
    }

    fn expect(&self, wanted: &Snapshot) -> Result<(), String> {
        let now = locked_snapshot(self.project.toolbox.root(), true);
        let differing =
            wanted.keys().chain(now.keys()).find(|&path| wanted.get(path) != now.get(path));
        differing.map_or(Ok(()), |path| {
            let (log, wanted, now) = (self.log.join("\n"), wanted.get(path), now.get(path));
            Err(format!("{log}\n{} is {now:?}, not {wanted:?}", path.display()))
        })
    }
}

/// A snapshot that also gets into what its owner is locked out of.
fn locked_snapshot(path: &Path, locks_again: bool) -> Snapshot {
    let metadata = path.symlink_metadata().unwrap();
    if let Ok(target) = path.read_link() {
        return [(path.to_owned(), (0, target.into_os_string().into_encoded_bytes()))].into();
    }
    // A needless `chmod` in an ignored folder would look like a command's doing.
    let access = if metadata.is_dir() { 0o700 } else { 0o400 };
    let is_locked = metadata.mode() & access != access;
    if is_locked {
        fs::set_permissions(path, Permissions::from_mode(0o700)).unwrap();
    }
    let content = if metadata.is_file() { fs::read(path).unwrap() } else { Vec::new() };
    let mut all = Snapshot::from([(path.to_owned(), (metadata.mode(), content))]);
    for entry in fs::read_dir(path).into_iter().flatten() {
        all.extend(locked_snapshot(&entry.unwrap().path(), locks_again));
    }
    if is_locked && locks_again {
        fs::set_permissions(path, metadata.permissions()).unwrap();
    }
    all
}

/// A command kills this process at its end. Another call is killed soon after it is announced.
fn be_killed(order: &str) {
    let (root, tool, mut arguments, looks): (String, String, Value, u32) =
        serde_json::from_str(order).unwrap();
    let project = Project::at(root.as_ref()).restart(unconfined);
    if let Some(script) = arguments["command"].as_str() {
        arguments["command"] = format!("{script} kill -9 {}", process::id()).into();
    } else {
        let pending = project.state_folder().join("pending.json");
        thread::spawn(move || {
            let mut sightings =
                std::iter::repeat_with(|| pending.exists()).filter(|&is_there| is_there);
            sightings.nth(looks as usize);
            kill_process(getpid(), Signal::KILL).unwrap();
        });
    }
    project.call(&tool, arguments);
}

fn run(default: Range<u64>) {
    if let Ok(order) = env::var(VICTIM) {
        return be_killed(&order);
    }
    let seeds = env::var(SEEDS).unwrap_or_default();
    let stated =
        seeds.split_once("..").map(|(first, end)| first.parse().unwrap()..end.parse().unwrap());
    let mut failed = Vec::new();
    for seed in stated.unwrap_or(default) {
        if let Err(log) = Sequence::new(seed).check() {
            eprintln!("seed {seed}:\n{log}\n");
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "these seeds fail: {failed:?}");
}

#[test]
fn undoing_all_restores_the_tree_and_redoing_all_restores_the_end() {
    run(0..20);
}

#[test]
fn that_holds_for_an_ordinary_user() {
    if made_up_home(&[(SEEDS, &env::var(SEEDS).unwrap_or_default())]).is_some() {
        run(20..60);
    }
}
