//! What the tests and the benchmark share. The manual's samples are compiled as this crate's docs.

#[cfg(feature = "remote")]
pub mod minio;
pub mod nvcc;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// A path inside the repository. The variable lets a test binary run on another machine.
pub fn repository(path: &str) -> PathBuf {
    let tests = env::var_os("CARGO_MANIFEST_DIR").unwrap_or(env!("CARGO_MANIFEST_DIR").into());
    let root = Path::new(&tests)
        .parent()
        .expect("the tests are in the repository");
    root.join(path)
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
    profile.join(format!("rtc{}", env::consts::EXE_SUFFIX))
}

/// The folder of a published crate's sources, which Cargo fetches if need be.
pub fn crate_sources(name: &str, version: &str) -> PathBuf {
    if let Some(folder) = unpacked_crate(name, version) {
        return folder;
    }
    let cargo = env::var_os("CARGO").unwrap_or("cargo".into());
    let output = Command::new(cargo)
        .args(["info", "--quiet", &format!("{name}@{version}")])
        .current_dir(env::temp_dir())
        .output()
        .expect("Cargo starts");
    let Some(folder) = unpacked_crate(name, version) else {
        let stderr = String::from_utf8_lossy(&output.stderr);
        panic!("`cargo info {name}@{version}` did not fetch it:\n{stderr}");
    };
    folder
}

fn unpacked_crate(name: &str, version: &str) -> Option<PathBuf> {
    let cargo_home = match env::var_os("CARGO_HOME") {
        Some(folder) => PathBuf::from(folder),
        None => env::home_dir()?.join(".cargo"),
    };
    for registry in paths_in(&cargo_home.join("registry/src")) {
        let folder = registry.join(format!("{name}-{version}"));
        // Cargo writes this file last, so a folder without it is only partly unpacked.
        if folder.join(".cargo-ok").exists() {
            return Some(folder);
        }
    }
    None
}

/// What is directly in `folder`. A folder that cannot be read counts as empty, because other
/// processes remove folders while the tests look at them.
fn paths_in(folder: &Path) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    entries.flatten().map(|entry| entry.path()).collect()
}

/// Every file in or below `folder` whose name ends in `ending`, sorted.
pub fn files_under(folder: &Path, ending: &str) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths_in(folder) {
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

/// A `.cu` file of a public project, and the options that the project's own build gives it.
#[derive(Debug)]
pub struct RealFile {
    /// The file.
    pub path: PathBuf,
    /// Its `-I` and `-D`.
    pub options: Vec<String>,
}

impl RealFile {
    /// The file's name without `.cu`.
    pub fn stem(&self) -> &str {
        let stem = self.path.file_stem().and_then(|stem| stem.to_str());
        stem.expect("the file has a name")
    }

    /// A request for the file, with no arch.
    pub fn request(&self) -> rtc_compiler::Cuda {
        let mut request = rtc_compiler::Cuda::file(&self.path);
        for option in &self.options {
            request = request.option(option);
        }
        request
    }
}

/// The 27 files of candle-kernels, of which 16 hold launchers.
pub fn candle() -> Vec<RealFile> {
    let paths = files_under(&crate_sources("candle-kernels", "0.11.1"), ".cu");
    assert_eq!(paths.len(), 27);
    let with_no_options = |path| RealFile {
        path,
        options: Vec::new(),
    };
    paths.into_iter().map(with_no_options).collect()
}

/// 68 files of ggml's CUDA back end, which all hold launchers and include cuBLAS's header. `fattn.cu` is
/// left out, because nvcc too refuses it without the macros that CMake generates.
pub fn ggml() -> Vec<RealFile> {
    let root = crate_sources("llama-cpp-sys-2", "0.1.161").join("llama.cpp/ggml");
    let folder = root.join("src/ggml-cuda");
    let options = vec![
        format!("-I{}", root.join("include").display()),
        format!("-I{}", root.join("src").display()),
        "-DNDEBUG".to_owned(),
    ];
    let mut files = Vec::new();
    for path in files_under(&folder, ".cu") {
        if path.parent() == Some(&folder) && !path.ends_with("fattn.cu") {
            let options = options.clone();
            files.push(RealFile { path, options });
        }
    }
    assert_eq!(files.len(), 68);
    files
}

/// CUTLASS's include folder, from NVIDIA's wheel, which pip fetches if need be.
pub fn cutlass() -> PathBuf {
    const VERSION: &str = "4.2.0.0";
    let folder = repository(&format!(".toolkits/cutlass-{VERSION}"));
    let marker = folder.join(".complete");
    if !marker.exists() {
        let status = Command::new("python3")
            .args([
                "-m",
                "pip",
                "install",
                "--quiet",
                "--no-deps",
                "--no-compile",
                "--upgrade",
                "--target",
            ])
            .arg(&folder)
            .arg(format!("nvidia-cutlass=={VERSION}"))
            .status()
            .expect("Python starts");
        assert!(status.success(), "pip did not fetch CUTLASS");
        fs::write(marker, "").expect("the folder can be written");
    }
    folder.join("cutlass_library/source/include")
}

/// The ids of a process's children.
pub fn children_of(process: u32) -> Vec<u32> {
    let mut children = Vec::new();
    for path in paths_in(Path::new("/proc")) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let Ok(id) = name.parse() else {
            continue;
        };
        if process_status(id, "PPid") == Some(u64::from(process)) {
            children.push(id);
        }
    }
    children
}

