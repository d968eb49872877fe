//! Puts the entries of a value's leaves back together, as tokens.

use parquet::{
    basic::{ConvertedType, Repetition},
    schema::types::Type,
};

use super::{leaf::Entries, leaf_count, meaning::Meaning};
use crate::batch::token::{Token, TokenKind};

/// The entries that are left of one leaf, and what they mean.
pub(crate) type Cursor<'a> = (Entries<'a>, Meaning);

/// Gives `each` the tokens of a field's value, with a cursor for each of its leaves.
#[inline]
pub(crate) fn walk(field: &Type, leaves: &mut [Cursor<'_>], each: &mut impl FnMut(Token<'_>)) {
    walk_field(field, (0, 0), false, leaves, each);
}

/// The levels are those of the parent. `is_wrapper` says that a repeated group may only be the
/// middle one of the three that make a list.
fn walk_field(
    field: &Type,
    (repetition, definition): (i16, i16),
    is_wrapper: bool,
    leaves: &mut [Cursor<'_>],
    each: &mut impl FnMut(Token<'_>),
) {
    let kind = field.get_basic_info().repetition();
    let next = |leaves: &[Cursor<'_>]| leaves.first().and_then(|leaf| leaf.0.peek());
    let is_absent = kind != Repetition::REQUIRED
        && next(leaves).is_none_or(|(_, defined)| defined <= definition);
    if is_absent {
        leaves.iter_mut().for_each(|leaf| _ = leaf.0.levels());
    }
    match kind {
        Repetition::REQUIRED => walk_content(field, (repetition, definition), leaves, each),
        Repetition::OPTIONAL if is_absent => each(TokenKind::Null.alone()),
        Repetition::OPTIONAL => walk_content(field, (repetition, definition + 1), leaves, each),
        Repetition::REPEATED => {
            let (levels, mut has_more) = ((repetition + 1, definition + 1), !is_absent);
            each(TokenKind::List.alone());
            while has_more {
                match field {
                    Type::GroupType { fields, .. } if is_wrapper && fields.len() == 1 => {
                        walk_field(&fields[0], levels, false, leaves, each)
                    }
                    _ => walk_content(field, levels, leaves, each),
                }
                has_more = next(leaves).is_some_and(|(repeated, _)| repeated == levels.0);
            }
            each(TokenKind::EndOfList.alone());
        }
    }
}

fn walk_content(
    field: &Type,
    levels: (i16, i16),
    mut leaves: &mut [Cursor<'_>],
    each: &mut impl FnMut(Token<'_>),
) {
    let Type::GroupType { fields, basic_info } = field else {
        let (entries, meaning) = &mut leaves[0];
        entries.levels();
        return meaning.read(entries, each);
    };
    if let ([items], kind @ (ConvertedType::LIST | ConvertedType::MAP)) =
        (&fields[..], basic_info.converted_type())
    {
        // Old writers use two-level lists, without the middle group, and name the repeated field `array`.
        return walk_field(
            items,
            levels,
            kind == ConvertedType::LIST && items.name() != "array",
            leaves,
            each,
        );
    }
    each(TokenKind::Struct.alone());
    for inner in fields {
        each(TokenKind::Key.bytes(inner.name().as_bytes()));
        walk_field(
            inner,
            levels,
            false,
            leaves.split_off_mut(..leaf_count(inner)).unwrap_or_default(),
            each,
        );
    }
    each(TokenKind::EndOfStruct.alone());
}

/// Whether a field is nothing but lists around one primitive.
pub(crate) fn is_only_lists(field: &Type) -> bool {
    let info = field.get_basic_info();
    let is_list =
        info.converted_type() == ConvertedType::LIST || info.repetition() == Repetition::REPEATED;
    field.is_primitive() || is_list && matches!(field.get_fields(), [inner] if is_only_lists(inner))
}
