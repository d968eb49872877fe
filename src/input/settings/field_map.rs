//! Where a record keeps its board, and what else is wanted of it.

use std::sync::{Arc, OnceLock};

use crate::{
    Coords, Error, Reason, Result,
    analysis::field_test::FieldTest,
    batch::fields::Value,
    bitmap::Shape,
    error::{owned_text, quote},
    settings::{ActionName, Carried, Settings, Side, Sides, Total},
};

// A container numbers the fields that it yields by these slots.
pub(crate) const BOARD: usize = 0;
/// The number of rows, or a pair of both sides.
pub(crate) const ROWS: usize = 1;
pub(crate) const COLS: usize = 2;
/// The first click as a pair. The two slots after it are for its numbers, if they are apart.
pub(crate) const START: usize = 3;
/// The move that a position's record chooses, in three slots like the first click.
pub(crate) const MOVE: usize = 6;
pub(crate) const TOTAL: usize = 9;
/// The list of clicks of a recorded game.
pub(crate) const GAME: usize = 10;
/// A field that no record may have, because the user may have meant it by a column's name.
pub(crate) const SHADOWED: usize = 11;
/// The first of the fields that a record may lack: those that are tested, then those that are left out
/// of `*` and must be found, and then the carried ones.
pub(crate) const OPTIONAL: usize = 12;

#[derive(Debug, Clone, Default)]
pub(crate) struct FieldMap {
    /// The path of the board. By default it is `board`.
    pub field: Option<String>,
    pub is_pairs: bool,
    pub shape: Option<Sides>,
    pub coords: Coords,
    pub start: Option<String>,
    pub chosen: Option<String>,
    pub total: Option<String>,
    pub game: Option<String>,
    pub actions: Vec<ActionName>,
    pub shadowed: Option<String>,
    pub each: Option<String>,
    pub tests: Vec<FieldTest>,
    pub carried: Carried,
    /// If this is set, the run only looks for the names of the first record's fields, and leaves them here.
    pub first_fields: Option<Arc<OnceLock<Vec<String>>>>,
    pub carry: Carry,
    /// Whether the one carried field is what the boards are grouped by.
    pub is_grouped: bool,
    /// What is known of all the files together, since a field that is all null in one may have a type in
    /// another.
    pub shards: Option<Arc<crate::columnar::Shards>>,
    /// Whether carried fields of Parquet are left in their file, for the output to copy.
    pub defers_fields: bool,
    /// The keys in folders' names that are integers in every file's path.
    pub integer_keys: Vec<String>,
}

/// The form in which a job needs the fields of each record.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Carry {
    #[default]
    AsText,
    /// As text, or as tokens where they have a type.
    AsTokens,
    /// With the types that Parquet and npz give them.
    Typed,
    /// The whole record, in place of any fields.
    Record,
}

impl Carry {
    /// The value that a container with types has written in this form.
    #[inline]
    pub(crate) fn value(self, bytes: &[u8]) -> Value<'_> {
        match self {
            Carry::AsText => Value::Json(bytes),
            Carry::AsTokens => Value::Tokens(bytes),
            Carry::Typed | Carry::Record => Value::Leaves(bytes),
        }
    }
}

impl FieldMap {
    pub(crate) fn new(settings: &Settings) -> Result<FieldMap> {
        let field_map = FieldMap {
            field: settings.board_path().cloned(),
            is_pairs: settings.pairs.is_some(),
            shape: settings.shape.clone().map(|shape| shape.0),
            coords: settings.coords.unwrap_or_default(),
            start: settings.start_field.clone(),
            chosen: settings.move_field.clone(),
            total: if let Some(Total::Field(path)) = &settings.total {
                Some(path.clone())
            } else {
                None
            },
            game: settings.game_field.clone(),
            actions: settings.actions.clone(),
            each: settings.records_at.clone(),
            tests: settings
                .filter
                .iter()
                .filter_map(|condition| condition.of_field().cloned())
                .collect(),
            ..FieldMap::default()
        };
        field_map.check(settings.coords.is_some()).map(|()| field_map)
    }

