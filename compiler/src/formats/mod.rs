//! What the compilers write: logs, and the listing of headers.

pub(crate) mod listing;
pub(crate) mod log;
