//! Deciding how one library is bound and linked.

use std::path::{Path, PathBuf};

use rtc_loader::{Component, Error, Linkage, Toolkit};

use crate::cargo::{self, Target};
use crate::mode::Mode;
use crate::{NativeLibrary, tools};

/// NVRTC and nvJitLink both need it. It stays an archive of its own so that a program with both
/// links one copy.
const PTX_COMPILER: &str = "nvptxcompiler_static";

pub(crate) struct Plan {
    pub(crate) linkage: Linkage,
    pub(crate) fallback_reason: Option<String>,
    /// bindgen's output, if it ran.
    pub(crate) bindings: Option<String>,
    pub(crate) fingerprint: Option<String>,
    pub(crate) link_lines: Vec<String>,
}

impl Plan {
    pub(crate) fn make(
        library: &NativeLibrary,
        mode: Mode,
        toolkit: &Result<Toolkit, Error>,
        target: &Target,
    ) -> Result<Self, String> {
        let mut plan = Self {
            linkage: Linkage::Load,
            fallback_reason: None,
            bindings: None,
            fingerprint: None,
            link_lines: Vec::new(),
        };
        if mode == Mode::Load {
            return Ok(plan);
        }
        let toolkit = toolkit.as_ref().map_err(Error::to_string);
        let Err(cause) = toolkit.and_then(|toolkit| plan.link(library, mode, toolkit, target))
        else {
            return Ok(plan);
        };
        let has_archives = !library.archives.is_empty();
        if mode == Mode::Shared || (mode == Mode::Static && has_archives) {
            let how = if mode == Mode::Shared {
                "dynamically"
            } else {
                "statically"
            };
            return Err(format!(
                "cannot link {} {how}: {cause}\nOr set RTC_LINK=load to open it at run time.",
                library.component
            ));
        }
        let first_line = cause
            .lines()
            .next()
            .unwrap_or_default()
            .trim_end_matches(" Tried:");
        plan.fallback_reason = has_archives.then(|| first_line.to_owned());
        Ok(plan)
    }

    fn link(
        &mut self,
        library: &NativeLibrary,
        mode: Mode,
        toolkit: &Toolkit,
        target: &Target,
    ) -> Result<(), String> {
        let header = toolkit
            .header(library.header)
            .map_err(|error| error.to_string())?;
        cargo::rerun_if_changed(&header);
        self.bindings = Some(tools::bind(library, &header)?);
        if mode == Mode::Shared {
            self.link_lines = shared_lines(library.component, toolkit, target)?;
            self.linkage = Linkage::Shared;
        } else if !library.archives.is_empty() {
            let archives = archives(library, toolkit, target)?;
            archives
                .iter()
                .for_each(|archive| cargo::rerun_if_changed(archive));
            let fingerprint = tools::fingerprint(&archives)?;
            self.link_lines = static_lines(library, &archives, target)?;
            self.fingerprint = Some(fingerprint);
            self.linkage = Linkage::Static;
        }
        Ok(())
    }
}

/// The library's archives, then the PTX compiler's.
fn archives(
    library: &NativeLibrary,
    toolkit: &Toolkit,
    target: &Target,
) -> Result<Vec<PathBuf>, String> {
    if target.is_windows() && !target.static_c_runtime {
        return Err("NVIDIA's archives for Windows need the static C runtime.\n\
                    Build with RUSTFLAGS=-Ctarget-feature=+crt-static."
            .to_owned());
    }
    let file = |name| {
        if target.is_windows() {
            format!("{name}.lib")
        } else {
            format!("lib{name}.a")
        }
    };
    let names = library.archives.iter().chain([&PTX_COMPILER]);
    names
        .map(|name| {
            toolkit
                .link_file(&file(name))
                .map_err(|error| error.to_string())
        })
        .collect()
}

fn static_lines(
    library: &NativeLibrary,
    archives: &[PathBuf],
    target: &Target,
) -> Result<Vec<String>, String> {
    // `-bundle` keeps 100 MB out of the rlib and lets the linker see one copy of shared parts.
    let archive = |name: &str| format!("rustc-link-lib=static:-bundle={name}");
    let system = |name| format!("rustc-link-lib=dylib={name}");
    let mut lines = Vec::new();
    if target.is_windows() {
        lines.push(search_line(
            archives[0].parent().unwrap_or(&target.out_dir),
        )?);
        lines.extend(
            library
                .archives
                .iter()
                .chain([&PTX_COMPILER])
                .map(|name| archive(name)),
        );
        lines.extend(["user32", "Ws2_32"].map(system));
    } else {
        lines.push(search_line(&target.out_dir)?);
        let (own, ptx_compiler) = archives.split_at(library.archives.len());
        for (stem, archives) in [(library.stem, own), ("nvptxcompiler", ptx_compiler)] {
            let name = format!("{stem}_folded");
            tools::fold(archives, &name, &target.out_dir)?;
            lines.push(archive(&name));
        }
        lines.extend(["m", "pthread", "dl", "rt"].map(system));
    }
    Ok(lines)
}

