//! Clicks with flags and chords.

pub(crate) mod zini;