    pub(crate) fn paths(&self) -> Vec<Option<&str>> {
        let sides = match &self.shape {
            Some(Sides::Apart(sides)) => sides
                .each_ref()
                .map(|side| if let Side::Path(path) = side { Some(&**path) } else { None }),
            Some(Sides::Pair(path)) => [Some(&**path), None],
            None => [None; 2],
        };
        fn cell(path: Option<&str>) -> [Option<&str>; 3] {
            let (first, second) = path.and_then(|path| path.split_once(',')).unzip();
            [path, first.map(str::trim), second.map(str::trim)]
        }
        let shape = [Some(self.board_path()), sides[0], sides[1]];
        let fixed = [shape, cell(self.start.as_deref()), cell(self.chosen.as_deref())].concat();
        let tested = self.tests.iter().map(|test| &test.path);
        let optional = tested.chain(&self.carried.left_out_unseen).chain(&self.carried.names);
        fixed
            .into_iter()
            .chain([&self.total, &self.game, &self.shadowed].map(Option::as_deref))
            .chain(optional.map(|path| Some(&**path)))
            .collect()
    }

    #[inline]
    pub(crate) fn first_carried(&self) -> usize {
        OPTIONAL + self.tests.len() + self.carried.left_out_unseen.len()
    }

    pub(crate) fn carries_fields(&self) -> bool {
        !self.carried.names.is_empty() || self.carried.others_beside.is_some()
    }

    /// The form in which a container with types is to give the value in a slot.
    #[inline]
    pub(crate) fn form_of(&self, slot: usize) -> Carry {
        if slot >= self.first_carried() { self.carry } else { Carry::AsText }
    }

    /// Whether the job needs the schema of each source.
    pub(crate) fn declares(&self) -> bool {
        matches!(self.carry, Carry::Typed | Carry::Record)
    }

    /// Whether the names of each record's top-level fields matter.
    pub(crate) fn wants_names(&self) -> bool {
        self.first_fields.is_some() || self.carried.known.is_some()
    }

    /// Takes the names of the top-level fields of a file or a record. It fails if `*` would lose one.
    pub(crate) fn admit(&self, names: impl IntoIterator<Item = impl AsRef<[u8]>>) -> Result<()> {
        let mut distinct = Vec::new();
        for name in names.into_iter().map(|name| owned_text(name.as_ref())) {
            if self.first_fields.is_none() {
                self.carried.is_other(&name, false)?;
            } else if !distinct.contains(&name) {
                distinct.push(name);
            }
        }
        self.first_fields.iter().for_each(|first| _ = first.set(std::mem::take(&mut distinct)));
        Ok(())
    }

    /// The first slot that a file must have and that is not `found`. It may lack the optional fields, unless
    /// it `is_only_file`.
    pub(crate) fn first_missing(
        &self,
        is_only_file: bool,
        is_found: impl Fn(usize) -> bool,
    ) -> Option<usize> {
        let paths = self.paths();
        let cell = |slot: usize| {
            if paths[slot + 1].is_some() && !is_found(slot) {
                [slot + 1, slot + 2]
            } else {
                [slot; 2]
            }
        };
        let needed =
            [BOARD, ROWS, COLS, TOTAL, GAME].into_iter().chain(cell(START)).chain(cell(MOVE));
        needed
            .chain((OPTIONAL..paths.len()).filter(|_| is_only_file))
            .find(|&slot| paths[slot].is_some() && !is_found(slot))
    }

    /// Refuses settings that no record could satisfy, or that leave a doubt about what they mean.
    fn check(&self, has_coords: bool) -> Result<()> {
        match self.shape {
            Some(Sides::Apart([Side::Fixed(rows), Side::Fixed(cols)])) => {
                Shape::new(rows, cols).map_err(Error::usage)?;
            }
            None if self.is_pairs => {
                let message = "«pairs» needs «shape», as coordinates don't tell a board's size";
                return Err(Error::usage(message));
            }
            _ => {}
        }
        let paths = self.paths();
        for slot in [START, MOVE].into_iter().filter(|_| !has_coords) {
            if let [Some(first), Some(second)] = paths[slot + 1..slot + 3]
                && [first, second]
                    .iter()
                    .all(|name| ["start_row", "start_col", "next_row", "next_col"].contains(name))
            {
                return Err(Error::usage(format_args!(
                    "{first} and {second} count from 1 if minebatch wrote them, and often from 0 if not; say which with «coords=rc1» or rc0"
                )));
            }
        }
        Ok(())
    }

