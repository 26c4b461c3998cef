//! Types whose schemas trouble providers. Their docs are part of the snapshots.
#![expect(dead_code, reason = "the fields are read through `Debug`")]

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

macro_rules! inputs {
    ($($item:item)*) => {$(#[derive(Debug, Deserialize, JsonSchema)] $item)*};
}

inputs! {
    #[schemars(inline)]
    pub struct One<T> { value: T }

    pub struct Nothing {}

    pub struct Point { x: i32, y: i32 }

    pub struct Options { note: Option<String>, at: Option<Point>, sizes: Option<Vec<u8>> }

    pub struct Defaults {
        #[serde(default = "five")]
        count: u8,
        #[serde(default)]
        tags: Vec<String>,
    }

    pub struct SomeByDefault {
        #[serde(default = "some_five")]
        limit: Option<u8>,
    }

    pub struct Bounds {
        #[schemars(range(min = 1, max = 10))]
        priority: u8,
        #[schemars(extend("exclusiveMinimum" = 0, "multipleOf" = 0.5))]
        weight: f64,
    }

    pub struct Lengths {
        #[schemars(length(min = 2, max = 5))]
        word: String,
        #[schemars(length(min = 1, max = 2), inner(range(max = 9)))]
        digits: Vec<u8>,
    }

    pub struct Patterns {
        #[schemars(pattern("^[a-z]+$"))]
        plain: String,
        #[schemars(pattern(r"\bred"))]
        word: Option<String>,
        #[schemars(pattern("^.{1,500}$"))]
        long: Option<String>,
    }

    pub struct Link {
        #[schemars(url)]
        href: String,
    }

    /// How fast.
    #[serde(rename_all = "snake_case")]
    pub enum Speed {
        /// Within a week.
        Standard,
        /// By tomorrow.
        ///
        /// It costs more.
        #[serde(alias = "fast")]
        Express,
        Pickup,
    }

    pub enum External { Stop, Wait(u8), Jump(i8, i8), Walk { to: Point, pace: Option<u8> } }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum Internal {
        /// A circle.
        Circle { radius: u8 },
        Label { text: String, #[serde(default = "five")] size: u8 },
        Dot(Point),
        Blank,
    }

    #[serde(tag = "t", content = "c")]
    pub enum Adjacent { Text(String), Pair(bool, bool), Maybe(Option<u8>), Unit }

    #[serde(untagged)]
    pub enum Untagged { Id(u32), Name(String), Names(Vec<String>), At(Point) }

    #[serde(untagged)]
    pub enum Overlapping {
        Paged { query: String, #[serde(default = "five")] page: u8 },
        Exact { id: u8, #[serde(default)] deep: bool },
    }

    pub struct Flattened { name: String, #[serde(flatten)] rest: Defaults }

    pub struct FlattenedEnum { name: String, #[serde(flatten)] shape: Internal }

    pub struct FlattenedMap { name: String, #[serde(flatten)] extra: BTreeMap<String, bool> }

    pub struct FlattenedOption { name: String, #[serde(flatten)] page: Option<Options> }

    #[serde(rename_all = "kebab-case", deny_unknown_fields)]
    pub struct Renamed { #[serde(alias = "dry")] dry_run: bool, r#type: String }

    pub struct KeywordKeys {
        properties: String,
        required: bool,
        default: Option<u8>,
        items: Vec<bool>,
        format: Option<String>,
        title: String,
    }

    /// Metres above the sea.
    pub struct Height(i16);

    pub struct Shared {
        /// Where to start.
        from: Point,
        /// Where to end.
        to: Point,
    }

    pub struct Tree { name: String, children: Vec<Tree> }

    pub struct Chain {
        id: u8,
        /// The rest.
        next: Option<Box<Chain>>,
    }

    #[serde(tag = "op", rename_all = "lowercase")]
    pub enum Expression { Number { value: i8 }, Add { left: Box<Expression>, right: Box<Expression> } }

    #[serde(untagged)]
    pub enum Pairs { Leaf(bool), Pair(Box<Pairs>, Box<Pairs>) }

    #[serde(tag = "op", rename_all = "lowercase")]
    pub enum Edit {
        /// Makes a file.
        ///
        /// It must be new.
        Make {
            /// Where to make it.
            path: String,
        },
        Drop {
            /// What to drop.
            path: String,
        },
    }

    #[serde(untagged)]
    pub enum Pace {
        /// A named pace.
        Named(Speed),
        /// An id or a place.
        Other(Untagged),
    }

    pub struct Folder { entries: Vec<Entry> }

    pub struct Entry { name: String, folder: Folder }
}

fn five() -> u8 {
    5
}

#[expect(clippy::unnecessary_wraps, reason = "it is the default of an `Option`")]
fn some_five() -> Option<u8> {
    Some(5)
}
