//! The sizes past which a request is refused, with [`ErrorKind::Limit`](crate::ErrorKind::Limit),
//! before any compiler sees it. A later release may raise them.

/// The bytes of one request's source and headers together, the toolkit's own aside, or of its IR.
pub const SOURCE_BYTES: u64 = 256 << 20;

/// The bytes of one input to a link.
pub const LINK_INPUT_BYTES: u64 = 1 << 30;

/// The headers of one request, the toolkit's own aside.
pub const HEADERS: usize = 10_000;

/// How deeply one request's own headers may include one another.
pub const INCLUDE_DEPTH: usize = 200;
