//! Names a type without holding a value of it.

use std::marker::PhantomData;

/// A value of no size that names a type, for the compiler to choose a method by.
pub(super) type Of<T> = PhantomData<fn() -> T>;
