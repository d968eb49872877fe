//! Arrow's types, which writers keep in a Parquet file's metadata.
//!
//! Parquet has no name for a duration, a time zone, a category or a tensor. It stores them as
//! plain numbers, strings and lists, and readers that know Arrow restore them from this schema.

use base64::{Engine, prelude::BASE64_STANDARD};
use parquet::{
    basic::{ConvertedType, LogicalType, TimeUnit, Type as Physical},
    schema::types::Type as ParquetType,
};
pub(crate) use polars_arrow_format::ipc::Field;
use polars_arrow_format::ipc::{
    self, KeyValue, Message, MessageHeader, MessageRef, Type, planus, planus::ReadAsRoot,
};

pub(crate) const SCHEMA_KEY: &str = "ARROW:schema";
const EXTENSION: [&str; 2] = ["ARROW:extension:name", "ARROW:extension:metadata"];
/// The continuation marker that an Arrow IPC message begins with, before its length.
const MARKER: [u8; 4] = [0xff; 4];

/// Decodes the fields of an Arrow schema. A damaged field is left out, as its Parquet type still applies.
pub(crate) fn decode(schema: &str) -> Option<Vec<Field>> {
    let bytes = BASE64_STANDARD.decode(schema).ok()?;
    let message = bytes.strip_prefix(&MARKER).unwrap_or(&bytes).get(4..)?;
    let ipc::MessageHeaderRef::Schema(schema) =
        MessageRef::read_as_root(message).ok()?.header().ok()??
    else {
        return None;
    };
    let mut room = message.len();
    let fields = schema.fields().ok()??.iter();
    fields
        .map(|field| {
            let field = field.ok()?;
            check_size(field, 64, &mut room)?;
            field.try_into().ok()
        })
        .collect()
}

/// Fields may share their children, so a short damaged message could unfold without end.
fn check_size(field: ipc::FieldRef<'_>, depth: u32, room: &mut usize) -> Option<()> {
    *room = room.checked_sub(4)?;
    let mut children = field.children().ok()?.into_iter().flatten();
    children.try_for_each(|child| check_size(child.ok()?, depth.checked_sub(1)?, room))
}

pub(crate) fn encode(fields: Vec<Field>, metadata: &[(String, String)]) -> String {
    let pair = |(key, value): &(String, String)| KeyValue {
        key: Some(key.clone()),
        value: Some(value.clone()),
    };
    let mut fields = fields;
    number_dictionaries(&mut fields, &mut 0);
    let schema = ipc::Schema {
        fields: Some(fields),
        custom_metadata: Some(metadata.iter().map(pair).collect()),
        ..Default::default()
    };
    let message = Message {
        version: ipc::MetadataVersion::V5,
        header: Some(MessageHeader::Schema(schema.into())),
        ..Default::default()
    };
    let mut bytes = planus::Builder::new().finish(&message, None).to_vec();
    bytes.resize(bytes.len().next_multiple_of(8), 0);
    BASE64_STANDARD.encode([&MARKER[..], &(bytes.len() as u32).to_le_bytes(), &bytes].concat())
}

fn number_dictionaries(fields: &mut [Field], next: &mut i64) {
    for field in fields {
        if let Some(dictionary) = &mut field.dictionary {
            dictionary.id = std::mem::replace(next, *next + 1);
        }
        number_dictionaries(children(field), next);
    }
}

fn children(field: &mut Field) -> &mut [Field] {
    field.children.as_deref_mut().unwrap_or_default()
}

/// The field that a path names, through structs.
pub(crate) fn find<'f>(fields: &'f [Field], path: &str) -> Option<&'f Field> {
    fields.iter().find_map(|field| match path.strip_prefix(field.name.as_deref()?)? {
        "" => Some(field),
        rest => find(field.children.as_deref()?, rest.strip_prefix('.')?),
    })
}

/// Gives an Arrow field the name and the nullability that it has in Parquet.
pub(crate) fn fitted(mut field: Field, kind: &ParquetType, is_loose: bool) -> Field {
    fn loosen(field: &mut Field) {
        // A map's entries and keys are never null.
        let inside = match field.type_ {
            Some(Type::Map(_)) => {
                children(field).first_mut().and_then(|entry| children(entry).get_mut(1..))
            }
            _ => Some(children(field)),
        };
        for child in inside.unwrap_or_default() {
            child.nullable = true;
            loosen(child);
        }
    }
    if is_loose {
        loosen(&mut field);
    }
    Field { name: Some(kind.name().to_owned()), nullable: kind.is_optional(), ..field }
}

