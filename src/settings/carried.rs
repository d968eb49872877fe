//! The fields that a run carries to its output, once `*` and `!NAME` have been worked out.

use super::Settings;
use crate::{Error, Result};

const ALL: &str = "*";

#[derive(Debug, Clone, Default)]
pub(crate) struct Carried {
    pub names: Vec<String>,
    /// Under `*`, every top-level field that is carried or is left out on purpose.
    pub known: Option<Vec<String>>,
    /// The fields that are left out though the first record lacks them. Some later record must have each.
    pub left_out_unseen: Vec<String>,
    /// Set if the output has room for the fields that only some records have. It lists the output's own
    /// columns, whose names such a field must not have.
    pub others_beside: Option<Vec<String>>,
}

impl Settings {
    pub(crate) fn carries_all(&self) -> bool {
        self.carry.iter().any(|name| name == ALL)
    }
}

impl Carried {
    /// `first` has the top-level fields of the first record. If the job `writes_board` itself, `*` leaves that out.
    pub(crate) fn new(
        settings: &Settings,
        first: &[String],
        writes_board: bool,
    ) -> Result<Carried> {
        let (left_out, listed): (Vec<_>, Vec<_>) =
            settings.carry.iter().cloned().partition(|name| name.starts_with('!'));
        let mut left_out = Vec::from_iter(left_out.iter().map(|name| name[1..].to_owned()));
        if !settings.carries_all() {
            return match left_out.first() {
                Some(name) => Err(Error::usage(format_args!(
                    "`!{name}` leaves a field out of `*`; write «with=*,!{name}»"
                ))),
                None => Ok(Carried { names: listed, ..Carried::default() }),
            };
        }
        let left_out_unseen =
            left_out.iter().filter(|name| !first.contains(name)).cloned().collect();
        left_out.extend(
            writes_board.then(|| settings.board_path().map_or("board", |path| path).to_owned()),
        );
        let mut rest =
            first.iter().filter(|name| !left_out.contains(name) && !listed.contains(name));
        let mut names = Vec::new();
        for name in &listed {
            if name == ALL {
                names.extend(rest.by_ref().cloned())
            } else {
                names.push(name.clone())
            }
        }
        Ok(Carried {
            known: Some([&names[..], &left_out].concat()),
            names,
            left_out_unseen,
            others_beside: None,
        })
    }

    /// Refuses a name that the output would have twice, beside its `own` columns. JSON `takes_others`.
    pub(crate) fn beside(
        mut self,
        own: impl IntoIterator<Item = impl Into<String>>,
        takes_others: bool,
    ) -> Result<Carried> {
        let own = Vec::from_iter(own.into_iter().map(Into::into));
        for (place, name) in self.names.iter().enumerate() {
            if own.contains(name) || self.names[..place].contains(name) {
                return Err(Error::usage(twice(name)));
            }
        }
        self.others_beside = Some(own).filter(|_| takes_others && self.known.is_some());
        Ok(self)
    }

    /// Whether a top-level field of a record is beyond the known ones. It fails if the output has no room for it.
    pub(crate) fn is_other(&self, name: &str, is_json: bool) -> Result<bool> {
        let has = |names: &Vec<String>| names.iter().any(|known| known == name);
        match &self.others_beside {
            _ if self.known.as_ref().is_none_or(has) => Ok(false),
            Some(own) if has(own) => Err(Error::input(twice(name))),
            Some(_) if is_json => Ok(true),
            _ => Err(Error::input(format_args!(
                "the first record, whose fields `*` stands for, has no `{name}`; \
                 add it with «with=*,{name}», or leave it out with «with=*,!{name}»"
            ))),
        }
    }
}

fn twice(name: &str) -> String {
    format!(
        "the output would have `{name}` twice; leave it out of «columns», or of «with», where `!{name}` takes it out of `*`"
    )
}
