//! The search, on made-up folder trees for the layouts and systems that a test machine lacks.

mod layouts;
mod order;
mod ranking;
mod remedies;

use std::collections::HashMap;
use std::fmt::Display;
use std::fs;
use std::path::PathBuf;

use crate::host::{Host, Os};
use crate::{BuildInfo, BuildSearch, Linkage, Search, Toolkit, Version};

const AUTO_BUILD: BuildSearch = BuildSearch {
    pkg_config: Vec::new,
    needs_archive: false,
};
const STATIC_BUILD: BuildSearch = BuildSearch {
    needs_archive: true,
    ..AUTO_BUILD
};

/// A made-up machine, with no driver until a test gives it one.
struct Machine {
    _folder: tempfile::TempDir,
    host: Host,
}

impl Machine {
    fn new(os: Os, arch: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let host = Host {
            os,
            arch: arch.into(),
            system_root: folder.path().canonicalize().unwrap(),
            environment: Some(HashMap::new()),
            driver_release: || None,
            oldest_gpu: || None,
        };
        Self {
            _folder: folder,
            host,
        }
    }

    fn linux() -> Self {
        Self::new(Os::Linux, "x86_64")
    }

    fn path(&self, path: &str) -> PathBuf {
        self.host.system_root.join(path)
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Writes empty files, whose names are separated by spaces.
    fn files(&self, folder: &str, names: &str) {
        for name in names.split_whitespace() {
            self.write(&format!("{folder}/{name}"), "");
        }
    }

    fn nvrtc(&self, folder: &str, release: &str) {
        let (major, _) = release.split_once('.').unwrap();
        self.files(folder, &format!("libnvrtc.so.{major}"));
        self.files(folder, &format!("libnvrtc-builtins.so.{release}"));
    }

    /// Writes the runtime's headers.
    fn headers(&self, folder: &str, release: &str) {
        let (major, minor) = release.split_once('.').unwrap();
        let definition = format!("#define CUDA_VERSION {major}{minor:0>2}0\n");
        self.write(&format!("{folder}/cuda.h"), &definition);
        self.files(folder, "cuda_fp16.h");
    }

    /// A complete toolkit, as NVIDIA's installer lays it out.
    fn complete(&self, root: &str, release: &str) {
        self.nvrtc(&format!("{root}/lib64"), release);
        self.headers(&format!("{root}/include"), release);
        self.files(root, &format!("lib64/libnvJitLink.so.{release}.1"));
        self.files(root, &format!("lib64/libnvfatbin.so.{release}.1"));
        self.files(root, "include/crt/host_defines.h include/cub/version.cuh");
        self.files(root, "include/cuda/std/type_traits");
        self.files(
            root,
            "nvvm/lib64/libnvvm.so.4 nvvm/libdevice/libdevice.10.bc",
        );
    }

    /// An active virtualenv with the few wheels that PyTorch needs. It gives their `nvidia` folder.
    fn pytorch(&mut self, release: &str) -> &'static str {
        let nvidia = "venv/lib/python3.12/site-packages/nvidia";
        self.files("venv", "pyvenv.cfg bin/python");
        self.nvrtc(&format!("{nvidia}/cuda_nvrtc/lib"), release);
        self.headers(&format!("{nvidia}/cuda_runtime/include"), release);
        self.files(nvidia, "nvjitlink/lib/libnvJitLink.so.12");
        self.set("VIRTUAL_ENV", "venv");
        nvidia
    }

    fn set(&mut self, variable: &'static str, path: &str) {
        let value = self.path(path).into();
        let environment = self.host.environment.as_mut().unwrap();
        environment.insert(variable, value);
    }

    fn search(&self) -> Search {
        let mut search = Search::new();
        search.host = self.host.clone();
        search
    }

    /// The search of a program that was built beside the toolkit in `root`.
    fn search_built_with(&self, root: &str, linkage: Linkage, release: Version) -> Search {
        let root = self.path(root).to_str().unwrap().to_owned().leak();
        let build = BuildInfo::new(linkage, None, true, Some(root), Some(release), None);
        self.search().built_with(&build)
    }

    fn find_for_build(&self, build: BuildSearch) -> Toolkit {
        let search = self.search().for_build("linux", "x86_64", build);
        search.find().unwrap()
    }

    fn find(&self) -> Toolkit {
        self.search().find().unwrap()
    }

    fn release(&self) -> String {
        self.find().version().unwrap().to_string()
    }
}

#[track_caller]
fn assert_has(text: impl Display, part: &str) {
    let text = text.to_string();
    assert!(text.contains(part), "{part:?} is not in:\n{text}");
}

#[track_caller]
fn assert_lacks(text: impl Display, part: &str) {
    let text = text.to_string();
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}