/// The fields that have no children, which are in the order of Parquet's leaves.
pub(crate) fn leaves(field: &Field) -> Vec<&Field> {
    match field.children.as_deref() {
        None | Some([]) => vec![field],
        Some(children) => children.iter().flat_map(leaves).collect(),
    }
}

/// Makes each category in a field fit for the values of several dictionaries. Those have no one order, and
/// may be more than the indices of one can count.
pub(super) fn generalise_categories(field: &mut Field) {
    if is_ordered(field) == Some(true) {
        field.dictionary = None;
    }
    if let Some(dictionary) = &mut field.dictionary {
        let is_signed = dictionary.index_type.as_ref().is_none_or(|index| index.is_signed);
        dictionary.index_type = Some(ipc::Int { bit_width: 32, is_signed }.into());
    }
    children(field).iter_mut().for_each(generalise_categories);
}

/// The values of a polars `Enum`, in their order.
fn enum_values(field: &Field) -> Option<&str> {
    let mut pairs = field.custom_metadata.iter().flatten();
    pairs
        .find(|pair| pair.key.as_ref().is_some_and(|key| key.starts_with("_PL_ENUM")))?
        .value
        .as_deref()
}

/// If the field is a category, whether it has an order that only its dictionary tells.
fn is_ordered(field: &Field) -> Option<bool> {
    Some(field.dictionary.as_ref()?.is_ordered && enum_values(field).is_none())
}

/// The nanoseconds in a tick, if the field is a duration.
pub(super) fn duration_nanos(field: &Field) -> Option<i64> {
    let Some(Type::Duration(duration)) = &field.type_ else { return None };
    Some(1000i64.pow(3 - duration.unit as u32))
}

/// A duration in ticks of a second, a millisecond, a microsecond or a nanosecond.
pub(crate) fn duration(kind: &ParquetType, nanos: i64) -> Option<Field> {
    use ipc::TimeUnit::*;
    let mut field = implied(kind)?;
    let mut leaf = &mut field;
    while !children(leaf).is_empty() {
        leaf = &mut children(leaf)[0];
    }
    let unit = *[Nanosecond, Microsecond, Millisecond, Second].get(nanos.ilog(1000) as usize)?;
    leaf.type_ = Some(Type::Duration(ipc::Duration { unit }.into()));
    Some(field)
}

/// If the field is an integer of 128 bits, whether it is signed.
pub(super) fn wide_integer_sign(field: &Field) -> Option<bool> {
    let Some(Type::Int(int)) = &field.type_ else { return None };
    (int.bit_width == 128).then_some(int.is_signed)
}

/// Whether a field has pandas' periods, which are numbers that only mean something under their frequency.
pub(crate) fn has_periods(field: &Field) -> bool {
    leaves(field).iter().any(|leaf| metadata(leaf, EXTENSION[0]) == Some("pandas.period"))
}

/// What Arrow's type says of a field that Parquet's doesn't, for a message.
pub(super) fn describe(field: &Field) -> String {
    let describe = |leaf: &Field| match (metadata(leaf, EXTENSION[0]), &leaf.type_) {
        (Some(name), _) => format!("{name} {}", metadata(leaf, EXTENSION[1]).unwrap_or_default()),
        (None, kind) => kind.as_ref().map(|kind| format!("{kind:?}")).unwrap_or_default(),
    };
    let inner = leaves(field).into_iter().filter(|leaf| !std::ptr::eq(*leaf, field));
    Vec::from_iter([field].into_iter().chain(inner).map(describe)).join(" of ")
}

