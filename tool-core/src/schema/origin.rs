//! The sources of schemas.

/// Where a schema comes from, which decides what is read into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    /// It describes an input type. An optional `null` means omitted, and a range also holds for a
    /// number in a string.
    RustType,
    /// It was given at run time, and means what JSON Schema says, except that objects are closed.
    RunTime,
    /// It belongs to a server that checks the arguments itself. Objects stay open, and what cannot
    /// be read is left out.
    Forwarded,
    /// It describes an output, and nothing is added to it.
    Output,
}
