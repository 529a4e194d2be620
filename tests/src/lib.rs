//! What the tests and the benchmark share. The manual's samples are compiled as this crate's docs.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// A path inside the repository. The variable lets a test binary run on another machine.
pub fn repository(path: &str) -> PathBuf {
    let tests = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    Path::new(&tests)
        .parent()
        .expect("the tests are in the repository")
        .join(path)
}

/// The path of a sample input.
pub fn input(name: &str) -> PathBuf {
    repository("tests/inputs").join(name)
}

/// The text of a sample input.
pub fn source(name: &str) -> String {
    fs::read_to_string(input(name)).expect("the sample is UTF-8")
}

/// The `rtc` command that was built with the running test or benchmark.
pub fn rtc_program() -> PathBuf {
    let running = env::current_exe().expect("the running program has a path");
    let profile = running
        .ancestors()
        .nth(2)
        .expect("it is in target/<profile>/deps");
    profile.join(format!("rtc-under-test{}", env::consts::EXE_SUFFIX))
}

/// The folder of a published crate's sources, which Cargo fetches if need be.
pub fn crate_sources(name: &str, version: &str) -> PathBuf {
    let home = env::var_os("CARGO_HOME")
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")));
    let find = || {
        let registries = home
            .as_ref()?
            .join("registry/src")
            .read_dir()
            .ok()?
            .flatten();
        registries
            .map(|registry| registry.path().join(format!("{name}-{version}")))
            .find(|folder| folder.join(".cargo-ok").exists())
    };
    let fetch = || {
        let mut cargo = Command::new(env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo
            .args(["info", "--quiet", &format!("{name}@{version}")])
            .current_dir(env::temp_dir())
            .output()
            .ok()?;
        find()
    };
    find()
        .or_else(fetch)
        .unwrap_or_else(|| panic!("`cargo info {name}@{version}` did not fetch it"))
}

/// Every file in or below `folder` whose name ends in `ending`, sorted.
pub fn files_under(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
    {
        if path.is_dir() {
            files.extend(files_under(&path, ending));
        } else if path.to_string_lossy().ends_with(ending) {
            files.push(path);
        }
    }
    files.sort();
    files
}

/// The 49 kernel files of dfdx, and the folder of the headers that they share.
pub fn dfdx() -> (Vec<PathBuf>, PathBuf) {
    let root = crate_sources("dfdx", "0.13.0");
    let files = files_under(&root, ".cu");
    assert_eq!(files.len(), 49);
    (files, root.join("src/tensor_ops/utilities"))
}

/// The ids of a process's children.
pub fn children_of(process: u32) -> Vec<u32> {
    let child = |entry: fs::DirEntry| {
        let id = entry.file_name().to_str()?.parse().ok()?;
        (process_status(id, "PPid")? == u64::from(process)).then_some(id)
    };
    Path::new("/proc")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(child)
        .collect()
}

/// A number from a process's `/proc` status, such as `VmRSS` in KiB.
pub fn process_status(process: u32, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    status
        .split_once(&format!("\n{field}:"))?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/toolkits.md")]
    struct Toolkits;
    #[doc = include_str!("../../docs/compiling.md")]
    struct Compiling;
    #[doc = include_str!("../../docs/cache-and-workers.md")]
    struct CacheAndWorkers;
    #[doc = include_str!("../../docs/migrating.md")]
    struct Migrating;
}