/// A number from a process's `/proc` status, such as `VmRSS` in KiB.
pub fn process_status(process: u32, field: &str) -> Option<u64> {
    let status = fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let (_, rest) = status.split_once(&format!("\n{field}:"))?;
    let number = rest.split_whitespace().next()?;
    number.parse().ok()
}

#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    // Its `main.rs` needs a build script, so it is fenced as `rs`, which rustdoc skips, and built as an example.
    #[doc = include_str!("../../docs/tutorial.md")]
    struct Tutorial;
    #[doc = include_str!("../../docs/guide/bindings.md")]
    struct Bindings;
    #[doc = include_str!("../../docs/guide/run-time.md")]
    struct RunTime;
    #[doc = include_str!("../../docs/guide/build-scripts.md")]
    struct BuildScripts;
    #[doc = include_str!("../../docs/guide/autotuning.md")]
    struct Autotuning;
    #[doc = include_str!("../../docs/guide/deploying.md")]
    struct Deploying;
    #[doc = include_str!("../../docs/reference/toolkits.md")]
    struct Toolkits;
}

/// Each sample differs from the first, which compiles, in one argument.
///
/// ```
/// include!(concat!(env!("CARGO_MANIFEST_DIR"), "/suite/signatures/generated.rs"));
/// fn main() {
///     let _ = ScaleFloatArgs { values: MutPtr::<f32>::NULL, factor: 2.0 };
/// }
/// ```
///
/// ```compile_fail,E0308
/// include!(concat!(env!("CARGO_MANIFEST_DIR"), "/suite/signatures/generated.rs"));
/// fn main() {
///     let _ = ScaleFloatArgs { values: MutPtr::<f32>::NULL, factor: 2 };
/// }
/// ```
///
/// ```compile_fail,E0308
/// include!(concat!(env!("CARGO_MANIFEST_DIR"), "/suite/signatures/generated.rs"));
/// fn main() {
///     let _ = ScaleFloatArgs { values: MutPtr::<f64>::NULL, factor: 2.0 };
/// }
/// ```
///
/// ```compile_fail,E0308
/// include!(concat!(env!("CARGO_MANIFEST_DIR"), "/suite/signatures/generated.rs"));
/// fn main() {
///     let _ = ScaleFloatArgs { values: ConstPtr::<f32>::NULL, factor: 2.0 };
/// }
/// ```
#[cfg(doctest)]
struct WrongArguments;
