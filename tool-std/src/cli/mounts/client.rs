//! The clients whose files are read, and where each keeps its settings.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    /// Also Roo Code and Kilo Code, which are made from it.
    Cline,
    Cursor,
    GeminiCli,
    VsCode,
    /// A file that was written for `--mcp-config`, or for a client that is not known.
    Other,
}

impl Client {
    /// Goes by the file's place, and for a copy by the keys that only one client has.
    pub fn of(path: &Path, file: &Value) -> Self {
        let has = |pointer| file.pointer(pointer).is_some();
        match (name(path.parent().unwrap_or(path)), name(path)) {
            (_, ".claude.json" | ".mcp.json" | "managed-mcp.json") | (".claude", _) => {
                Self::ClaudeCode
            }
            (_, "claude_desktop_config.json") => Self::ClaudeDesktop,
            (_, "cline_mcp_settings.json" | "mcp_settings.json") | (".roo" | ".kilocode", _) => {
                Self::Cline
            }
            (".cursor", _) => Self::Cursor,
            (".gemini", _) => Self::GeminiCli,
            (".vscode", _) => Self::VsCode,
            _ if has("/servers") || has("/mcp/servers") => Self::VsCode,
            _ if has("/projects") => Self::ClaudeCode,
            (_, "settings.json") => Self::GeminiCli,
            _ if has("/mcp/allowed") || has("/mcp/excluded") => Self::GeminiCli,
            _ => Self::Other,
        }
    }

    /// The other files in which the client may turn off servers or tools.
    pub fn settings_files(self, workspace: &Path) -> Vec<PathBuf> {
        let home = env::home_dir().unwrap_or_default();
        match self {
            Self::ClaudeCode => {
                let moved = env::var_os("CLAUDE_CONFIG_DIR").map(PathBuf::from);
                let mut files = vec![
                    moved.as_ref().unwrap_or(&home).join(".claude.json"),
                    moved.unwrap_or(home.join(".claude")).join("settings.json"),
                    system_folder("claude-code", "ClaudeCode").join("managed-settings.json"),
                ];
                for folder in [workspace.to_owned(), repository(workspace)] {
                    let names = [".claude/settings.json", ".claude/settings.local.json"];
                    files.extend(names.map(|name| folder.join(name)));
                }
                files
            }
            Self::GeminiCli => {
                let home = env::var_os("GEMINI_CLI_HOME").map_or(home, PathBuf::from);
                let system = system_folder("gemini-cli", "GeminiCli").join("settings.json");
                let system =
                    env::var_os("GEMINI_CLI_SYSTEM_SETTINGS_PATH").map_or(system, PathBuf::from);
                vec![
                    home.join(".gemini/settings.json"),
                    home.join(".gemini").join(GEMINI_SWITCHES),
                    workspace.join(".gemini/settings.json"),
                    system.with_file_name("system-defaults.json"),
                    system,
                ]
            }
            Self::VsCode => vec![workspace.join(".vscode/settings.json")],
            Self::ClaudeDesktop | Self::Cline | Self::Cursor | Self::Other => Vec::new(),
        }
    }
}

/// The file that `gemini mcp disable` writes.
pub const GEMINI_SWITCHES: &str = "mcp-server-enablement.json";

pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// The folder in which the client would run: the project that the file belongs to, or else `current`.
pub fn workspace(path: &Path, current: &Path) -> PathBuf {
    let folder = path.parent().unwrap_or(path);
    let project = match (name(folder), name(path)) {
        (".cursor" | ".gemini" | ".kilocode" | ".roo" | ".vscode", _) => folder.parent(),
        // Claude Code also reads it from any folder below.
        (_, ".mcp.json") => Some(folder),
        _ => None,
    };
    let real = |folder: &Path| fs::canonicalize(folder).ok();
    let home = env::home_dir().as_deref().and_then(real);
    let project = project.and_then(real).filter(|project| Some(project) != home.as_ref());
    let is_below = |project: &PathBuf| name(path) == ".mcp.json" && current.starts_with(project);
    project.filter(|project| !is_below(project)).unwrap_or(current.into())
}

/// The part of `~/.claude.json` that is about the project in `workspace`.
pub fn claude_project<'a>(file: &'a Value, workspace: &Path) -> &'a Value {
    let project = |folder: &Path| file["projects"].get(folder.to_str()?);
    project(&repository(workspace)).or_else(|| project(workspace)).unwrap_or(&Value::Null)
}

/// The main worktree of the Git repository that holds `folder`, or else `folder`.
fn repository(folder: &Path) -> PathBuf {
    let root = folder.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(folder);
    let link = fs::read_to_string(root.join(".git")).unwrap_or_default();
    let main = link.strip_prefix("gitdir: ").and_then(|path| path.rsplit_once("/.git/worktrees/"));
    main.and_then(|(main, _)| fs::canonicalize(root.join(main)).ok()).unwrap_or(root.into())
}

fn system_folder(on_linux: &str, on_macos: &str) -> PathBuf {
    if cfg!(target_os = "macos") {
        Path::new("/Library/Application Support").join(on_macos)
    } else {
        Path::new("/etc").join(on_linux)
    }
}