fn shared_lines(
    component: Component,
    toolkit: &Toolkit,
    target: &Target,
) -> Result<Vec<String>, String> {
    let name = component.link_name();
    let folder = if target.is_windows() {
        let import = toolkit
            .link_file(&format!("{name}.lib"))
            .map_err(|error| error.to_string())?;
        import.parent().unwrap_or(&import).to_owned()
    } else {
        link_into(&target.out_dir, component, toolkit)?;
        // NVRTC seeks its builtins beside the link through which it was reached.
        if component == Component::Nvrtc {
            link_into(&target.out_dir, Component::NvrtcBuiltins, toolkit)?;
        }
        target.out_dir.clone()
    };
    Ok(vec![
        search_line(&folder)?,
        format!("rustc-link-lib=dylib={name}"),
    ])
}

/// Gives the linker the plain `.so` name that wheels lack, without putting a whole conda `lib` on
/// its path. Cargo adds `out_dir` to the loader's path, so `cargo run` finds the library too.
fn link_into(out_dir: &Path, component: Component, toolkit: &Toolkit) -> Result<(), String> {
    let real = match component {
        Component::Driver => toolkit.link_file("stubs/libcuda.so").or_else(|error| {
            let installed = [
                "/usr/lib/x86_64-linux-gnu",
                "/usr/lib/aarch64-linux-gnu",
                "/usr/lib64",
                "/usr/lib/wsl/lib",
            ];
            let mut drivers = installed
                .iter()
                .map(|folder| Path::new(folder).join("libcuda.so.1"));
            drivers.find(|driver| driver.is_file()).ok_or(error)
        }),
        _ => toolkit.library(component).map(Path::to_owned),
    };
    let real = real.map_err(|error| error.to_string())?;
    cargo::rerun_if_changed(&real);
    // Every name from the plain one to the full one, since any of them may be the soname.
    let full = real.file_name().unwrap_or_default().to_string_lossy();
    let ends = full
        .match_indices('.')
        .map(|(index, _)| index)
        .skip(1)
        .chain([full.len()]);
    for link in ends.map(|end| out_dir.join(&full[..end])) {
        let _ = std::fs::remove_file(&link);
        #[cfg(unix)]
        let linked = std::os::unix::fs::symlink(&real, &link);
        #[cfg(not(unix))]
        let linked = std::fs::copy(&real, &link).map(drop);
        linked.map_err(|error| format!("cannot write {}: {error}", link.display()))?;
    }
    Ok(())
}

fn search_line(folder: &Path) -> Result<String, String> {
    let text = folder.to_str().filter(|text| !text.contains(['\n', '\r']));
    let text =
        text.ok_or_else(|| format!("Cargo cannot be given the folder {folder:?}. Rename it."))?;
    Ok(format!("rustc-link-search=native={text}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn windows_links_nvidias_libraries_as_they_are() {
        let root = tempfile::tempdir().unwrap();
        let lib = root.path().join("lib/x64");
        for (file, text) in [
            ("include/cuda.h", "#define CUDA_VERSION 12080\n"),
            ("lib/x64/nvrtc.lib", ""),
            ("lib/x64/nvrtc_static.lib", ""),
            ("lib/x64/nvptxcompiler_static.lib", ""),
        ] {
            let path = root.path().join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text).unwrap();
        }
        let search = rtc_loader::Search::new().for_build("windows", "x86_64", Vec::new);
        let toolkit = search.only(root.path(), "a test").unwrap();
        let library = NativeLibrary {
            component: Component::Nvrtc,
            stem: "nvrtc",
            header: "nvrtc.h",
            items: "",
            archives: &["nvrtc_static"],
        };
        let (os, arch) = ("windows".into(), "x86_64".into());
        let mut target = Target {
            os,
            arch,
            static_c_runtime: false,
            out_dir: "out".into(),
        };
        let search_line = format!("rustc-link-search=native={}", lib.display());

        let shared = shared_lines(Component::Nvrtc, &toolkit, &target).unwrap();
        assert_eq!(shared, [&search_line, "rustc-link-lib=dylib=nvrtc"]);

        assert!(
            archives(&library, &toolkit, &target)
                .unwrap_err()
                .contains("crt-static")
        );
        target.static_c_runtime = true;
        let archives = archives(&library, &toolkit, &target).unwrap();
        assert_eq!(
            static_lines(&library, &archives, &target).unwrap(),
            [
                &search_line,
                "rustc-link-lib=static:-bundle=nvrtc_static",
                "rustc-link-lib=static:-bundle=nvptxcompiler_static",
                "rustc-link-lib=dylib=user32",
                "rustc-link-lib=dylib=Ws2_32",
            ]
        );
    }
}
