//! An ordinary user's made-up home folder, with a project in it.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use tempfile::TempDir;
use tool_std::{Toolbox, ToolboxBuilder};

use crate::user::made_up_home;
use crate::{Bench, has_namespaces, without_namespaces};

pub struct Home(PathBuf);

impl Home {
    /// `None` in the process that has started the test as that user.
    pub fn new() -> Option<Self> {
        Self::with(&[])
    }

    pub fn with(variables: &[(&str, &str)]) -> Option<Self> {
        let home = Self(made_up_home(variables).filter(|_| has_namespaces())?);
        home.put(
            ".gitconfig",
            "[user]\nname = T\nemail = t@example.com\n[init]\ndefaultBranch = main\n",
        );
        fs::create_dir(home.path("project")).unwrap();
        Some(home)
    }

    /// Runs the test once for each version of Landlock, and returns that too.
    pub fn with_landlock(versions: &[u32]) -> Option<(Self, u32)> {
        if let Ok(version) = env::var("LANDLOCK_ABI") {
            return Some((Self::new()?, version.parse().unwrap()));
        }
        let folder = shared_folder();
        let library = folder.path().join("old_landlock.so");
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/shell/old_landlock.c");
        let compiler =
            Command::new("cc").args(["-shared", "-fPIC", source, "-o"]).arg(&library).status();
        assert!(compiler.unwrap().success());
        for version in versions {
            Self::with(&[
                ("LD_PRELOAD", library.to_str()?),
                ("LANDLOCK_ABI", &version.to_string()),
            ]);
        }
        None
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.join(name)
    }

    pub fn put(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Runs `script` in the home folder as the user would, outside the sandbox.
    #[track_caller]
    pub fn run(&self, script: &str) -> String {
        let output =
            Command::new("bash").args(["-ec", script]).current_dir(&self.0).output().unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }

    pub fn bench(&self, root: &str) -> Bench {
        self.bench_with(root, |builder| builder)
    }

    pub fn bench_with(
        &self,
        root: &str,
        set: impl FnOnce(ToolboxBuilder) -> ToolboxBuilder,
    ) -> Bench {
        let toolbox = set(Toolbox::builder(self.path(root))).build().unwrap();
        Bench::of(toolbox, TempDir::new().unwrap().into())
    }

    /// With namespaces, and on a system that forbids them.
    pub fn benches(&self, root: &str) -> [Bench; 2] {
        [self.bench(root), without_namespaces(|| self.bench(root))]
    }
}

/// A folder that the ordinary user can read too.
pub fn shared_folder() -> TempDir {
    let folder = TempDir::new_in("/var/tmp").unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    folder
}

pub fn link_or_copy(file: &Path, to: &Path) {
    fs::hard_link(file, to).or_else(|_| fs::copy(file, to).map(drop)).unwrap();
}
