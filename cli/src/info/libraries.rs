//! Opening each of the toolkit's libraries, to report its version and how it is linked.

use std::path::{Path, PathBuf};

use rtc_compiler::rtc::loader::{BuildInfo, Component};
use rtc_compiler::rtc::nvfatbin::NvFatbin;
use rtc_compiler::rtc::nvjitlink::NvJitLink;
use rtc_compiler::rtc::nvrtc::Nvrtc;
use rtc_compiler::rtc::nvvm::Nvvm;
use rtc_compiler::rtc::{Linkage, Version};
use rtc_compiler::{Compiler, Result};

use super::facts::LibraryFacts;

struct OpenedLibrary {
    version: Option<Version>,
    linkage: Linkage,
    path: Option<PathBuf>,
}

pub(super) fn facts(compiler: &Compiler) -> Vec<LibraryFacts> {
    let nvvm = open_nvvm(compiler);
    let nvfatbin = open_nvfatbin(compiler);
    let nvrtc = open_nvrtc(compiler);
    let nvjitlink = open_nvjitlink(compiler);
    vec![
        library_facts(Component::Nvrtc, Nvrtc::BUILD_INFO, nvrtc),
        library_facts(Component::Nvvm, Nvvm::BUILD_INFO, nvvm),
        library_facts(Component::NvJitLink, NvJitLink::BUILD_INFO, nvjitlink),
        library_facts(Component::NvFatbin, NvFatbin::BUILD_INFO, nvfatbin),
    ]
}

fn library_facts(
    component: Component,
    build: BuildInfo,
    opened: Result<OpenedLibrary>,
) -> LibraryFacts {
    let mut facts = LibraryFacts {
        name: component.to_string(),
        version: None,
        linkage: None,
        path: None,
        fallback_reason: build.fallback_reason,
        error: None,
    };
    match opened {
        Ok(library) => {
            facts.version = library.version.map(|version| version.to_string());
            facts.linkage = Some(reported_linkage(&build, &library).to_string());
            facts.path = library.path.map(|path| path.display().to_string());
        }
        Err(error) => facts.error = Some(error.to_string()),
    }
    facts
}

/// The compiler opens the toolkit's own file even if the dynamic loader has done so already, so
/// only the build knows that a library is linked as a shared one.
fn reported_linkage(build: &BuildInfo, library: &OpenedLibrary) -> Linkage {
    if build.linkage == Linkage::Shared {
        Linkage::Shared
    } else {
        library.linkage
    }
}

fn open_nvrtc(compiler: &Compiler) -> Result<OpenedLibrary> {
    let nvrtc = compiler.nvrtc()?;
    Ok(OpenedLibrary {
        version: nvrtc.version().ok(),
        linkage: nvrtc.linkage(),
        path: nvrtc.path().map(Path::to_owned),
    })
}

fn open_nvvm(compiler: &Compiler) -> Result<OpenedLibrary> {
    let path = compiler.toolkit()?.library(Component::Nvvm)?;
    let nvvm = Nvvm::open(path)?;
    Ok(OpenedLibrary {
        version: nvvm.version().ok(),
        linkage: nvvm.linkage(),
        path: nvvm.path().map(Path::to_owned),
    })
}

fn open_nvjitlink(compiler: &Compiler) -> Result<OpenedLibrary> {
    let nvjitlink = compiler.nvjitlink()?;
    Ok(OpenedLibrary {
        version: nvjitlink.version().ok(),
        linkage: nvjitlink.linkage(),
        path: nvjitlink.path().map(Path::to_owned),
    })
}

fn open_nvfatbin(compiler: &Compiler) -> Result<OpenedLibrary> {
    let nvfatbin = compiler.nvfatbin()?;
    Ok(OpenedLibrary {
        version: nvfatbin.version().ok(),
        linkage: nvfatbin.linkage(),
        path: nvfatbin.path().map(Path::to_owned),
    })
}
