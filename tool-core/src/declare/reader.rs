//! How generated code gets at a function's arguments.

use serde::de::{DeserializeOwned, DeserializeSeed};

/// Gives the arguments in the order of the parameters. It returns `None` for an error, and keeps
/// the error, so generated code need not pass one on.
pub trait Reader {
    /// The inner `None` is for a key that is left out.
    fn optional<T: DeserializeOwned>(&mut self) -> Option<Option<T>>;

    fn required<T: DeserializeOwned>(&mut self) -> Option<T>;

    /// A flattened parameter.
    fn group<T: DeserializeOwned>(&mut self) -> Option<T>;

    /// A parameter that `seed` converts, from the value or its default, or else from `null`.
    fn converted<T, S>(&mut self, seed: S) -> Option<T>
    where
        S: for<'de> DeserializeSeed<'de, Value = T> + Copy;
}
