//! Linking a shared library, which the dynamic loader then opens when the program starts.

use std::fs;
use std::path::{Path, PathBuf};

use rtc_loader::{Component, Toolkit};

use super::search_directive;
use crate::target::Target;
use crate::{Result, cargo};

/// Where Linux systems keep the driver, for a toolkit that has no stub of it.
const DRIVER_FOLDERS: [&str; 4] = [
    "/usr/lib/x86_64-linux-gnu",
    "/usr/lib/aarch64-linux-gnu",
    "/usr/lib64",
    "/usr/lib/wsl/lib",
];

pub(crate) fn link(
    component: Component,
    toolkit: &Toolkit,
    target: &Target,
) -> Result<Vec<String>> {
    let name = component.link_name();
    let folder = if target.is_windows() {
        let mut import_library = toolkit
            .link_file(&format!("{name}.lib"))
            .map_err(|error| error.to_string())?;
        import_library.pop();
        import_library
    } else {
        symlink_into(&target.out_dir, &find(component, toolkit)?)?;
        // NVRTC looks for its builtins beside the symlink through which it was reached.
        if component == Component::Nvrtc {
            symlink_into(&target.out_dir, &find(Component::NvrtcBuiltins, toolkit)?)?;
        }
        target.out_dir.clone()
    };
    Ok(vec![
        search_directive(&folder)?,
        format!("rustc-link-lib=dylib={name}"),
    ])
}

fn find(component: Component, toolkit: &Toolkit) -> Result<PathBuf> {
    let found = match component {
        Component::Driver => toolkit
            .link_file("stubs/libcuda.so")
            .or_else(|no_stub| installed_driver().ok_or(no_stub)),
        _ => toolkit.library(component).map(Path::to_owned),
    };
    found.map_err(|error| error.to_string())
}

fn installed_driver() -> Option<PathBuf> {
    let files = DRIVER_FOLDERS.map(|folder| Path::new(folder).join("libcuda.so.1"));
    files.into_iter().find(|file| file.is_file())
}

/// Gives the linker the plain `.so` name that wheels lack, without putting a whole conda `lib` on
/// its path. Cargo adds `out_dir` to the dynamic loader's path, so `cargo run` finds the library too.
fn symlink_into(out_dir: &Path, library: &Path) -> Result<()> {
    cargo::rerun_if_changed(library);
    // The soname may be `libnvrtc.so.12.8.93`, `libnvrtc.so.12.8` or `libnvrtc.so.12`, so each
    // gets a symlink, and so does `libnvrtc.so`.
    let mut symlink = out_dir.join(library.file_name().unwrap_or_default());
    while symlink.extension().is_some() {
        let _ = fs::remove_file(&symlink);
        #[cfg(unix)]
        let written = std::os::unix::fs::symlink(library, &symlink);
        #[cfg(not(unix))]
        let written = fs::copy(library, &symlink);
        if let Err(error) = written {
            return Err(format!("cannot write {}: {error}", symlink.display()));
        }
        symlink.set_extension("");
    }
    Ok(())
}
