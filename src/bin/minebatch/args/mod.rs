//! The flags that commands share.

pub(crate) mod flags;
mod output;
mod sources;
mod values;
mod wildcards;

pub(crate) use self::{
    flags::{Flags, Settings},
    output::{BINARY_ON_TERMINAL, Common, Report},
    sources::{Sampling, Size, SizedInput, Sources, random_tip},
    values::one_of,
};
