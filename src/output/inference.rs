//! The types that can hold a carried value of JSON exactly.

use crate::batch::{fields::Value, value};

pub(super) const BOOL: u8 = 1;
pub(super) const INT: u8 = 2;
pub(super) const UINT: u8 = 4;
pub(super) const FLOAT: u8 = 8;

/// A set of the flags above, which is empty if only a string holds the value. A null has no set.
pub(super) fn types_holding(value: Value<'_>) -> Option<u8> {
    let flag = |holds: bool, flag: u8| if holds { flag } else { 0 };
    Some(match value {
        Value::Missing | Value::Json(b"null") => return None,
        Value::Json(b"true" | b"false") => BOOL,
        Value::Json([b'"' | b'[' | b'{', ..]) => 0,
        Value::Json(_) => {
            let text = value::text(value)?;
            let text = String::from_utf8_lossy(&text);
            flag(text.parse::<i64>().is_ok(), INT)
                | flag(text.parse::<u64>().is_ok(), UINT)
                | flag(is_float(&text), FLOAT)
        }
        _ => 0,
    })
}

/// Whether a number is a float: exactly if it is written as an integer, and else as floats are printed,
/// in the fewest digits or in 17.
fn is_float(text: &str) -> bool {
    let Ok(float) = text.parse::<f64>() else { return false };
    let is_printed = |printed: String| significant_digits(&printed) == significant_digits(text);
    let has_exponent = text.contains(['e', 'E']);
    if text.len() <= f64::DIGITS as usize && !has_exponent {
        true
    } else if has_exponent || text.contains('.') {
        is_printed(format!("{float:e}")) || is_printed(format!("{float:.16e}"))
    } else {
        format!("{float:.0}") == text
    }
}

/// The digits of a number, without its sign, its exponent and the zeros around them.
fn significant_digits(number: &str) -> String {
    let mantissa = number.split(['e', 'E']).next().unwrap_or_default();
    mantissa.replace(['-', '.'], "").trim_matches('0').to_owned()
}
