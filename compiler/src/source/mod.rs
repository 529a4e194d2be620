//! Finding and reading everything that a compile could include.
//!
//! NVRTC does not tell which files it read. So the user's files are read here, once, and the
//! compiler is given those copies, with each `#include` rewritten to name the copy that was found.
//! What was hashed is then exactly what is compiled, whatever happens on disk meanwhile.

mod decode;
mod lexer;
mod names;
mod scan;
mod snapshot;
pub(crate) mod standard;
mod toolkit_files;
mod toolkit_walk;

pub(crate) use decode::decode;
pub(crate) use lexer::without_comments;
pub(crate) use names::{SourceFile, printable};
pub(crate) use scan::scan;
pub(crate) use snapshot::{Language, Snapshot};
pub(crate) use toolkit_files::{Known, ToolkitFiles};
pub(crate) use toolkit_walk::ToolkitWalk;
