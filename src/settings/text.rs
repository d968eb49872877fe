//! Reads the values of settings from text, as a command line spells them.

use super::{ActionName, Cells, Coords, InputFormat, ShapeRule, Total};
use crate::{Condition, Error, Moment, Player, Quantity, Result, SimdLevel, Start};

/// A setting that text can set. A list takes one more item each time.
pub(super) trait Assign {
    fn assign(&mut self, text: &str) -> Result<()>;
}

trait FromText: Sized {
    fn from_text(text: &str) -> Result<Self>;
}

macro_rules! from_text {
    ($text:ident; $($($type:ty),+ => $parsed:expr;)+) => {$($(
        impl FromText for $type {
            fn from_text($text: &str) -> Result<Self> {
                $parsed
            }
        }

        impl Assign for $type {
            fn assign(&mut self, text: &str) -> Result<()> {
                Self::from_text(text).map(|value| *self = value)
            }
        }
    )+)+};
}

from_text! {
    text;
    ActionName, Condition, Coords, InputFormat, Moment, Player, Quantity, ShapeRule, SimdLevel, Start => text.parse();
    String => Ok(text.to_owned());
    bool => text.parse().map_err(Error::usage);
    u64 => parse_count(text);
    usize => parse_count(text).map(|count| count.try_into().unwrap_or(usize::MAX));
    Total => Ok(text.parse().map_or_else(|_| Total::Field(text.to_owned()), Total::Number));
    Cells => Err(Error::usage(format_args!("`{text}` is no list of cells")));
}

impl<T: FromText> Assign for Option<T> {
    fn assign(&mut self, text: &str) -> Result<()> {
        T::from_text(text).map(|value| *self = Some(value))
    }
}

impl<T: FromText> Assign for Vec<T> {
    fn assign(&mut self, text: &str) -> Result<()> {
        T::from_text(text).map(|value| self.push(value))
    }
}

/// Parses a count exactly, as `1000`, `1_000`, `1e3`, `2.5M` and the like.
pub fn parse_count(text: &str) -> Result<u64> {
    let exact = || {
        let text = text.replace('_', "").to_ascii_lowercase();
        let suffixes = [("k", "e3"), ("m", "e6"), ("g", "e9"), ("t", "e12")];
        let spelled = suffixes
            .iter()
            .find_map(|(suffix, power)| Some(format!("{}{power}", text.strip_suffix(suffix)?)));
        let text = spelled.unwrap_or(text);
        let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        let fraction = fraction.trim_end_matches('0');
        let exponent = exponent.parse::<u32>().ok()?.checked_sub(fraction.len() as u32)?;
        format!("{whole}{fraction}").parse::<u64>().ok()?.checked_mul(10u64.checked_pow(exponent)?)
    };
    exact().ok_or_else(|| Error::usage("expected a whole number, such as 1000, 1_000, 1e3 or 2M"))
}
