//! `range`, `length` and `pattern`, and the types that each makes sense for.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::marker::PhantomData;
use std::ops::Deref;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::of::Of;
use crate::schema::Node;

/// Schema keywords. Those that do not suit the parameter's JSON type are dropped later.
#[derive(Default)]
pub struct Constraints {
    pub(super) keywords: Node,
    pub(super) given: Vec<&'static str>,
}

impl Constraints {
    pub fn with(&mut self) {
        self.given.push("with");
    }

    pub fn range(&mut self, _: impl TakesRange) {
        self.given.push("range");
    }

    pub fn length(&mut self, _: impl TakesLength) {
        self.given.push("length");
    }

    pub fn pattern(&mut self, _: impl TakesPattern, pattern: &str) {
        self.given.push("pattern");
        self.keywords.insert("pattern".into(), pattern.into());
    }

    /// `keyword` is `minimum` or `maximum`.
    pub fn bound(&mut self, keyword: &str, limit: impl Limit) {
        // By way of text, an `f32` keeps its short form.
        let limit = serde_json::to_string(&limit).ok().and_then(|text| text.parse().ok());
        self.keywords.extend(limit.map(|limit| (keyword.into(), limit)));
    }

    /// `side` is `min` or `max`.
    pub fn count(&mut self, side: &str, limit: usize) {
        self.keywords.extend(
            ["Length", "Items", "Properties"].map(|unit| (format!("{side}{unit}"), limit.into())),
        );
    }
}

#[derive(Default)]
pub struct Number;
#[derive(Default)]
pub struct Text;
#[derive(Default)]
pub struct Collection;
#[derive(Default)]
pub struct Flag;
/// An author's own type, which may be any of the others in JSON.
pub struct Unknown;

#[diagnostic::on_unimplemented(
    message = "`range` is for numbers, and this parameter is not one",
    label = "for a string or a list, write `length(min = .., max = ..)`"
)]
pub trait TakesRange {}

#[diagnostic::on_unimplemented(
    message = "`length` is for strings, lists and maps, and this parameter is not one",
    label = "for a number, write `range(min = .., max = ..)`"
)]
pub trait TakesLength {}

#[diagnostic::on_unimplemented(
    message = "`pattern` is for strings, and this parameter is not one",
    label = "remove it, or make the parameter a `String`"
)]
pub trait TakesPattern {}

#[diagnostic::on_unimplemented(
    message = "a `{Self}` cannot be an end of a `range`",
    label = "write an integer or a float here"
)]
pub trait Limit: Serialize {}

#[diagnostic::do_not_recommend]
impl<T: Known<Kind = Number> + Serialize> Limit for T {}

macro_rules! takes {
    ($($constraint:ident: $($kind:ident),*;)*) => {$($(
        #[diagnostic::do_not_recommend]
        impl $constraint for $kind {}
    )*)*};
}

takes! {
    TakesRange: Number, Unknown;
    TakesLength: Text, Collection, Unknown;
    TakesPattern: Text, Unknown;
}

/// A standard type, whose form in JSON is known at compile time.
pub trait Known {
    type Kind: Default;
}

macro_rules! known {
    ($($kind:ty: $($([$($generics:tt)*])? $type:path),*;)*) => {$($(
        impl<$($($generics)*)?> Known for $type {
            type Kind = $kind;
        }
    )*)*};
}

known! {
    Number: i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize, f32, f64;
    Text: String, str, char, PathBuf, Path, Cow<'_, str>;
    Collection: [T] Vec<T>, [T] VecDeque<T>, [T] BTreeSet<T>, [T, S] HashSet<T, S>;
    Collection: [K, V] BTreeMap<K, V>, [K, V, S] HashMap<K, V, S>;
    Flag: bool;
    T::Kind: [T: Known] Option<T>, [T: Known + ?Sized] Box<T>;
}

impl<T> Known for [T] {
    type Kind = Collection;
}

/// Gives the kind of a `Known` type, and by `Deref` `Unknown` for any other.
pub struct KindOf<T>(Of<T>);

impl<T> KindOf<T> {
    pub const TYPE: Self = Self(PhantomData);
}

impl<T: Known> KindOf<T> {
    pub fn kind(&self) -> T::Kind {
        T::Kind::default()
    }
}

impl<T> Deref for KindOf<T> {
    type Target = Unknown;

    fn deref(&self) -> &Unknown {
        &Unknown
    }
}

impl Unknown {
    pub fn kind(&self) -> Self {
        Self
    }
}
