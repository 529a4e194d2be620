//! The `Compiler`, which takes a request through the layers.

pub(crate) mod batch;
pub(crate) mod builder;
mod bundling;
mod caching;
pub(crate) mod compiler;
mod context;
mod feeder;
mod headers;
mod jobs;
mod queues;
mod report;
pub(crate) mod running;
mod shared;
mod stages;
pub(crate) mod submit;
mod sweep;