    pub(crate) fn board_path(&self) -> &str {
        self.field.as_deref().unwrap_or("board")
    }

    pub(crate) fn fixed_shape(&self) -> Option<Shape> {
        match self.shape {
            Some(Sides::Apart([Side::Fixed(rows), Side::Fixed(cols)])) => {
                Shape::new(rows, cols).ok()
            }
            _ => None,
        }
    }

    pub(crate) fn missing<N: AsRef<[u8]>>(
        &self,
        slot: usize,
        noun: &str,
        names: impl IntoIterator<Item = N>,
    ) -> Error {
        const SHOWN: usize = 24;
        let mut names: Vec<_> =
            names.into_iter().take(SHOWN + 1).map(|name| quote(name.as_ref())).collect();
        if let Some(last) = names.get_mut(SHOWN) {
            *last = "…".into();
        }
        let found = if names.is_empty() {
            String::new()
        } else {
            format!(" (the {noun}s here are {})", names.join(", "))
        };
        let path = self.paths()[slot].unwrap_or_default();
        if slot == self.first_carried() && self.is_grouped {
            return no_such_key(path).with_suffix(&found);
        }
        let is_of_odds =
            ["`position`", "`odds`"].iter().all(|grid| names.iter().any(|name| name == grid));
        let flag = if slot == BOARD && is_of_odds { "«field=position»" } else { self.flag(slot) };
        Error::input(format_args!(
            "there is no {noun} `{path}`{found}; name the right one with {flag}"
        ))
    }

    /// The error for an optional field, if the whole input has been read without it.
    pub(crate) fn in_no_record(&self, slot: usize) -> Error {
        let path = self.paths()[slot].unwrap_or_default();
        match self.is_grouped && slot == self.first_carried() {
            true => no_such_key(path),
            false => Error::input(format_args!(
                "no record has the field `{path}` of {}",
                self.flag(slot)
            )),
        }
        .because(Reason::MissingField)
    }

    pub(crate) fn flag(&self, slot: usize) -> &'static str {
        match slot {
            BOARD if self.is_pairs => "«pairs»",
            BOARD if self.field.is_none() => "«field», or «pairs» for coordinates",
            BOARD => "«field»",
            ROWS | COLS => "«shape»",
            START..MOVE => "«at-field»",
            MOVE..TOTAL => "«move»",
            TOTAL => "«total»",
            GAME => "«game»",
            _ if (OPTIONAL..OPTIONAL + self.tests.len()).contains(&slot) => "«where»",
            _ if self.is_grouped => "«group-by»",
            _ => "«with»",
        }
    }

    /// Refuses a format whose boards are no records, where the run needs them to be.
    pub(crate) fn refuse_bare(&self) -> Result<()> {
        if self.carry == Carry::Record {
            Err(Error::input(
                "only the records of JSON, CSV and Parquet can be written whole; use `convert` for this format",
            ))
        } else if let Some(path) = &self.total {
            Err(Error::input(format_args!(
                "«total» `{path}` is no number, and this format has no fields"
            )))
        } else if self.game.is_some() {
            Err(Error::input("«game» names a field of a record, and this format has no fields"))
        } else if self.is_grouped {
            Err(no_such_key(&self.carried.names[0]))
        } else if let Some(FieldTest { path, .. }) = self.tests.first() {
            Err(Error::input(format_args!(
                "«where» tests the field `{path}`, and this format has no fields"
            )))
        } else if self.is_pairs {
            Err(Error::input(
                "«pairs» reads records of JSON, CSV, Parquet or npz, and this is none of them",
            ))
        } else {
            Ok(())
        }
    }
}

pub(crate) fn no_such_key(path: &str) -> Error {
    Error::usage(format_args!(
        "`{path}` of «group-by» is neither a column nor a field of the records; `solve --help` lists the columns"
    ))
}
