//! What a tool does to the world.

use serde::{Serialize, Serializer};

/// What a tool does to the world, in MCP's terms and with MCP's defaults.
#[derive(Clone, Copy, Debug, Eq)]
#[expect(clippy::struct_excessive_bools, reason = "they are separate flags")]
pub struct Hints {
    read_only: bool,
    destructive: bool,
    idempotent: bool,
    open_world: bool,
    independent: bool,
}

impl Hints {
    /// The cautious reading: the tool may destroy things, anywhere, anew on each call.
    pub const fn new() -> Self {
        Self {
            read_only: false,
            destructive: true,
            idempotent: false,
            open_world: true,
            independent: false,
        }
    }

    /// Says whether the tool changes nothing. Read-only calls of a batch run side by side.
    #[must_use]
    pub const fn with_read_only(self, read_only: bool) -> Self {
        Self { read_only, ..self }
    }

    /// Says whether the tool may delete or overwrite, as opposed to only adding.
    #[must_use]
    pub const fn with_destructive(self, destructive: bool) -> Self {
        Self { destructive, ..self }
    }

    /// Says whether repeating a call has no further effect.
    #[must_use]
    pub const fn with_idempotent(self, idempotent: bool) -> Self {
        Self { idempotent, ..self }
    }

    /// Says whether the tool reaches beyond a closed domain, as a web search does.
    #[must_use]
    pub const fn with_open_world(self, open_world: bool) -> Self {
        Self { open_world, ..self }
    }

    /// Says whether the tool's calls neither depend on the other calls of a turn nor affect them,
    /// as with fetching a page. They then run as read-only calls do, but are still approved as
    /// changes. MCP has no such hint.
    #[must_use]
    pub const fn with_independent(self, independent: bool) -> Self {
        Self { independent, ..self }
    }

    /// Whether the order of the tool's calls does not matter. A read-only tool's never does.
    pub const fn independent(self) -> bool {
        self.independent || self.read_only
    }

    /// Whether the tool changes nothing.
    pub const fn read_only(self) -> bool {
        self.read_only
    }

    /// Whether the tool may delete or overwrite. A read-only tool never does.
    pub const fn destructive(self) -> bool {
        self.destructive && !self.read_only
    }

    /// Whether repeating a call has no further effect.
    pub const fn idempotent(self) -> bool {
        self.idempotent
    }

    /// Whether the tool reaches beyond a closed domain.
    pub const fn open_world(self) -> bool {
        self.open_world
    }

    /// The hints of a tool that may call any of several others.
    #[cfg(any(feature = "search", feature = "scripts"))]
    pub(crate) fn riskiest(others: impl Iterator<Item = Self>) -> Self {
        let safest = Self {
            read_only: true,
            destructive: false,
            idempotent: true,
            open_world: false,
            independent: true,
        };
        others.fold(safest, |all, one| Self {
            read_only: all.read_only && one.read_only,
            destructive: all.destructive || one.destructive(),
            idempotent: all.idempotent && one.idempotent,
            open_world: all.open_world || one.open_world,
            independent: all.independent && one.independent(),
        })
    }

    fn flags(self) -> [(&'static str, bool); 5] {
        [
            ("read_only", self.read_only),
            ("destructive", self.destructive()),
            ("idempotent", self.idempotent),
            ("open_world", self.open_world),
            ("independent", self.independent()),
        ]
    }
}

impl PartialEq for Hints {
    fn eq(&self, other: &Self) -> bool {
        self.flags() == other.flags()
    }
}

impl Serialize for Hints {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.flags())
    }
}

impl Default for Hints {
    fn default() -> Self {
        Self::new()
    }
}
