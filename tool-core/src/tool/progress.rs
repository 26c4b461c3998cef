//! A tool's report of how far it has come.

/// How far a call has come.
#[derive(Clone, Debug, PartialEq)]
pub struct Progress {
    done: f64,
    total: Option<f64>,
    pub(crate) message: Option<String>,
}

impl Progress {
    /// `done` units of work, as any primitive number. It should grow from one report to the next.
    pub fn new(done: impl Amount) -> Self {
        Self { done: done.into_f64(), total: None, message: None }
    }

    /// Says how many units there are in all.
    #[must_use]
    pub fn with_total(self, total: impl Amount) -> Self {
        Self { total: Some(total.into_f64()), ..self }
    }

    /// Says what is happening, for a person to read.
    #[must_use]
    pub fn with_message(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }

    /// The units done.
    pub fn done(&self) -> f64 {
        self.done
    }

    /// The units in all, if known.
    pub fn total(&self) -> Option<f64> {
        self.total
    }

    /// What is happening.
    pub fn message(&self) -> Option<&str> {
        self.message.as_deref()
    }
}

/// Any primitive number. `Into<f64>` would leave out `usize` and `u64`, which most counts are.
pub trait Amount: sealed::IntoF64 {}

mod sealed {
    pub trait IntoF64 {
        fn into_f64(self) -> f64;
    }
}

macro_rules! amounts {
    ($($type:ty)*) => {$(
        impl Amount for $type {}

        impl sealed::IntoF64 for $type {
            #[allow(clippy::cast_lossless, clippy::cast_precision_loss)]
            fn into_f64(self) -> f64 {
                self as f64
            }
        }
    )*};
}

amounts!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);
