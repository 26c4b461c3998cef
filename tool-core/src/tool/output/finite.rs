//! Finds the numbers in a value that JSON cannot hold.

use std::fmt;

use serde::ser::{self, Serialize, Serializer};

/// Fails, with the path, at the first NaN or infinity.
pub(super) fn check_finite<T: Serialize + ?Sized>(value: &T) -> Result<(), String> {
    match value.serialize(Search::default()) {
        Err(Stop::NotFinite { path, number }) => {
            let path = path.strip_prefix('.').unwrap_or(&path);
            let place = if path.is_empty() { "it".into() } else { format!("`{path}`") };
            Err(format!("{place} is {number}, and JSON has no such number"))
        }
        // The value was written once already. Some, such as an iterator, cannot be written again.
        Ok(()) | Err(Stop::Unwritable) => Ok(()),
    }
}

#[derive(Debug)]
enum Stop {
    NotFinite { path: String, number: f64 },
    Unwritable,
}

impl fmt::Display for Stop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

impl std::error::Error for Stop {}

impl ser::Error for Stop {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self::Unwritable
    }
}

/// Searches one value, and knows which of its members comes next.
#[derive(Default)]
struct Search {
    index: usize,
    key: String,
}

fn search_in<T: Serialize + ?Sized>(member: &T, step: fmt::Arguments<'_>) -> Result<(), Stop> {
    member.serialize(Search::default()).map_err(|stop| match stop {
        Stop::NotFinite { path, number } => {
            Stop::NotFinite { path: format!("{step}{path}"), number }
        }
        Stop::Unwritable => stop,
    })
}

macro_rules! methods {
    ($($name:ident($($argument:ty),*)),* => $returned:ty: $value:expr) => {$(
        fn $name(self, $(_: $argument),*) -> Result<$returned, Stop> {
            Ok($value)
        }
    )*};
}

type Name = &'static str;

impl Serializer for Search {
    type Ok = ();
    type Error = Stop;
    type SerializeSeq = Self;
    type SerializeTuple = Self;
    type SerializeTupleStruct = Self;
    type SerializeTupleVariant = Self;
    type SerializeMap = Self;
    type SerializeStruct = Self;
    type SerializeStructVariant = Self;

    methods! {
        serialize_i8(i8), serialize_i16(i16), serialize_i32(i32), serialize_i64(i64),
        serialize_u8(u8), serialize_u16(u16), serialize_u32(u32), serialize_u64(u64),
        serialize_i128(i128), serialize_u128(u128), serialize_bool(bool), serialize_char(char),
        serialize_str(&str), serialize_bytes(&[u8]), serialize_none(), serialize_unit(),
        serialize_unit_struct(Name), serialize_unit_variant(Name, u32, Name)
        => (): ()
    }

    methods! {
        serialize_seq(Option<usize>), serialize_map(Option<usize>), serialize_tuple(usize),
        serialize_tuple_struct(Name, usize), serialize_tuple_variant(Name, u32, Name, usize),
        serialize_struct(Name, usize), serialize_struct_variant(Name, u32, Name, usize)
        => Self: Self::default()
    }

    fn serialize_f32(self, number: f32) -> Result<(), Stop> {
        self.serialize_f64(number.into())
    }

    fn serialize_f64(self, number: f64) -> Result<(), Stop> {
        if number.is_finite() {
            Ok(())
        } else {
            Err(Stop::NotFinite { path: String::new(), number })
        }
    }

    /// Some values, such as a formatted iterator, panic if they are displayed twice.
    fn collect_str<T: fmt::Display + ?Sized>(self, _: &T) -> Result<(), Stop> {
        Ok(())
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Stop> {
        value.serialize(self)
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: Name,
        value: &T,
    ) -> Result<(), Stop> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        variant: Name,
        value: &T,
    ) -> Result<(), Stop> {
        search_in(value, format_args!(".{variant}"))
    }
}

macro_rules! containers {
    ($($container:ident)* => $members:tt) => {$(containers!(@one $container $members);)*};
    (@one $container:ident { $($members:item)* }) => {
        impl ser::$container for Search {
            type Ok = ();
            type Error = Stop;

            $($members)*

            fn end(self) -> Result<(), Stop> {
                Ok(())
            }
        }
    };
}

containers!(SerializeSeq SerializeTuple => {
    fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Stop> {
        self.index += 1;
        search_in(item, format_args!("[{}]", self.index - 1))
    }
});

containers!(SerializeTupleStruct SerializeTupleVariant => {
    fn serialize_field<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Stop> {
        ser::SerializeSeq::serialize_element(self, item)
    }
});

containers!(SerializeStruct SerializeStructVariant => {
    fn serialize_field<T: Serialize + ?Sized>(&mut self, key: Name, value: &T) -> Result<(), Stop> {
        search_in(value, format_args!(".{key}"))
    }
});

containers!(SerializeMap => {
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Stop> {
        self.key = serde_json::to_string(key).unwrap_or_default();
        Ok(())
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Stop> {
        search_in(value, format_args!(".{}", self.key.trim_matches('"')))
    }
});
