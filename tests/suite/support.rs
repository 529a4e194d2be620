//! What many tests need.

use std::fmt::{Debug, Display};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

pub use gpu_rtc_tests::*;
use rtc::Version;
use rtc::loader::Toolkit;
use rtc::nvrtc::{Compiled, Nvrtc, Program};
use rtc_compiler::{Compiler, CompilerBuilder, Cuda};

/// An arch that every supported toolkit has.
pub const ARCH: &str = "sm_80";
pub const PTX_ARCH: &str = "compute_80";

pub fn nvrtc() -> Nvrtc {
    Nvrtc::new().unwrap_or_else(|error| panic!("{error}"))
}

pub fn toolkit() -> Toolkit {
    in_process().toolkit().unwrap().clone()
}

/// Whether the toolkit under test is this release or a later one.
pub fn since(major: u32, minor: u32) -> bool {
    nvrtc().version().unwrap() >= Version::new(major, minor)
}

/// Compiles a sample through the thin layer.
pub fn thin(sample: &str, options: &[&str]) -> Compiled {
    Program::new(&nvrtc(), source(sample), Some(sample), &[])
        .unwrap()
        .compile(options)
        .unwrap()
}

/// `sine.ll` with the IR version that the toolkit reads.
pub fn sine() -> String {
    source("sine.ll").replace(
        "i32 2, i32 0",
        if since(12, 0) {
            "i32 2, i32 0"
        } else {
            "i32 1, i32 9"
        },
    )
}

pub fn with_workers() -> CompilerBuilder {
    Compiler::builder().worker_program(rtc_program()).jobs(2)
}

pub fn uncached() -> Compiler {
    with_workers().no_cache().build().unwrap()
}

pub fn in_process() -> Compiler {
    Compiler::builder().no_workers().no_cache().build().unwrap()
}

pub fn sample(name: &str) -> Cuda {
    Cuda::file(input(name)).arch(ARCH)
}

/// A request for PTX whose one kernel stores `value`, after `before`.
pub fn storing(before: &str, value: impl Display) -> Cuda {
    Cuda::new("k.cu", storing_source(before, value)).arch(PTX_ARCH)
}

pub fn storing_source(before: &str, value: impl Display) -> String {
    format!("{before}\nextern \"C\" __global__ void k(int* v) {{ *v = {value}; }}\n")
}

/// The number that such a kernel stores.
#[track_caller]
pub fn stored(output: &rtc_compiler::Output) -> i64 {
    let ptx = output.ptx().unwrap();
    let mut operands = ptx
        .lines()
        .filter(|line| line.contains("mov.") || line.contains("st.global"));
    let number =
        operands.find_map(|line| line.rsplit(' ').next()?.trim_end_matches(';').parse().ok());
    number.unwrap_or_else(|| panic!("no number is stored in {ptx}"))
}

/// Takes longer to compile than any test waits, in little memory.
pub fn endless() -> Cuda {
    let mut text = "#define M0(x) x\n".to_owned();
    text.extend((1..40).map(|level| format!("#define M{level}(x) M{0}(M{0}(x))\n", level - 1)));
    storing(&text, "M39(1)")
}

#[track_caller]
pub fn assert_has(text: impl Display, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[track_caller]
pub fn fails_with<T: Debug, E: Display>(result: Result<T, E>, parts: &[&str]) -> E {
    let error = result
        .map(|value| format!("{value:?}"))
        .expect_err("it succeeded");
    assert_has(&error, parts);
    error
}

/// Waits for something that another process does.
#[track_caller]
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "never happened: {what}"
        );
        thread::sleep(Duration::from_millis(5));
    }
}

