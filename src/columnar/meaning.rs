//! What the numbers or the bytes of a leaf column stand for. Parquet's type tells most of it, and the
//! metadata of Arrow or pandas the rest.

use half::f16;
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical},
    schema::types::Type,
};

use super::{FieldType, arrow, leaf::Entries, leaves, pandas};
use crate::batch::token::{NANOS_PER_DAY, Token, TokenKind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Meaning {
    Bool,
    Signed,
    /// An integer of so many bits.
    Unsigned(u32),
    /// polars' integers of 16 bytes.
    Wide {
        is_signed: bool,
    },
    Half,
    Single,
    Double,
    /// A decimal with so many digits after its point, as a number or as bytes.
    Decimal(i32),
    LongDecimal(i32),
    /// A number of ticks, of so many nanoseconds each. DuckDB writes infinity as the `largest` number.
    Ticks {
        kind: TokenKind,
        nanos: i64,
        largest: Option<i64>,
    },
    Int96,
    Interval,
    Uuid,
    Text,
    Bytes,
}

impl FieldType {
    /// The meaning of each leaf.
    pub(crate) fn meanings(&self) -> Vec<Meaning> {
        let arrow = self.arrow.as_ref().map(arrow::leaves).unwrap_or_default();
        let meaning = |(n, leaf)| Meaning::new(leaf, arrow.get(n).copied(), self);
        leaves(&self.parquet).into_iter().enumerate().map(meaning).collect()
    }
}

impl Meaning {
    fn new(leaf: &Type, arrow: Option<&arrow::Field>, field: &FieldType) -> Meaning {
        use ConvertedType::*;
        let (info, physical) = (leaf.get_basic_info(), leaf.get_physical_type());
        let is_number = matches!(physical, Physical::INT32 | Physical::INT64);
        let ticks = |kind, nanos| Meaning::Ticks { kind, nanos, largest: None };
        let instant = |is_utc, nanos| Meaning::Ticks {
            kind: if is_utc { TokenKind::UtcTimestamp } else { TokenKind::Timestamp },
            nanos,
            // To Arrow and pandas, the largest number of nanoseconds is a time in 2262.
            largest: (nanos > 1 || field.arrow.is_none() && field.pandas.is_none())
                .then_some(i64::MAX),
        };
        // fastparquet stores a duration as a time of day.
        let time = if field.pandas.as_ref().is_some_and(pandas::is_duration) {
            TokenKind::Duration
        } else {
            TokenKind::Time
        };
        let nanos = |unit: &TimeUnit| match unit {
            TimeUnit::MILLIS => 1_000_000,
            TimeUnit::MICROS => 1_000,
            TimeUnit::NANOS => 1,
        };
        match (physical, info.logical_type_ref(), info.converted_type()) {
            (Physical::BOOLEAN, ..) => Meaning::Bool,
            (Physical::FLOAT, ..) => Meaning::Single,
            (Physical::DOUBLE, ..) => Meaning::Double,
            (Physical::INT96, ..) => Meaning::Int96,
            (_, logical, converted) if is_number => match (logical, converted) {
                (Some(LogicalType::Timestamp(stamp)), _) => {
                    instant(stamp.is_adjusted_to_u_t_c, nanos(&stamp.unit))
                }
                (Some(LogicalType::Time(of_day)), _) => ticks(time, nanos(&of_day.unit)),
                (_, TIMESTAMP_MILLIS) => instant(true, 1_000_000),
                (_, TIMESTAMP_MICROS) => instant(true, 1_000),
                (_, TIME_MILLIS) => ticks(time, 1_000_000),
                (_, TIME_MICROS) => ticks(time, 1_000),
                (_, DATE) => Meaning::Ticks {
                    kind: TokenKind::Date,
                    nanos: NANOS_PER_DAY as i64,
                    largest: Some(i32::MAX.into()),
                },
                (_, DECIMAL) => Meaning::Decimal(leaf.get_scale()),
                (_, UINT_32) => Meaning::Unsigned(32),
                (_, UINT_64) => Meaning::Unsigned(64),
                _ => arrow
                    .and_then(arrow::duration_nanos)
                    .map_or(Meaning::Signed, |nanos| ticks(TokenKind::Duration, nanos)),
            },
            (_, Some(LogicalType::Float16), _) => Meaning::Half,
            (_, Some(LogicalType::Uuid), _) => Meaning::Uuid,
            (.., DECIMAL) => Meaning::LongDecimal(leaf.get_scale()),
            (.., INTERVAL) => Meaning::Interval,
            (.., UTF8 | ENUM | JSON) => Meaning::Text,
            _ => arrow
                .and_then(arrow::wide_integer_sign)
                .map_or(Meaning::Bytes, |is_signed| Meaning::Wide { is_signed }),
        }
    }

    /// Takes the value of an entry whose levels have been read.
    #[inline]
    pub(super) fn read(self, entries: &mut Entries<'_>, each: &mut impl FnMut(Token<'_>)) {
        use TokenKind::*;
        match self {
            Meaning::Bool => each(Bool.number(entries.number())),
            Meaning::Signed => each(Integer.number(entries.number())),
            Meaning::Unsigned(bits) => {
                each(Integer.number(entries.number().cast_unsigned() & u64::MAX >> (64 - bits)))
            }
            Meaning::Single => each(Single.float(f32::from_bits(entries.number() as u32))),
            Meaning::Double => each(Double.number(entries.number().cast_unsigned())),
            Meaning::Decimal(scale) => {
                each(Decimal.bytes(decimal(&entries.number().to_be_bytes(), scale).as_bytes()))
            }
            Meaning::Ticks { kind, nanos, largest } => each(match entries.number() {
                ticks if Some(ticks) == largest => Text.bytes(b"infinity"),
                ticks if Some(ticks.wrapping_neg()) == largest => Text.bytes(b"-infinity"),
                ticks => kind.number(i128::from(ticks) * i128::from(nanos)),
            }),
            Meaning::Text => each(Text.bytes(entries.bytes())),
            _ => self.read_bytes(entries.bytes(), each),
        }
    }

    /// Bytes of another length than their type has are given as they are.
    fn read_bytes(self, bytes: &[u8], each: &mut impl FnMut(Token<'_>)) {
        use TokenKind::*;
        const JULIAN_DAY_OF_1970: i128 = 2_440_588;
        let little_endian =
            |bytes: &[u8]| bytes.iter().rfold(0, |all, &byte| all << 8 | u128::from(byte));
        match (self, bytes.len()) {
            (Meaning::Half, 2) => each(Single.float(f16::from_le_bytes([bytes[0], bytes[1]]))),
            (Meaning::Wide { is_signed }, 16) => match little_endian(bytes) {
                large if !is_signed && large.cast_signed() < 0 => {
                    each(Digits.bytes(large.to_string().as_bytes()))
                }
                number => each(Integer.number(number.cast_signed())),
            },
            (Meaning::LongDecimal(scale), 1..=64) => {
                each(Decimal.bytes(decimal(bytes, scale).as_bytes()))
            }
            (Meaning::Int96, 12) => {
                let (nanos, day) =
                    (little_endian(&bytes[..8]) as i64, little_endian(&bytes[8..]) as i32);
                each(Timestamp.number(
                    (i128::from(day) - JULIAN_DAY_OF_1970) * NANOS_PER_DAY + i128::from(nanos),
                ));
            }
            (Meaning::Interval, 12) => {
                let [months, days, millis] =
                    [0, 4, 8].map(|start| little_endian(&bytes[start..start + 4]));
                each(Text.bytes(
                    format!("P{months}M{days}DT{}.{:03}S", millis / 1000, millis % 1000).as_bytes(),
                ));
            }
            (Meaning::Uuid, 16) => {
                let hex = |(n, byte)| {
                    format!("{}{byte:02x}", if [4, 6, 8, 10].contains(&n) { "-" } else { "" })
                };
                each(Uuid.bytes(String::from_iter(bytes.iter().enumerate().map(hex)).as_bytes()));
            }
            _ => each(Bytes.bytes(bytes)),
        }
    }
}

/// `bytes` are a signed number, most significant first.
fn decimal(bytes: &[u8], scale: i32) -> String {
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
    format!(
        "{}{whole}{}{fraction}",
        if is_negative { "-" } else { "" },
        if scale > 0 { "." } else { "" }
    )
}
