//! Numbers that compare exactly.

use std::cmp::Ordering;
use std::fmt;
use std::num::IntErrorKind;

use serde_json::Value;

/// A JSON number. Integers compare exactly, even where a float could not tell them apart.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Number {
    Whole(i128),
    Float(f64),
}

impl Number {
    pub fn of(value: &Value) -> Option<Self> {
        let number = value.as_number()?;
        number.as_i128().map(Self::Whole).or_else(|| number.as_f64().map(Self::Float))
    }

    pub fn parse(digits: &str) -> Option<Self> {
        digits.parse().map(Self::Whole).or_else(|_| digits.parse().map(Self::Float)).ok()
    }

    #[expect(clippy::cast_precision_loss, reason = "only used beside another float")]
    pub fn as_float(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Float(float) => float,
        }
    }

    #[expect(clippy::cast_possible_truncation, reason = "the float is whole and small enough")]
    pub fn as_whole(self) -> Option<i128> {
        match self {
            Self::Whole(whole) => Some(whole),
            Self::Float(float) => {
                (float.fract() == 0.0 && float.abs() < 1e38).then_some(float as i128)
            }
        }
    }

    fn compare_with_float(self, other: Self) -> Option<Ordering> {
        match (self.as_whole(), other.as_whole()) {
            (Some(ours), Some(theirs)) => ours.partial_cmp(&theirs),
            _ => self.as_float().partial_cmp(&other.as_float()),
        }
    }

    pub fn is_multiple_of(self, step: Self) -> bool {
        if let (Self::Whole(whole), Self::Whole(step)) = (self, step) {
            return whole.checked_rem(step) == Some(0);
        }
        // Decimal steps such as 0.01 have no exact float.
        let steps = self.as_float() / step.as_float();
        (steps - steps.round()).abs() <= steps.abs() * 4.0 * f64::EPSILON
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Number {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        if let (Self::Whole(ours), Self::Whole(theirs)) = (self, other) {
            return ours.partial_cmp(theirs);
        }
        self.compare_with_float(*other)
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Whole(whole) => whole.fmt(f),
            Self::Float(float) if float.abs() >= 1e21 => write!(f, "{float:e}"),
            Self::Float(float) => float.fmt(f),
        }
    }
}

/// A number that is written in a string, as decimal types take them. It may have more digits than
/// a float holds.
pub(super) struct Decimal {
    /// -1, 0 or 1.
    sign: i8,
    /// The value is `0.digits` times ten to this power.
    exponent: i64,
    /// Without zeros at either end.
    digits: String,
}

impl Decimal {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim().replace('_', "");
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
        let unsigned = mantissa.strip_prefix(['-', '+']).unwrap_or(mantissa);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = [whole, fraction].concat();
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let exponent = match exponent.parse::<i64>() {
            Ok(exponent) => exponent,
            Err(error) if *error.kind() == IntErrorKind::PosOverflow => i64::MAX,
            Err(error) if *error.kind() == IntErrorKind::NegOverflow => i64::MIN,
            Err(_) => return None,
        };
        let significant = digits.trim_start_matches('0');
        let point = i64::try_from(significant.len()).ok()? - i64::try_from(fraction.len()).ok()?;
        Some(Self {
            sign: match significant {
                "" => 0,
                _ if mantissa.starts_with('-') => -1,
                _ => 1,
            },
            exponent: exponent.saturating_add(point),
            digits: significant.trim_end_matches('0').into(),
        })
    }

    pub fn compare(&self, limit: Number) -> Option<Ordering> {
        let limit = Self::parse(&limit.to_string())?;
        let magnitude = (self.exponent, &self.digits).cmp(&(limit.exponent, &limit.digits));
        Some(self.sign.cmp(&limit.sign).then(match self.sign {
            0 => Ordering::Equal,
            1 => magnitude,
            _ => magnitude.reverse(),
        }))
    }
}