/// A temporary folder.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn root(&self) -> &Path {
        self.0.path()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap()).into_owned()
    }

    pub fn with_samples(names: &[&str]) -> Self {
        let folder = Self::new();
        names
            .iter()
            .for_each(|name| _ = folder.write(name, fs::read(input(name)).unwrap()));
        folder
    }

    /// A compiler with workers, whose cache is in this folder.
    pub fn cached(&self) -> Compiler {
        with_workers()
            .cache_dir(self.path("cache"))
            .build()
            .unwrap()
    }

    pub fn entries(&self) -> Vec<PathBuf> {
        files_under(&self.path("cache"), ".result")
    }

    /// The `rtc` command, in this folder and with its cache here.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(rtc_program());
        command
            .args(arguments.split_whitespace())
            .current_dir(self.root())
            .stdin(Stdio::null());
        command
            .env("RTC_CACHE_DIR", self.path("cache"))
            .env_remove("CLICOLOR_FORCE");
        command
    }

    #[track_caller]
    pub fn rtc(&self, arguments: &str, status: i32) -> Ran {
        run(&mut self.command(arguments), status)
    }

    /// Builds a shared library from C.
    #[cfg(target_os = "linux")]
    pub fn shared_library(&self, name: &str, c_source: &str) -> PathBuf {
        let source = self.write(&format!("{name}.c"), c_source);
        run(
            Command::new("cc")
                .args(["-shared", "-fPIC", "-o"])
                .arg(self.path(name))
                .arg(source),
            0,
        );
        self.path(name)
    }
}

pub struct Ran {
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn json_lines(&self) -> Vec<serde_json::Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }
}

#[track_caller]
pub fn run(command: &mut Command, status: i32) -> Ran {
    let output = command.output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert_eq!(
        output.status.code(),
        Some(status),
        "{command:?} ended with {}\n{stdout}\n{stderr}",
        output.status
    );
    Ran { stdout, stderr }
}

const CHILD: &str = "RTC_TEST_CHILD";

/// Whether this process was started by [`this_test_again`].
pub fn is_child() -> bool {
    env::var_os(CHILD).is_some()
}

/// The running test, alone in a new process.
pub fn this_test_again() -> Command {
    let mut command = Command::new(env::current_exe().unwrap());
    command
        .args([
            thread::current().name().unwrap(),
            "--exact",
            "--include-ignored",
            "--nocapture",
        ])
        .env(CHILD, "1");
    command
}

/// Runs `body` in a process of its own, for a test of what belongs to a whole process.
#[track_caller]
pub fn alone(set_up: impl FnOnce(&mut Command), body: impl FnOnce()) {
    if is_child() {
        return body();
    }
    let mut command = this_test_again();
    set_up(&mut command);
    let ran = run(&mut command, 0);
    assert_has(&ran.stdout, &["1 passed"]);
    ran.stdout
        .lines()
        .filter(|line| line.starts_with("counts:"))
        .for_each(|line| println!("{line}"));
}

/// Makes file permissions apply to this thread even if it is root's.
#[cfg(target_os = "linux")]
pub fn obey_permissions() {
    let sets = rustix::thread::capabilities(None).unwrap();
    let none = rustix::thread::CapabilitySet::empty();
    rustix::thread::set_capabilities(
        None,
        rustix::thread::CapabilitySets {
            effective: none,
            ..sets
        },
    )
    .unwrap();
}

#[cfg(target_os = "linux")]
pub fn signal(process: u32, signal: rustix::process::Signal) -> bool {
    rustix::process::kill_process(
        rustix::process::Pid::from_raw(process.cast_signed()).unwrap(),
        signal,
    )
    .is_ok()
}

/// Whether a process exists and has not merely been left for its parent to collect.
#[cfg(target_os = "linux")]
pub fn is_running(process: u32) -> bool {
    process_status(process, "VmRSS").is_some()
}

/// Waits until `parent` has a worker that is inside NVRTC, and gives its id.
#[cfg(target_os = "linux")]
pub fn busy_worker(parent: u32) -> u32 {
    let is_compiling = |worker: &u32| {
        let mut threads = Path::new(&format!("/proc/{worker}/task"))
            .read_dir()
            .into_iter()
            .flatten()
            .flatten();
        threads.any(|thread| {
            thread.file_name() != *worker.to_string()
                && fs::read(thread.path().join("comm")).is_ok_and(|name| name == b"rtc\n")
        })
    };
    let mut found = None;
    eventually("a worker compiles", || {
        found = children_of(parent).into_iter().find(is_compiling);
        found.is_some()
    });
    found.unwrap()
}
