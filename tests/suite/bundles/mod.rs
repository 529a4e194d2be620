//! Bundles.

mod command;
mod files;
#[cfg(target_os = "linux")]
mod native;
mod requests;
mod saving;

use rtc_compiler::{Bundle, Compiler, ErrorKind, Request};

use crate::support::*;

fn recording() -> Compiler {
    with_workers().no_cache().record_bundle().build().unwrap()
}

/// Adds what `compiler` has recorded to the folder's bundle, and reads that back.
fn saved(folder: &Folder, compiler: &Compiler) -> Bundle {
    let path = folder.path("k.rtcb");
    compiler.save_bundle(&path).unwrap();
    Bundle::open(path).unwrap()
}

/// Adds `request` to the folder's bundle.
fn record(folder: &Folder, request: impl Into<Request>) -> Bundle {
    let compiler = recording();
    compiler.compile(request).unwrap();
    saved(folder, &compiler)
}

/// A compiler that has nothing but `bundle`.
fn deployed(bundle: &Bundle) -> Compiler {
    let builder = with_workers().no_cache().no_compile();
    builder.bundle(bundle.clone()).build().unwrap()
}

#[track_caller]
fn assert_misses(bundle: &Bundle, request: impl Into<Request>, parts: &[&str]) {
    let error = fails_with(deployed(bundle).compile(request), parts);
    assert_eq!(error.kind(), ErrorKind::Miss);
}
