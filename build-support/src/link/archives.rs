//! Linking a library's static archives.

use std::fs::File;
use std::path::PathBuf;
use std::sync::OnceLock;

use rtc_loader::Toolkit;

use super::fold::fold;
use super::search_directive;
use crate::libraries::Archives;
use crate::target::Target;
use crate::{Result, cargo};

const PTX_COMPILER: &str = "nvptxcompiler_static";

pub(crate) struct StaticLink {
    pub(crate) directives: Vec<String>,
    /// A hash of the archives' contents.
    pub(crate) fingerprint: String,
}

pub(crate) fn link(
    module: &str,
    archives: &Archives,
    toolkit: &Toolkit,
    target: &Target,
) -> Result<StaticLink> {
    if target.is_windows() && !target.has_static_c_runtime {
        return Err("NVIDIA's archives for Windows need the static C runtime.\n\
                    Build with RUSTFLAGS=-Ctarget-feature=+crt-static."
            .to_owned());
    }
    let mut names = archives.names.to_vec();
    if archives.need_ptx_compiler {
        names.push(PTX_COMPILER);
    }
    let mut files = Vec::new();
    for name in &names {
        files.push(find(name, toolkit, target)?);
    }

    let directives = if target.is_windows() {
        windows_directives(&names, &files)?
    } else {
        linux_directives(module, archives, &files, target)?
    };
    Ok(StaticLink {
        directives,
        fingerprint: fingerprint(&files)?,
    })
}

fn find(name: &str, toolkit: &Toolkit, target: &Target) -> Result<PathBuf> {
    let file = if target.is_windows() {
        format!("{name}.lib")
    } else {
        format!("lib{name}.a")
    };
    let path = toolkit
        .link_file(&file)
        .map_err(|error| error.to_string())?;
    cargo::rerun_if_changed(&path);
    Ok(path)
}

fn windows_directives(names: &[&str], files: &[PathBuf]) -> Result<Vec<String>> {
    let mut directives = Vec::new();
    if let Some(folder) = files[0].parent() {
        directives.push(search_directive(folder)?);
    }
    for name in names {
        directives.push(archive_directive(name));
    }
    for name in ["user32", "Ws2_32"] {
        directives.push(format!("rustc-link-lib=dylib={name}"));
    }
    Ok(directives)
}

fn linux_directives(
    module: &str,
    archives: &Archives,
    files: &[PathBuf],
    target: &Target,
) -> Result<Vec<String>> {
    let mut directives = vec![search_directive(&target.out_dir)?];
    let (own_files, ptx_compiler) = files.split_at(archives.names.len());
    if !own_files.is_empty() {
        let name = format!("{module}_folded");
        fold(own_files, &name, &target.out_dir)?;
        directives.push(archive_directive(&name));
    }

    // NVRTC and nvJitLink both need the PTX compiler. It stays an archive of its own, so that a
    // program with both links one copy.
    if archives.need_ptx_compiler {
        // Two libraries of one build script may need it.
        static FOLDED: OnceLock<Result<()>> = OnceLock::new();
        let name = "nvptxcompiler_folded";
        FOLDED
            .get_or_init(|| fold(ptx_compiler, name, &target.out_dir))
            .clone()?;
        directives.push(archive_directive(name));
    }
    // nvFatbin calls into the C++ library, and so does the PTX compiler of CUDA 13. The linker drops
    // it where nothing does. The plain `libstdc++.so` would come only with a C++ compiler.
    directives.push("rustc-link-lib=dylib:+verbatim=libstdc++.so.6".to_owned());
    for name in ["m", "pthread", "dl", "rt"] {
        directives.push(format!("rustc-link-lib=dylib={name}"));
    }
    Ok(directives)
}

/// `-bundle` keeps 100 MB out of the rlib, and lets the linker see one copy of a shared archive.
fn archive_directive(name: &str) -> String {
    format!("rustc-link-lib=static:-bundle={name}")
}

fn fingerprint(files: &[PathBuf]) -> Result<String> {
    let mut hasher = blake3::Hasher::new();
    for path in files {
        let cannot_read = |error| format!("cannot read {}: {error}", path.display());
        let file = File::open(path).map_err(cannot_read)?;
        hasher.update_reader(file).map_err(cannot_read)?;
    }
    Ok(hasher.finalize().to_hex().to_string())
}
