//! What bare NVRTC compiles, we compile, to the same code, fresh and from the cache.

// It compares kernels through c++filt.
#[cfg(target_os = "linux")]
mod cut_headers;
mod toolkit_headers;

// The random trees have symbolic links, which Windows lets few users make.
#[cfg(unix)]
mod generator;
#[cfg(unix)]
mod project;
#[cfg(unix)]
mod random_trees;
#[cfg(unix)]
mod tree;

use std::path::{Path, PathBuf};

use crate::bare_nvrtc::{Outcome, bare};
use crate::support::PTX_ARCH;

/// Has bare NVRTC compile to PTX, in the dialect that is our default.
fn compile_bare(name: &Path, source: &str, folders: &[PathBuf], macros: &[String]) -> Outcome {
    let mut options = vec![format!("-arch={PTX_ARCH}"), "-std=c++17".to_owned()];
    for folder in folders {
        options.push(format!("-I{}", folder.display()));
    }
    for definition in macros {
        options.push(format!("-D{definition}"));
    }
    let options: Vec<_> = options.iter().map(String::as_str).collect();
    bare(&options, name.to_str().unwrap(), source.as_bytes(), &[])
}
