//! Puts the entries of a value's leaves back together, as JSON text.

use std::io::Write;

use chrono::{DateTime, NaiveDate, NaiveTime};
use half::f16;
use parquet::{
    basic::{ConvertedType, LogicalType, Repetition, TimeUnit, Type as Physical},
    schema::types::Type,
};

use super::{
    FieldType, arrow,
    leaf::{Entries, int96},
    leaf_count,
};
use crate::text::write_float;

/// Writes a field's value, with a cursor for each of its leaves. If it `is_tagged`, each value of a type
/// that JSON lacks stands in an object whose key names the type.
pub(crate) fn write(
    field: &FieldType,
    is_tagged: bool,
    leaves: &mut [Entries<'_>],
    out: &mut Vec<u8>,
) {
    let duration = field.arrow.as_ref().filter(|_| is_tagged).and_then(arrow::duration_ticks);
    if let (Some(per_second), [leaf]) = (duration, &mut *leaves)
        && leaf.peek() == Some((0, 1))
    {
        leaf.levels();
        let nanos = i128::from(leaf.number()) * i128::from(1_000_000_000 / per_second);
        let _ = write!(out, r#"{{"\u0000duration":{nanos}}}"#);
        return;
    }
    write_field(&field.parquet, (0, 0), false, leaves, &mut Json { out, is_tagged });
}

struct Json<'o> {
    out: &'o mut Vec<u8>,
    is_tagged: bool,
}

/// The levels are those of the parent. `is_wrapper` says that a repeated group may only be the
/// middle one of the three that make a list.
fn write_field(
    field: &Type,
    (repetition, definition): (i16, i16),
    is_wrapper: bool,
    leaves: &mut [Entries<'_>],
    json: &mut Json<'_>,
) {
    let kind = field.get_basic_info().repetition();
    let next = |leaves: &[Entries<'_>]| leaves.first().and_then(|leaf| leaf.peek());
    if kind != Repetition::REQUIRED && next(leaves).is_none_or(|(_, defined)| defined <= definition)
    {
        leaves.iter_mut().for_each(|leaf| _ = leaf.levels());
        return json.out.extend(if kind == Repetition::OPTIONAL { &b"null"[..] } else { b"[]" });
    }
    match kind {
        Repetition::REQUIRED => write_content(field, (repetition, definition), leaves, json),
        Repetition::OPTIONAL => write_content(field, (repetition, definition + 1), leaves, json),
        Repetition::REPEATED => {
            let levels = (repetition + 1, definition + 1);
            let mut separator = b'[';
            while separator == b'['
                || next(leaves).is_some_and(|(repeated, _)| repeated == levels.0)
            {
                json.out.push(std::mem::replace(&mut separator, b','));
                match field {
                    Type::GroupType { fields, .. } if is_wrapper && fields.len() == 1 => {
                        write_field(&fields[0], levels, false, leaves, json)
                    }
                    _ => write_content(field, levels, leaves, json),
                }
            }
            json.out.push(b']');
        }
    }
}

fn write_content(
    field: &Type,
    levels: (i16, i16),
    mut leaves: &mut [Entries<'_>],
    json: &mut Json<'_>,
) {
    let Type::GroupType { fields, basic_info } = field else {
        leaves[0].levels();
        return match tag(field).filter(|_| json.is_tagged) {
            Some(tag) => write_tagged(tag, field, &mut leaves[0], json.out),
            None => write_primitive(field, &mut leaves[0], json.out),
        };
    };
    if let ([items], kind @ (ConvertedType::LIST | ConvertedType::MAP)) =
        (&fields[..], basic_info.converted_type())
    {
        // Old writers use two-level lists, without the middle group, and name the repeated field `array`.
        return write_field(
            items,
            levels,
            kind == ConvertedType::LIST && items.name() != "array",
            leaves,
            json,
        );
    }
    json.out.push(b'{');
    for (n, inner) in fields.iter().enumerate() {
        json.out.extend((n > 0).then_some(b','));
        write_string(inner.name(), json.out);
        json.out.push(b':');
        write_field(
            inner,
            levels,
            false,
            leaves.split_off_mut(..leaf_count(inner)).unwrap_or_default(),
            json,
        );
    }
    json.out.push(b'}');
}

/// The name of a primitive type that JSON has no equivalent for.
fn tag(field: &Type) -> Option<&'static str> {
    use ConvertedType::*;
    let (info, physical) = (field.get_basic_info(), field.get_physical_type());
    Some(match (info.logical_type_ref(), info.converted_type()) {
        (Some(LogicalType::Timestamp(_)), _) | (_, TIMESTAMP_MILLIS | TIMESTAMP_MICROS) => {
            "timestamp"
        }
        _ if physical == Physical::INT96 => "timestamp",
        (Some(LogicalType::Time(_)), _) | (_, TIME_MILLIS | TIME_MICROS) => "time",
        (Some(LogicalType::Uuid), _) => "uuid",
        (_, DATE) => "date",
        (_, DECIMAL) => "decimal",
        (None, NONE)
            if matches!(physical, Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY) =>
        {
            "bytes"
        }
        _ => return None,
    })
}

fn write_tagged(tag: &str, field: &Type, entries: &mut Entries<'_>, out: &mut Vec<u8>) {
    let _ = write!(out, r#"{{"\u0000{tag}":"#);
    let mut text = Vec::new();
    match tag {
        "bytes" => entries.bytes().iter().for_each(|byte| _ = write!(text, "{byte:02x}")),
        _ => write_primitive(field, entries, &mut text),
    }
    write_string(String::from_utf8_lossy(&text).trim_matches('"'), out);
    out.push(b'}');
}

// Writing to a vector can't fail.
fn write_string(text: &str, out: &mut Vec<u8>) {
    let _ = serde_json::to_writer(out, text);
}

fn write_primitive(field: &Type, entries: &mut Entries<'_>, out: &mut Vec<u8>) {
    let info = field.get_basic_info();
    match field.get_physical_type() {
        Physical::BOOLEAN => {
            out.extend(if entries.number() == 0 { &b"false"[..] } else { b"true" })
        }
        Physical::FLOAT => write_float(f32::from_bits(entries.number() as u32).into(), false, out),
        Physical::DOUBLE => {
            write_float(f64::from_bits(entries.number().cast_unsigned()), true, out)
        }
        Physical::INT32 | Physical::INT64 => write_integer(field, entries.number(), out),
        Physical::INT96 => write_time(int96(entries.bytes()).to_micros(), 1_000_000, false, out),
        _ => match (entries.bytes(), info.logical_type_ref(), info.converted_type()) {
            (&[low, high], Some(LogicalType::Float16), _) => {
                write_float(f16::from_le_bytes([low, high]).into(), false, out)
            }
            (bytes @ [_, ..], _, ConvertedType::DECIMAL) if bytes.len() <= 64 => {
                write_decimal(bytes, field.get_scale(), out)
            }
            (bytes, _, ConvertedType::INTERVAL) if bytes.len() == 12 => {
                let [months, days, millis] =
                    [0, 1, 2].map(|n| u32::from_le_bytes(bytes.as_chunks().0[n]));
                let _ =
                    write!(out, "\"P{months}M{days}DT{}.{:03}S\"", millis / 1000, millis % 1000);
            }
            (bytes, logical, _) => match str::from_utf8(bytes) {
                Ok(text) if logical != Some(&LogicalType::Uuid) => write_string(text, out),
                _ => {
                    let has_dash = |n: usize| {
                        logical == Some(&LogicalType::Uuid) && [4, 6, 8, 10].contains(&n)
                    };
                    let hex = bytes.iter().enumerate().map(|(n, byte)| {
                        format!("{}{byte:02x}", if has_dash(n) { "-" } else { "" })
                    });
                    write_string(&String::from_iter(hex), out);
                }
            },
        },
    }
}

fn write_integer(field: &Type, number: i64, out: &mut Vec<u8>) {
    let info = field.get_basic_info();
    let date = || NaiveDate::from_epoch_days(number as i32);
    let _ = match (info.logical_type_ref(), info.converted_type()) {
        (Some(LogicalType::Timestamp(time)), _) => {
            return write_time(number, per_second(&time.unit), time.is_adjusted_to_u_t_c, out);
        }
        (Some(LogicalType::Time(time)), _) => {
            return write_time_of_day(number, per_second(&time.unit), out);
        }
        (_, ConvertedType::TIME_MILLIS) => return write_time_of_day(number, 1_000, out),
        (_, ConvertedType::TIME_MICROS) => return write_time_of_day(number, 1_000_000, out),
        (_, ConvertedType::TIMESTAMP_MILLIS) => return write_time(number, 1_000, true, out),
        (_, ConvertedType::TIMESTAMP_MICROS) => return write_time(number, 1_000_000, true, out),
        (_, ConvertedType::DECIMAL) => {
            return write_decimal(&number.to_be_bytes(), field.get_scale(), out);
        }
        (_, ConvertedType::DATE) if date().is_some() => {
            write!(out, "\"{}\"", date().unwrap_or_default())
        }
        (_, ConvertedType::UINT_32) => write!(out, "{}", number as u32),
        (_, ConvertedType::UINT_64) => write!(out, "{}", number.cast_unsigned()),
        // Nearly every cell of a board is one digit.
        _ if (0..10).contains(&number) => return out.push(b'0' + number as u8),
        _ => write!(out, "{number}"),
    };
}

fn write_time(ticks: i64, per_second: i64, is_utc: bool, out: &mut Vec<u8>) {
    let nanos = ticks.rem_euclid(per_second) * (1_000_000_000 / per_second);
    let _ = match DateTime::from_timestamp(ticks.div_euclid(per_second), nanos as u32) {
        Some(time) => write!(out, "\"{:?}{}\"", time.naive_utc(), if is_utc { "Z" } else { "" }),
        None => write!(out, "{ticks}"),
    };
}

fn per_second(unit: &TimeUnit) -> i64 {
    match unit {
        TimeUnit::MILLIS => 1_000,
        TimeUnit::MICROS => 1_000_000,
        TimeUnit::NANOS => 1_000_000_000,
    }
}

fn write_time_of_day(ticks: i64, per_second: i64, out: &mut Vec<u8>) {
    let nanos = ticks.rem_euclid(per_second) * (1_000_000_000 / per_second);
    let seconds = u32::try_from(ticks.div_euclid(per_second)).unwrap_or(u32::MAX);
    let _ = match NaiveTime::from_num_seconds_from_midnight_opt(seconds, nanos as u32) {
        Some(time) => write!(out, "\"{time}\""),
        None => write!(out, "{ticks}"),
    };
}

/// `bytes` are a signed number, most significant first.
fn write_decimal(bytes: &[u8], scale: i32, out: &mut Vec<u8>) {
    let is_negative = bytes[0] >= 0x80;
    // The decimal digits of the magnitude, least significant first.
    let mut digits = vec![0];
    let mut multiply_and_add = |factor: u32, mut carry: u32| {
        for digit in &mut digits {
            (*digit, carry) = ((*digit * factor + carry) % 10, (*digit * factor + carry) / 10);
        }
        while carry > 0 {
            digits.push(carry % 10);
            carry /= 10;
        }
    };
    bytes
        .iter()
        .for_each(|&byte| multiply_and_add(256, if is_negative { !byte } else { byte }.into()));
    multiply_and_add(1, is_negative.into());
    let digits: String = digits.iter().rev().map(|&digit| char::from(b'0' + digit as u8)).collect();
    let scale = scale.clamp(0, 100) as usize;
    let text = format!("{digits:0>0$}", scale + 1);
    let (whole, fraction) = text.split_at(text.len() - scale);
    let _ = write!(
        out,
        "{}{whole}{}{fraction}",
        if is_negative { "-" } else { "" },
        if scale > 0 { "." } else { "" }
    );
}

/// Whether a field is nothing but lists around one primitive.
pub(crate) fn is_only_lists(field: &Type) -> bool {
    let info = field.get_basic_info();
    let is_list =
        info.converted_type() == ConvertedType::LIST || info.repetition() == Repetition::REPEATED;
    field.is_primitive() || is_list && matches!(field.get_fields(), [inner] if is_only_lists(inner))
}
