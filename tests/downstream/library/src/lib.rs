//! A client of a code forge. With the feature `tools`, a model can use it too.

#[cfg(feature = "tools")]
mod tools;

use std::fmt;
use std::time::Duration;

#[cfg(feature = "tools")]
pub use {tool_core, tools::tools};

/// A repository.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "tools", derive(serde::Deserialize, schemars::JsonSchema))]
pub struct Repo {
    /// Who owns it.
    pub owner: String,
    /// Its name.
    pub name: String,
}

/// The forge has no such repository.
#[derive(Debug, PartialEq, Eq)]
pub struct NotFound(pub String);

impl fmt::Display for NotFound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "there is no repository `{}`", self.0)
    }
}

impl std::error::Error for NotFound {}

/// Where the issues are kept.
pub trait Store: Send + Sync + 'static {
    /// The titles of a repository's issues.
    fn titles(&self, repo: &Repo) -> Result<Vec<String>, NotFound>;
}

/// The client.
pub struct Forge<S>(pub S);

#[cfg_attr(feature = "tools", tool_core::toolset(read_only, timeout_secs = 10))]
impl<S: Store> Forge<S> {
    /// Counts the issues of a repository.
    #[cfg_attr(feature = "tools", tool(alias = "issue_count"))]
    pub fn count_issues(
        &self,
        #[cfg_attr(feature = "tools", arg(flatten))] repo: &Repo,
        #[cfg_attr(feature = "tools", arg(default = ""), doc = "Counts only titles with this.")]
        word: &str,
    ) -> Result<usize, NotFound> {
        Ok(self.0.titles(repo)?.iter().filter(|title| title.contains(word)).count())
    }

    /// Describes the mirror that would be made.
    ///
    /// # Arguments
    /// * `every` - The seconds between updates.
    #[cfg_attr(feature = "tools", tool)]
    pub fn plan_mirror(
        &self,
        #[cfg_attr(feature = "tools", arg(with = Duration::from_secs, default = 60))]
        every: Duration,
        #[cfg_attr(feature = "tools", arg(secret))] token: &str,
    ) -> String {
        format!("every {every:?}, with a token of {} bytes", token.len())
    }
}
