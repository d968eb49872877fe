//! The tests that use only the public API and the command, as one binary.

mod analysis;
mod cli;
mod defaults;
mod faults;
mod fields;
mod formats;
mod games;
mod generator;
mod kernels;
mod layers;
mod library;
mod oracle;
mod play;
mod positions;
mod producers;
mod properties;
mod records;
mod scheduling;
mod scoring;
mod shell;
mod support;
mod text;
mod threads;
mod whole;
