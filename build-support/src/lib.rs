//! What the build scripts of `nvrtc-sys`, `nvvm-sys` and `cuda-link-sys` share: finding the
//! toolkit, running bindgen, linking, and the `DEP_*` values.
//!
//! This crate serves those three, which pin its exact version. It has no stable interface.

mod cargo;
pub mod libraries;
mod metadata;
mod mode;
mod out_dir;
mod plan;
mod target;

// Without the feature `bindgen` every library is loaded, which needs none of these.
#[cfg(feature = "bindgen")]
pub mod headers;
#[cfg(feature = "bindgen")]
mod link;
#[cfg(feature = "bindgen")]
mod packages;

use std::path::PathBuf;

use rtc_loader::{BuildSearch, Error, Search, Toolkit};

use crate::libraries::NativeLibrary;
use crate::mode::Mode;
use crate::plan::Plan;
use crate::target::Target;

/// The error is a message for the person who runs the build.
pub type Result<T> = std::result::Result<T, String>;

/// The variables that this crate, bindgen and pkg-config read. The search has its own.
const VARIABLES: [&str; 4] = ["RTC_LINK", "DOCS_RS", "LIBCLANG_PATH", "PKG_CONFIG_PATH"];

/// The whole of a `-sys` crate's build script. The first library gives the `DEP_*` values.
pub fn build(libraries: &[NativeLibrary]) {
    if let Err(message) = try_build(libraries) {
        cargo::error(&message);
    }
}

fn try_build(libraries: &[NativeLibrary]) -> Result<()> {
    for variable in VARIABLES.iter().chain(&Search::VARIABLES) {
        cargo::rerun_if_variable_changed(variable);
    }
    let mode = Mode::from_environment()?;
    let target = Target::from_environment();
    let toolkit = find_toolkit(&target, mode);
    if let Err(error @ Error::WrongSetting { .. }) = &toolkit
        && mode != Mode::Load
    {
        return Err(format!(
            "{error}\nOr set RTC_LINK=load, which builds with no toolkit."
        ));
    }

    let mut link_directives = Vec::new();
    for (index, library) in libraries.iter().enumerate() {
        cargo::rerun_if_changed(&library.generated_folder());
        let plan = Plan::choose(library, mode, &toolkit, &target)?;
        out_dir::write(library, &plan, toolkit.as_ref().ok(), &target.out_dir)?;
        // rustc refuses a library that is named twice. The last place serves all that need it.
        link_directives.retain(|earlier| !plan.link_directives.contains(earlier));
        link_directives.extend(plan.link_directives);
        if index == 0 {
            metadata::describe_main_library(library, plan.linkage, toolkit.as_ref().ok());
        } else {
            metadata::describe_other_library(library, plan.linkage);
        }
    }
    for directive in &link_directives {
        cargo::instruct(directive);
    }
    Ok(())
}

fn find_toolkit(target: &Target, mode: Mode) -> std::result::Result<Toolkit, Error> {
    #[cfg(feature = "bindgen")]
    let pkg_config: fn() -> Vec<PathBuf> = packages::nvrtc_folders;
    #[cfg(not(feature = "bindgen"))]
    let pkg_config: fn() -> Vec<PathBuf> = Vec::new;

    let build = BuildSearch {
        pkg_config,
        needs_archive: mode == Mode::Static,
    };
    Search::new()
        .for_build(&target.os, &target.arch, build)
        .find()
}
