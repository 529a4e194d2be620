//! Reading a toolkit out of an install's folders.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use super::folders::Layout;
use crate::folders::{Folder, LibraryFile, newest_first};
use crate::host::{Host, Os};
use crate::version::numbers;
use crate::{Component, Toolkit, Version};

/// A header gives its release near its top, and `cuda.h` is over a megabyte long.
const HEADER_TOP_BYTES: u64 = 32 << 10;

/// The toolkit in `layout`, unless it has neither a CUDA library nor `cuda.h`.
pub(super) fn toolkit(mut layout: Layout, reason: &str, host: &Host) -> Option<Toolkit> {
    let folders = list(&layout.libraries, host.os);
    let nvrtc = find(&folders, Component::Nvrtc, &[]);
    let builtins = match &nvrtc {
        Some(nvrtc) => find_builtins(nvrtc, &folders, host.os),
        None => None,
    };
    let headers_release = release_of_headers(&layout.includes);
    // NVRTC's own file name is the least exact of the three.
    let release = builtins
        .as_ref()
        .and_then(LibraryFile::release)
        .or(headers_release)
        .or(nvrtc.as_ref().and_then(LibraryFile::release));

    let major = Vec::from_iter(release.map(|release| release.major));
    let nvjitlink = find(&folders, Component::NvJitLink, &major);
    let nvjitlink_release = match &nvjitlink {
        Some(file) => release_of_nvjitlink(file, &layout.includes),
        None => None,
    };
    let nvfatbin = find(&folders, Component::NvFatbin, &major);
    let nvvm_folders = layout.nvvm_libraries(host);
    let nvvm = find(&list(&nvvm_folders, host.os), Component::Nvvm, &[])
        .or_else(|| find(&folders, Component::Nvvm, &[]));

    let mut libraries = BTreeMap::new();
    for (component, file) in [
        (Component::Nvrtc, nvrtc),
        (Component::NvrtcBuiltins, builtins),
        (Component::Nvvm, nvvm),
        (Component::NvJitLink, nvjitlink),
        (Component::NvFatbin, nvfatbin),
    ] {
        if let Some(file) = file {
            libraries.insert(component, file.path);
        }
    }
    if libraries.is_empty() && headers_release.is_none() {
        return None;
    }

    let mut mismatches = Vec::new();
    if let (Some(release), Some(headers)) = (release, headers_release)
        && release != headers
    {
        let mut mismatch = format!("NVRTC is {release} but the headers are {headers}");
        if release.major != headers.major {
            layout.includes.clear();
            mismatch += ", so they are not used";
        }
        mismatches.push(mismatch);
    }
    let further_includes = layout.further_includes(release);
    Some(Toolkit {
        version: release,
        nvjitlink_version: nvjitlink_release,
        libraries,
        is_nvrtc_linked: false,
        libdevice: find_libdevice(&layout.nvvm),
        include_dirs: [layout.includes, further_includes].concat(),
        nvvm_include_dirs: layout
            .nvvm
            .iter()
            .map(|nvvm| nvvm.join("include"))
            .collect(),
        library_dirs: [layout.libraries, nvvm_folders].concat(),
        mismatches,
        reason: reason.to_owned(),
        passed_over: Vec::new(),
        root: layout.root,
        host: host.clone(),
    })
}

fn list(paths: &[PathBuf], os: Os) -> Vec<Folder> {
    paths.iter().map(|path| Folder::list(path, os)).collect()
}

fn find(folders: &[Folder], component: Component, release: &[u32]) -> Option<LibraryFile> {
    folders
        .iter()
        .find_map(|folder| folder.library(component, release))
}

/// In a symlink farm, the builtins beside NVRTC's real file may have no link of their own.
fn find_builtins(nvrtc: &LibraryFile, folders: &[Folder], os: Os) -> Option<LibraryFile> {
    let beside = Folder::list(nvrtc.path.parent()?, os).builtins_of(nvrtc);
    beside.or_else(|| folders.iter().find_map(|folder| folder.builtins_of(nvrtc)))
}

fn find_libdevice(nvvm_folders: &[PathBuf]) -> Option<PathBuf> {
    for nvvm in nvvm_folders {
        if let Some(newest) = newest_first(&nvvm.join("libdevice"), "libdevice.").first() {
            return Some(newest.clone());
        }
    }
    None
}

fn release_of_headers(includes: &[PathBuf]) -> Option<Version> {
    let packed = numbers_after("#define CUDA_VERSION ", "cuda.h", includes)?;
    Some(Version::from_packed(*packed.first()?))
}

/// A wheel's file is `libnvJitLink.so.12` and a DLL is always `_120_0`, so then only the header
/// tells the minor version, in the names of its functions.
fn release_of_nvjitlink(file: &LibraryFile, includes: &[PathBuf]) -> Option<Version> {
    if let [major, minor, _patch] = file.version[..] {
        return Some(Version::new(major, minor));
    }
    match numbers_after("__nvJitLinkCreate_", "nvJitLink.h", includes)?[..] {
        [major, minor, ..] => Some(Version::new(major, minor)),
        _ => None,
    }
}

/// The numbers on the rest of the line that first has `marker`, in the header of this name.
fn numbers_after(marker: &str, header: &str, includes: &[PathBuf]) -> Option<Vec<u32>> {
    let file = includes
        .iter()
        .find_map(|folder| File::open(folder.join(header)).ok())?;
    let mut top = Vec::new();
    file.take(HEADER_TOP_BYTES).read_to_end(&mut top).ok()?;
    let top = String::from_utf8_lossy(&top);
    let (_, rest) = top.split_once(marker)?;
    Some(numbers(rest.lines().next()?))
}
