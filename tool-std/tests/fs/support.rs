//! A scratch root with the file tools on it.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::runtime::Runtime;
use tool_core::{Context, Registry, ToolCall, ToolError, ToolResult};
use tool_std::{Toolbox, ToolboxBuilder};

pub static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

/// One agent in a root. The folder above the root is scratch space too.
pub struct Project {
    scratch: Option<Arc<TempDir>>,
    pub toolbox: Toolbox,
    /// Building the schemas takes most of a short test's time, and many projects make no call.
    pub tools: LazyLock<Registry, Box<dyn FnOnce() -> Registry + Send>>,
}

impl Project {
    pub fn new() -> Self {
        Self::with(|builder| builder)
    }

    pub fn with(settings: impl FnOnce(ToolboxBuilder) -> ToolboxBuilder) -> Self {
        let scratch = TempDir::new().unwrap();
        let root = scratch.path().join("root");
        fs::create_dir(&root).unwrap();
        Self::of(settings(Toolbox::builder(root)).build().unwrap(), Some(Arc::new(scratch)))
    }

    /// A toolbox of its own on a root that exists.
    pub fn at(root: &Path) -> Self {
        Self::of(Toolbox::builder(root).build().unwrap(), None)
    }

    /// Another toolbox on the same root, as after a restart.
    pub fn reopen(&self, settings: impl FnOnce(ToolboxBuilder) -> ToolboxBuilder) -> Self {
        Self::of(
            settings(Toolbox::builder(self.toolbox.root())).build().unwrap(),
            self.scratch.clone(),
        )
    }

    /// A project whose state directory is `../state`.
    pub fn with_state(settings: impl FnOnce(ToolboxBuilder) -> ToolboxBuilder) -> Self {
        Self::new().restart(settings)
    }

    /// Another toolbox on the same root, with the state directory `../state`.
    pub fn restart(&self, settings: impl FnOnce(ToolboxBuilder) -> ToolboxBuilder) -> Self {
        self.reopen(|builder| {
            settings(builder.state_dir(self.toolbox.root().with_file_name("state")))
        })
    }

    /// The one root's folder in the state directory `../state`.
    pub fn state_folder(&self) -> PathBuf {
        let state = self.toolbox.root().with_file_name("state");
        fs::read_dir(state).unwrap().next().unwrap().unwrap().path()
    }

    pub fn same_agent(&self) -> Self {
        Self::of(self.toolbox.clone(), self.scratch.clone())
    }

    pub fn other_agent(&self) -> Self {
        Self::of(self.toolbox.for_agent(), self.scratch.clone())
    }

    fn of(toolbox: Toolbox, scratch: Option<Arc<TempDir>>) -> Self {
        let source = toolbox.clone();
        let register = move || {
            let mut tools = Registry::new();
            tools.register_all(source.all_tools()).unwrap();
            tools
        };
        Self { scratch, toolbox, tools: LazyLock::new(Box::new(register)) }
    }

    #[expect(clippy::needless_pass_by_value, reason = "callers write `json!(..)` in place")]
    pub fn call(&self, name: &str, arguments: Value) -> ToolResult {
        self.call_with(name, &arguments, &Context::new())
    }

    pub fn call_with(&self, name: &str, arguments: &Value, cx: &Context) -> ToolResult {
        RUNTIME.block_on(self.tools.execute_with(&ToolCall::from_value(name, arguments), cx))
    }

    pub fn read(&self, path: &str) -> ToolResult {
        self.call("read_file", json!({"path": path}))
    }

