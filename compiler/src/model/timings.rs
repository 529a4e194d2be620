//! Where a request's time went.

use std::time::Duration;

/// How long each stage of a request took. A stage that did not happen took no time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timings {
    /// Reading the source and the options. For a link, this includes compiling its sources.
    pub prepare: Duration,
    /// Asking the cache, and checking the files that a result depends on.
    pub look_up: Duration,
    /// Waiting for a turn, or for another thread or process that was compiling the same request.
    pub queue: Duration,
    /// Running the compiler or the linker, and starting a worker for it.
    pub compile: Duration,
    /// Writing the result to the cache.
    pub store: Duration,
}