/// The Arrow field that a plain Parquet type implies, where a file has no Arrow schema.
pub(crate) fn implied(kind: &ParquetType) -> Option<Field> {
    let int = |bit_width| Type::Int(ipc::Int { bit_width, is_signed: true }.into());
    let unsigned = |bit_width| Type::Int(ipc::Int { bit_width, is_signed: false }.into());
    let converted = kind.get_basic_info().converted_type();
    let (type_, children) = match kind {
        ParquetType::GroupType { fields, .. } if converted == ConvertedType::LIST => {
            let items = fields.first().filter(|items| items.is_group())?;
            (Type::List(Box::default()), vec![implied(items.get_fields().first()?)?])
        }
        ParquetType::GroupType { .. } => return None,
        ParquetType::PrimitiveType { physical_type, .. } => {
            let float = |precision| Type::FloatingPoint(ipc::FloatingPoint { precision }.into());
            let type_ = match (physical_type, converted, kind.get_basic_info().logical_type_ref()) {
                (.., Some(LogicalType::Timestamp(stamp))) => {
                    let unit = match stamp.unit {
                        TimeUnit::MILLIS => ipc::TimeUnit::Millisecond,
                        TimeUnit::MICROS => ipc::TimeUnit::Microsecond,
                        TimeUnit::NANOS => ipc::TimeUnit::Nanosecond,
                    };
                    Type::Timestamp(
                        ipc::Timestamp {
                            unit,
                            timezone: stamp.is_adjusted_to_u_t_c.then(|| "UTC".to_owned()),
                        }
                        .into(),
                    )
                }
                (Physical::BOOLEAN, _, _) => Type::Bool(Box::default()),
                (Physical::INT32, ConvertedType::NONE | ConvertedType::INT_32, _) => int(32),
                (Physical::INT64, ConvertedType::NONE | ConvertedType::INT_64, _) => int(64),
                (Physical::DOUBLE, _, _) => float(ipc::Precision::Double),
                (Physical::FLOAT, _, _) => float(ipc::Precision::Single),
                (Physical::INT32, ConvertedType::INT_8, _) => int(8),
                (Physical::INT32, ConvertedType::INT_16, _) => int(16),
                (_, ConvertedType::UINT_8, _) => unsigned(8),
                (_, ConvertedType::UINT_16, _) => unsigned(16),
                (_, ConvertedType::UINT_32, _) => unsigned(32),
                (_, ConvertedType::UINT_64, _) => unsigned(64),
                (_, ConvertedType::DATE, _) => {
                    Type::Date(ipc::Date { unit: ipc::DateUnit::Day }.into())
                }
                (Physical::BYTE_ARRAY, ConvertedType::UTF8, _) => Type::Utf8(Box::default()),
                (Physical::BYTE_ARRAY, ConvertedType::NONE, _) => Type::Binary(Box::default()),
                (.., Some(LogicalType::Float16)) => float(ipc::Precision::Half),
                _ => return None,
            };
            (type_, Vec::new())
        }
    };
    let field = Field { type_: Some(type_), children: Some(children), ..Default::default() };
    Some(fitted(field, kind, false))
}

fn metadata<'f>(field: &'f Field, key: &str) -> Option<&'f str> {
    field
        .custom_metadata
        .iter()
        .flatten()
        .find(|pair| pair.key.as_deref() == Some(key))?
        .value
        .as_deref()
}

/// Widens `field` to hold the values of another input too, and tells whether it can. The two have
/// the same Parquet type. `other` is `None` if that input has no Arrow schema.
pub(crate) fn merge(field: &mut Field, other: Option<&Field>) -> bool {
    let meaning = |field: Option<&Field>| {
        let type_ = field.and_then(|field| field.type_.clone()).filter(|type_| match type_ {
            Type::Duration(_) => true,
            Type::Timestamp(_) | Type::FixedSizeList(_) => other.is_some(),
            _ => false,
        });
        (
            type_,
            field.and_then(wide_integer_sign),
            EXTENSION.map(|key| Some(metadata(field?, key)?.to_owned())),
        )
    };
    if meaning(Some(field)) != meaning(other) {
        return false;
    }
    if let (Some(Type::FixedSizeList(_)), None) = (&field.type_, other) {
        field.type_ = Some(Type::List(Box::default()));
    }
    if (is_ordered(field), enum_values(field))
        != (other.and_then(is_ordered), other.and_then(enum_values))
    {
        field.dictionary = None;
    }
    let others = other.and_then(|other| other.custom_metadata.as_deref()).unwrap_or_default();
    field.custom_metadata.iter_mut().for_each(|pairs| pairs.retain(|pair| others.contains(pair)));
    match (&field.dictionary, other.and_then(|other| other.dictionary.as_ref())) {
        (Some(own), Some(others)) if own.index_type == others.index_type => {}
        (Some(_), Some(_)) => generalise_categories(field),
        _ => field.dictionary = None,
    }
    let others = other.and_then(|other| other.children.as_deref()).unwrap_or_default();
    children(field).iter_mut().enumerate().all(|(n, child)| merge(child, others.get(n)))
}

/// The lengths of a `fixed_shape_tensor`'s axes as they are stored, and their order as it is meant.
#[derive(serde::Deserialize)]
pub(crate) struct Tensor {
    pub shape: Vec<u64>,
    pub permutation: Option<Vec<usize>>,
}

pub(crate) fn tensor(field: &Field) -> Option<serde_json::Result<Tensor>> {
    let [name, about] = EXTENSION.map(|key| metadata(field, key));
    (name? == "arrow.fixed_shape_tensor").then(|| serde_json::from_str(about.unwrap_or_default()))
}