    pub fn write(&self, path: &str, content: &str) -> ToolResult {
        self.call("write_file", json!({"path": path, "content": content}))
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> ToolResult {
        self.call("edit_file", json!({"path": path, "old_string": old, "new_string": new}))
    }

    pub fn patch(&self, patch: &str) -> ToolResult {
        self.call("apply_patch", json!({"patch": patch}))
    }

    pub fn rename(&self, from: &str, to: &str) -> ToolResult {
        self.call("move_file", json!({"from": from, "to": to}))
    }

    pub fn remove(&self, path: &str) -> ToolResult {
        self.call("remove_file", json!({"path": path}))
    }

    pub fn undo(&self, path: &str) -> ToolResult {
        self.call("undo_change", json!({"path": path}))
    }

    pub fn undo_last(&self) -> ToolResult {
        self.call("undo_change", json!({}))
    }

    pub fn redo_last(&self) -> ToolResult {
        self.call("undo_change", json!({"redo": true}))
    }

    pub fn search(&self, arguments: Value) -> String {
        self.call("search_files", arguments).ok().to_owned()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.toolbox.root().join(path)
    }

    /// Writes a file as another program would.
    pub fn put(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    /// Writes a file as another program would, and has the agent read it.
    pub fn put_and_read(&self, path: &str, bytes: impl AsRef<[u8]>) {
        self.put(path, bytes);
        self.read(path).ok();
    }

    pub fn link(&self, path: &str, target: impl AsRef<Path>) {
        symlink(target, self.path(path)).unwrap();
    }

    pub fn pipe(&self, path: &str) {
        assert!(Command::new("mkfifo").arg(self.path(path)).status().unwrap().success());
    }

    pub fn bytes(&self, path: &str) -> Vec<u8> {
        fs::read(self.path(path)).unwrap()
    }

    pub fn text(&self, path: &str) -> String {
        String::from_utf8(self.bytes(path)).unwrap()
    }

    pub fn exists(&self, path: &str) -> bool {
        self.path(path).symlink_metadata().is_ok()
    }

    pub fn mode(&self, path: &str) -> u32 {
        self.path(path).metadata().unwrap().mode() & 0o7777
    }

    pub fn set_mode(&self, path: &str, mode: u32) {
        fs::set_permissions(self.path(path), Permissions::from_mode(mode)).unwrap();
    }

    pub fn snapshot(&self) -> Snapshot {
        snapshot(self.toolbox.root())
    }
}

/// The mode and content of everything under a folder.
pub type Snapshot = BTreeMap<PathBuf, (u32, Vec<u8>)>;

pub fn snapshot(top: &Path) -> Snapshot {
    let (mut all, mut folders) = (Snapshot::new(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let (path, metadata) = (entry.path(), entry.metadata().unwrap());
            let content = match metadata.file_type() {
                kind if kind.is_file() => fs::read(&path).unwrap(),
                kind if kind.is_symlink() => {
                    fs::read_link(&path).unwrap().into_os_string().into_encoded_bytes()
                }
                _ => Vec::new(),
            };
            all.insert(path.strip_prefix(top).unwrap().to_owned(), (metadata.mode(), content));
            folders.extend(metadata.is_dir().then_some(path));
        }
    }
    all
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{FEFF}".encode_utf16().chain(text.encode_utf16()).flat_map(to_bytes).collect()
}

pub trait Outcome {
    /// The text of a success.
    fn ok(&self) -> &str;
    /// The data of a success.
    fn json(&self) -> Value;
    /// The message of a failure with this code.
    fn fails(&self, code: &str) -> &str;
}

impl Outcome for ToolResult {
    #[track_caller]
    fn ok(&self) -> &str {
        assert!(!self.is_error(), "{}", self.text());
        self.text()
    }

    #[track_caller]
    fn json(&self) -> Value {
        self.ok();
        self.data().unwrap()
    }

    #[track_caller]
    fn fails(&self, code: &str) -> &str {
        assert_eq!(self.error().map(ToolError::code), Some(code), "{}", self.text());
        self.error().unwrap().message()
    }
}

#[track_caller]
pub fn assert_has(text: impl AsRef<str>, part: &str) {
    assert!(text.as_ref().contains(part), "{part:?} is not in {:?}", text.as_ref());
}

/// The version in the last line of a read.
pub fn version_in(read: &str) -> &str {
    &read.rsplit_once("version ").unwrap().1[..16]
}
