//! Each kind of input as a source of chunks.

pub(super) mod boards;
pub(super) mod files;
pub(super) mod first_fields;
pub(super) mod generated;
pub(super) mod globs;
pub(super) mod head;
pub(super) mod listing;
pub(super) mod part;
pub(super) mod reader;
pub(super) mod unread;
