//! The `DEP_*` values, which Cargo passes to the build scripts of dependent crates.

use std::path::Path;

use rtc_loader::{Component, Linkage, Toolkit};

use crate::cargo;
use crate::libraries::NativeLibrary;

pub(crate) fn describe_main_library(
    library: &NativeLibrary,
    linkage: Linkage,
    toolkit: Option<&Toolkit>,
) {
    cargo::metadata("linkage", linkage);
    let Some(toolkit) = toolkit else {
        return;
    };
    cargo::metadata("root", toolkit.root().display());
    if let Some(version) = toolkit.version() {
        cargo::metadata("version", version);
    }
    if let Ok(header) = toolkit.header(library.header)
        && let Some(folder) = header.parent()
    {
        cargo::metadata("include", folder.display());
    }
    if let Some(folder) = library_folder(library.component, toolkit) {
        cargo::metadata("lib_dir", folder.display());
    }
    if library.component == Component::Nvvm
        && let Ok(libdevice) = toolkit.libdevice()
    {
        cargo::metadata("libdevice", libdevice.display());
    }
}

pub(crate) fn describe_other_library(library: &NativeLibrary, linkage: Linkage) {
    cargo::metadata(&format!("{}_linkage", library.module), linkage);
}

fn library_folder(component: Component, toolkit: &Toolkit) -> Option<&Path> {
    // No toolkit holds the driver, so its crate names the folder of its other linker.
    let component = match component {
        Component::Driver => Component::NvJitLink,
        other => other,
    };
    toolkit.library(component).ok()?.parent()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn a_crate_names_only_its_own_librarys_folder() {
        let site = tempfile::tempdir().unwrap();
        let nvidia = site.path().canonicalize().unwrap().join("nvidia");
        for file in [
            "cuda_nvrtc/lib/libnvrtc.so.12",
            "nvjitlink/lib/libnvJitLink.so.12",
        ] {
            let path = nvidia.join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let toolkit = Toolkit::at(&nvidia).unwrap();
        assert_eq!(
            library_folder(Component::Driver, &toolkit).unwrap(),
            nvidia.join("nvjitlink/lib")
        );
        assert_eq!(library_folder(Component::Nvvm, &toolkit), None);
    }
}
