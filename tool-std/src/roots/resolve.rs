//! Resolves a path from a model. The file tools and the shell's `cwd` both use this.
//!
//! Resolving gives a canonical path or a clear error. It does not confine a call: the directory
//! handles and the sandbox do that, even if the disk changes after the path is resolved.

use std::fs;
use std::path::{Component, Path, PathBuf};

use tool_core::ToolError;

use super::folders::Roots;

/// Linux's own limits.
const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;

/// Whether a symbolic link at the end of a path is followed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LastLink {
    Follow,
    Keep,
}

impl Roots {
    /// The absolute path, in a root and without links, that `asked` names. It need not exist.
    ///
    /// A relative path begins at `start`. `link_target` reads the link at an absolute path in a root, if there is one.
    pub(crate) fn resolve(
        &self,
        start: &Path,
        asked: &Path,
        last: LastLink,
        link_target: &dyn Fn(&Path) -> Result<Option<PathBuf>, ToolError>,
    ) -> Result<PathBuf, ToolError> {
        self.check_syntax(start, asked)?;
        let (mut done, mut rest, mut links) = (start.to_owned(), asked.to_owned(), 0);
        while let Some((next, mut after)) = split_first(&rest) {
            if let Some((tmp, inside)) = self.in_private_tmp(&rest) {
                (done, rest) = (tmp.to_owned(), inside.to_owned());
                continue;
            }
            match next {
                Component::CurDir => {}
                Component::ParentDir => drop(done.pop()),
                Component::RootDir | Component::Prefix(_) => done.push(next),
                Component::Normal(name) => {
                    done.push(name);
                    let target = if last == LastLink::Keep && after.as_os_str().is_empty() {
                        None
                    } else if self.contains(&done) {
                        link_target(&done)?
                    } else {
                        // A path can reach a root through links that lie outside it.
                        fs::read_link(&done).ok()
                    };
                    if let Some(target) = target {
                        after = target.join(after);
                        done.pop();
                        links += 1;
                    }
                }
            }
            if links > MAX_LINKS {
                let problem = "leads through a loop of links. Name the file itself.";
                return Err(refusal("path_error", asked, problem));
            }
            rest = after;
        }
        if self.contains(&done) {
            Ok(done)
        } else if self.is_writable(&done) {
            let problem = "leads into a folder that these tools keep for themselves. Use another.";
            Err(refusal("outside_root", asked, problem))
        } else {
            Err(self.outside(asked))
        }
    }

    /// The folder that a command's `cwd` names. An empty one is the main root.
    pub(crate) fn working_folder(&self, cwd: &Path) -> Result<PathBuf, ToolError> {
        let asked = if cwd.as_os_str().is_empty() { Path::new(".") } else { cwd };
        let resolved = self
            .resolve(self.main(), asked, LastLink::Follow, &|path| Ok(fs::read_link(path).ok()));
        let folder = resolved.map_err(|error| {
            let code = if error.code() == "outside_root" { "outside_root" } else { "path_error" };
            ToolError::new(code, format!("Cannot use this `cwd`. {}", error.message()))
        })?;
        let (code, cause) = match folder.metadata() {
            Ok(metadata) if metadata.is_dir() => return Ok(folder),
            Ok(_) => ("path_error", "it is not a folder".to_owned()),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                ("not_found", "it does not exist".to_owned())
            }
            Err(error) => ("path_error", error.to_string()),
        };
        let (cwd, advice) = if folder == self.main() {
            (folder.to_string_lossy(), "This is the root, so ask the user to put it back.")
        } else {
            (cwd.to_string_lossy(), "Name a folder inside the root, or leave `cwd` out.")
        };
        Err(ToolError::new(code, format!("Cannot run in `{cwd:.200}`: {cause}. {advice}")))
    }

    /// Splits a path in `/tmp` into the agent's own folder and the rest.
    ///
    /// A folder of the real `/tmp` keeps its meaning, since it may hold a root, and a file that is
    /// meant for it must not end up elsewhere.
    fn in_private_tmp<'a>(&self, path: &'a Path) -> Option<(&Path, &'a Path)> {
        let tmp = &self.tmp.as_ref().filter(|tmp| tmp.is_mounted)?.folder;
        let inside = path.strip_prefix("/tmp").ok()?;
        let is_real = inside.iter().next().is_some_and(|first| {
            let real = Path::new("/tmp").join(first);
            self.all().any(|root| root.starts_with(&real))
                || (real.is_dir() && !tmp.join(first).exists())
        });
        (!is_real).then_some((tmp, inside))
    }

    fn check_syntax(&self, start: &Path, asked: &Path) -> Result<(), ToolError> {
        let bytes = asked.as_os_str().as_encoded_bytes();
        if bytes.is_empty() || bytes.contains(&0) || bytes.len() > MAX_PATH_BYTES {
            let message = format!(
                "A path has 1 to {MAX_PATH_BYTES} bytes and no NUL. Give one such as `src/main.rs`."
            );
            return Err(ToolError::new(ToolError::INVALID_INPUT, message));
        }
        let Some((first, rest)) = split_first(asked) else { return Ok(()) };
        let name = first.as_os_str().to_string_lossy();
        // `~ada/notes` is a home folder too, but `~$report.docx` is a file.
        let means_home = matches!(&*name, "~" | "$HOME" | "${HOME}")
            || (name.starts_with('~') && !rest.as_os_str().is_empty());
        if means_home && start.join(first).symlink_metadata().is_err() {
            let problem = format!(
                "starts with `{name:.80}`, which only a shell expands to a home folder. Give an absolute path, or one from the root, `{}`.",
                self.main().display()
            );
            return Err(refusal("path_error", asked, &problem));
        }
        Ok(())
    }

    fn outside(&self, asked: &Path) -> ToolError {
        let problem = match self.description() {
            Some(roots) => format!("leads outside the roots. {roots}"),
            None => format!(
                "leads outside the root, `{}`. Only what is inside it can be used.",
                self.main().display()
            ),
        };
        refusal("outside_root", asked, &problem)
    }
}

fn split_first(path: &Path) -> Option<(Component<'_>, PathBuf)> {
    let mut components = path.components();
    Some((components.next()?, components.as_path().to_owned()))
}

fn refusal(code: &'static str, asked: &Path, problem: &str) -> ToolError {
    ToolError::new(code, format!("`{:.200}` {problem}", asked.to_string_lossy()))
}
