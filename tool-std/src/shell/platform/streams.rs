//! Where a command's standard streams lead.

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Streams {
    /// No input, and a pipe each for stdout and stderr. Two pipes have no common order.
    Separate,
    /// No input, and one pipe for both.
    Merged,
    Terminal,
}
