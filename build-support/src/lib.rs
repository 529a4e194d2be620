//! What the build scripts of `nvrtc-sys`, `nvvm-sys` and `cuda-link-sys` share: finding the
//! toolkit, running bindgen, linking, and the `DEP_*` values.
//!
//! This crate serves those three, which pin its exact version. It has no stable interface.

mod cargo;
mod generated;
mod mode;
mod plan;

#[cfg(feature = "bindgen")]
mod tools;
#[cfg(not(feature = "bindgen"))]
#[path = "no_tools.rs"]
mod tools;

use std::path::Path;

pub use rtc_loader::Component;
use rtc_loader::{Error, Search, Toolkit};
#[cfg(feature = "bindgen")]
pub use tools::committed_bindings;

use crate::cargo::Target;
use crate::mode::Mode;
use crate::plan::Plan;

/// One native library of a `-sys` crate.
#[derive(Clone, Copy, Debug)]
pub struct NativeLibrary {
    /// The library.
    pub component: Component,
    /// Names the committed `bindings/{stem}_types.rs` and `bindings/{stem}_functions.rs`.
    pub stem: &'static str,
    /// The header that bindgen reads.
    pub header: &'static str,
    /// A regular expression for the functions and constants to bind.
    pub items: &'static str,
    /// The library's own static archives, in link order. Empty if it is never linked statically.
    pub archives: &'static [&'static str],
}

/// The whole of a `-sys` crate's build script. The first library gives the `DEP_*` values.
pub fn build(libraries: &[NativeLibrary]) {
    if let Err(message) = try_build(libraries) {
        message
            .lines()
            .for_each(|line| println!("cargo::error={line}"));
    }
}

fn try_build(libraries: &[NativeLibrary]) -> Result<(), String> {
    println!("cargo::rerun-if-changed=bindings");
    let ours = ["RTC_LINK", "DOCS_RS", "LIBCLANG_PATH", "PKG_CONFIG_PATH"];
    for variable in ours.iter().chain(&Search::VARIABLES) {
        println!("cargo::rerun-if-env-changed={variable}");
    }
    let mode = Mode::from_environment()?;
    let target = Target::from_environment();
    let toolkit = Search::new()
        .for_build(&target.os, &target.arch, tools::pkg_config_folders)
        .find();
    if let Err(error @ Error::WrongSetting { .. }) = &toolkit
        && mode != Mode::Load
    {
        return Err(format!(
            "{error}\nOr set RTC_LINK=load, which builds with no toolkit."
        ));
    }
    for (index, library) in libraries.iter().enumerate() {
        let plan = Plan::make(library, mode, &toolkit, &target)?;
        generated::write(library, &plan, toolkit.as_ref().ok(), &target.out_dir)?;
        plan.link_lines
            .iter()
            .for_each(|line| println!("cargo::{line}"));
        if index == 0 {
            cargo::metadata("linkage", plan.linkage);
            toolkit
                .iter()
                .for_each(|toolkit| describe(library, toolkit));
        } else {
            cargo::metadata(&format!("{}_linkage", library.stem), plan.linkage);
        }
    }
    Ok(())
}

/// Passes the toolkit on to the build scripts of dependent crates.
fn describe(library: &NativeLibrary, toolkit: &Toolkit) {
    cargo::metadata("root", toolkit.root().display());
    if let Some(version) = toolkit.version() {
        cargo::metadata("version", version);
    }
    if let Some(folder) = toolkit
        .header(library.header)
        .ok()
        .as_deref()
        .and_then(Path::parent)
    {
        cargo::metadata("include", folder.display());
    }
    // No toolkit holds the driver, so its crate gets the folder of the other libraries.
    let file = toolkit
        .library(library.component)
        .or_else(|_| toolkit.library(Component::Nvrtc));
    if let Some(folder) = file.ok().and_then(Path::parent) {
        cargo::metadata("lib_dir", folder.display());
    }
    if let (Component::Nvvm, Ok(libdevice)) = (library.component, toolkit.libdevice()) {
        cargo::metadata("libdevice", libdevice.display());
    }
}
