//! The tests that use only the public API and the command, as one binary.

mod analysis;
mod cli;
mod formats;
mod generator;
mod kernels;
mod oracle;
mod properties;
mod support;
mod text;
