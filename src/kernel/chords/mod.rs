//! Clicks with flags and chords.

mod layout;
mod maxima;
pub(crate) mod optimum;
pub(crate) mod replay;
pub(crate) mod zini;
