//! Our own keywords. The exact form carries them, and no model is shown them.

pub(super) const PRIVATE: &[&str] = &[
    NULL_IS_A_VALUE,
    ALIASES,
    VALUE_ALIASES,
    CONSTRAINTS,
    REPORTS_DEFAULT,
    HOSTS_DEFAULT,
    PAGE_CURSOR,
    UNTAGGED,
    UNUSABLE,
];

/// Marks an optional property for which `null` says something other than leaving it out. JSON
/// Schema has no keyword for that, and schemars writes an `Option` with a `null` too.
pub(crate) const NULL_IS_A_VALUE: &str = "x-null-is-a-value";

/// Lists other keys under which a property may be sent.
pub(crate) const ALIASES: &str = "x-aliases";

/// Maps other names for the strings of an `enum` to the real ones.
pub(crate) const VALUE_ALIASES: &str = "x-value-aliases";

/// Lists the options of `#[arg(..)]` that narrow a property. Only its whole schema shows whether
/// they suit it.
pub(crate) const CONSTRAINTS: &str = "x-constraints";

/// Marks a parameter that says which default each call got. Serde does not, for a field.
pub(crate) const REPORTS_DEFAULT: &str = "x-reports-default";

/// Marks a default that the type may not know, since the host has edited the schema. A registry
/// fills it in.
pub(crate) const HOSTS_DEFAULT: &str = "x-hosts-default";

/// Marks the `cursor` of a `Paging`.
pub(crate) const PAGE_CURSOR: &str = "x-page-cursor";

/// Marks alternatives that serde tries one after another.
pub(crate) const UNTAGGED: &str = "x-untagged";

/// At the root, gives the reason why no registry may take the tool.
pub(crate) const UNUSABLE: &str = "x-unusable";
