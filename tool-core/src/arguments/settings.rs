//! What a host decides about the arguments of all its tools.

/// Every level of nesting takes stack, and this many fit a thread of tokio's even in a debug build.
pub(crate) const DEEPEST: usize = 256;

#[derive(Clone, Copy)]
pub(crate) struct Settings<'a> {
    pub repairs: bool,
    pub max_bytes: usize,
    pub max_depth: usize,
    pub ignored_keys: &'a [String],
    /// Whether the arguments are an example, which has to fit the portable schema. It loses the
    /// nulls that mean omitted, and is checked even for a forwarding tool.
    pub is_example: bool,
    /// Whether the text may hold a secret, so that no error may quote it.
    pub has_secrets: bool,
}

impl Settings<'_> {
    /// No repairs and no limits of the host's.
    pub const STRICT: Self = Self {
        repairs: false,
        max_bytes: usize::MAX,
        max_depth: DEEPEST,
        ignored_keys: &[],
        is_example: false,
        has_secrets: false,
    };

    /// A parsed value can take fifty times the room of its text, so their number has a limit too.
    #[inline]
    pub(super) fn max_values(&self) -> usize {
        (self.max_bytes / 16).max(1 << 20)
    }
}
