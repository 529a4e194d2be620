//! The directives that link a library, statically or dynamically.

pub(crate) mod archives;
mod fold;
pub(crate) mod shared;

use std::path::Path;

use crate::Result;
use crate::target::Target;

/// NVIDIA's archives and shared libraries use symbols that only glibc has.
pub(crate) fn check_c_library(target: &Target) -> Result<()> {
    if target.c_library == "musl" {
        return Err("NVIDIA's libraries are built for glibc, and the target is musl.".to_owned());
    }
    Ok(())
}

/// The directive that puts `folder` on the linker's path.
fn search_directive(folder: &Path) -> Result<String> {
    match folder.to_str() {
        Some(text) if !text.contains(['\n', '\r']) => {
            Ok(format!("rustc-link-search=native={text}"))
        }
        _ => Err(format!(
            "Cargo cannot be given the folder {folder:?}. Rename it."
        )),
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use rtc_loader::{Component, Search, Toolkit};
    use tempfile::TempDir;

    use super::*;
    use crate::libraries::NVRTC;

    fn windows_toolkit(root: &TempDir) -> Toolkit {
        for (file, text) in [
            ("include/cuda.h", "#define CUDA_VERSION 12080\n"),
            ("lib/x64/nvrtc.lib", ""),
            ("lib/x64/nvrtc_static.lib", ""),
            ("lib/x64/nvrtc-builtins_static.lib", ""),
            ("lib/x64/nvptxcompiler_static.lib", ""),
        ] {
            let path = root.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let build = rtc_loader::BuildSearch {
            pkg_config: Vec::new,
            needs_archive: true,
        };
        let search = Search::new().for_build("windows", "x86_64", build);
        search.only(root.path(), "a test").unwrap()
    }

    fn windows() -> Target {
        Target {
            os: "windows".to_owned(),
            arch: "x86_64".to_owned(),
            c_library: "msvc".to_owned(),
            has_static_c_runtime: false,
            out_dir: "out".into(),
        }
    }

    #[test]
    fn windows_links_nvidias_import_library() {
        let root = tempfile::tempdir().unwrap();
        let toolkit = windows_toolkit(&root);
        let search = search_directive(&root.path().join("lib/x64")).unwrap();
        assert_eq!(
            shared::link(Component::Nvrtc, &toolkit, &windows()).unwrap(),
            [&search, "rustc-link-lib=dylib=nvrtc"]
        );
    }

    #[test]
    fn windows_links_nvidias_archives_as_they_are_with_the_static_c_runtime() {
        let root = tempfile::tempdir().unwrap();
        let toolkit = windows_toolkit(&root);
        let link = |target| archives::link("nvrtc", &NVRTC.archives.unwrap(), &toolkit, &target);

        let message = link(windows()).err().unwrap();
        assert!(message.contains("crt-static"), "{message}");

        let target = Target {
            has_static_c_runtime: true,
            ..windows()
        };
        assert_eq!(
            link(target).unwrap().directives,
            [
                &search_directive(&root.path().join("lib/x64")).unwrap(),
                "rustc-link-lib=static:-bundle=nvrtc_static",
                "rustc-link-lib=static:-bundle=nvrtc-builtins_static",
                "rustc-link-lib=static:-bundle=nvptxcompiler_static",
                "rustc-link-lib=dylib=user32",
                "rustc-link-lib=dylib=Ws2_32",
            ]
        );
    }
}
