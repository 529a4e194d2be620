//! The text that a compiler is given, and the files that its result depends on.
//!
//! A [`Unit`](unit::Unit) is a source with all that the preprocessor is told. Before a compile, a
//! [`DependencyScan`](dependency_scan::DependencyScan) reads the user's headers that it plainly names. After it, a
//! [`Tracker`](tracker::Tracker) turns what the compiler opened into a
//! [`Manifest`](manifest::Manifest), which the cache checks before each hit.

pub(crate) mod dependency_scan;
pub(crate) mod finder;
pub(crate) mod header_set;
pub(crate) mod host_headers;
pub(crate) mod host_libraries;
pub(crate) mod macros;
pub(crate) mod manifest;
pub(crate) mod probes;
pub(crate) mod roots;
pub(crate) mod scan;
mod stamps;
pub(crate) mod supplied;
pub(crate) mod text;
pub(crate) mod toolkit_headers;
pub(crate) mod tracker;
pub(crate) mod unit;
pub(crate) mod user_file;
pub(crate) mod vocabulary;
