//! Parsers for the values of flags.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, TypedValueParser};

use crate::text::with_flags;

/// Has the library parse a value. Any `names` show in help and completions; unlike clap's own list of
/// values, they leave room for the library's aliases.
#[derive(Clone)]
pub(super) struct Parsed<F>(pub &'static [&'static str], pub F);

impl<T, F> TypedValueParser for Parsed<F>
where
    T: Clone + Send + Sync + 'static,
    F: Fn(&str) -> minebatch::Result<T> + Clone + Send + Sync + 'static,
{
    type Value = T;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&clap::Arg>,
        value: &OsStr,
    ) -> Result<T, clap::Error> {
        let parse = self.1.clone();
        (move |text: &str| parse(text).map_err(|error| with_flags(&error)))
            .parse_ref(command, arg, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        (!self.0.is_empty()).then(|| Box::new(self.0.iter().map(PossibleValue::new)) as _)
    }
}

/// Parses one of the library's enums, which has these `names`.
pub(crate) fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = minebatch::Error> + Clone + Send + Sync + 'static,
{
    Parsed(names, T::from_str)
}
