//! The `Compiler`, which takes a request through the layers.

mod batch;
pub(crate) mod builder;
pub(crate) mod compiler;
mod jobs;
mod parallel;
mod pch_history;
mod pipeline;
mod report;
