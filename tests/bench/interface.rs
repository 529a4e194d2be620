//! Compiling files as a user would, through the command or the library. No worker is running at the start.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use gpu_rtc_tests::rtc_program;
use rtc_compiler::{Compiler, Cuda};
use tempfile::TempDir;

use crate::ARCH;
use crate::figures::timed;
use crate::ports::Port;

#[derive(Clone, Copy, Debug)]
pub enum Interface {
    Command,
    /// A new `Compiler`, which starts new workers.
    Library,
}

pub const INTERFACES: [Interface; 2] = [Interface::Command, Interface::Library];

/// A user's folder, whose cache is empty at first.
pub struct Project {
    pub interface: Interface,
    folder: TempDir,
    include_dir: Option<PathBuf>,
    pub archs: Vec<&'static str>,
    pub wants_signatures: bool,
}

impl Project {
    pub fn new(interface: Interface, port: Option<&Port>) -> Self {
        Self {
            interface,
            folder: tempfile::tempdir().unwrap(),
            include_dir: port.map(|port| port.include_dir.clone()),
            archs: vec![ARCH],
            wants_signatures: false,
        }
    }

    /// Saves `text` over the last one, and compiles it.
    pub fn compile(&self, text: &str) -> (Duration, Vec<u8>) {
        let (time, mut images) = self.compile_all(&[text]);
        (time, images.remove(0))
    }

    pub fn compile_all(&self, texts: &[impl AsRef<str>]) -> (Duration, Vec<Vec<u8>>) {
        let mut paths = Vec::new();
        for (number, text) in texts.iter().enumerate() {
            let path = self.folder.path().join(format!("k{number}.cu"));
            fs::write(&path, text.as_ref()).unwrap();
            paths.push(path);
        }
        match self.interface {
            Interface::Command => self.through_command(&paths),
            Interface::Library => timed(|| self.through_library(&paths)),
        }
    }

    fn through_command(&self, paths: &[PathBuf]) -> (Duration, Vec<Vec<u8>>) {
        let mut command = rtc_in(self.folder.path());
        command.args(["compile", "--arch", &self.archs.join(",")]);
        if let Some(folder) = &self.include_dir {
            command.arg("-I").arg(folder);
        }
        if self.wants_signatures {
            command.arg("--signatures");
        }
        let time = time_to_run(command.args(paths));
        let extension = if self.archs.len() > 1 {
            "fatbin"
        } else {
            "cubin"
        };
        let read = |path: &PathBuf| fs::read(path.with_extension(extension)).unwrap();
        (time, paths.iter().map(read).collect())
    }

    fn through_library(&self, paths: &[PathBuf]) -> Vec<Vec<u8>> {
        let cache = self.folder.path().join("cache");
        let compiler = Compiler::builder().cache_dir(cache).build().unwrap();
        let mut requests = Vec::new();
        for path in paths {
            let mut request = Cuda::file(path).arch(self.archs.join(","));
            if let Some(folder) = &self.include_dir {
                request = request.include_dir(folder);
            }
            requests.push(request.signatures(self.wants_signatures));
        }
        let results = match &requests[..] {
            [request] => vec![compiler.compile(request)],
            _ => compiler.compile_all(&requests),
        };
        let mut images = Vec::new();
        for result in results {
            images.push(result.unwrap().image().to_vec());
        }
        images
    }
}

/// The command, with its cache in `folder`.
pub fn rtc_in(folder: &Path) -> Command {
    let mut command = Command::new(rtc_program());
    command
        .current_dir(folder)
        .env("RTC_CACHE_DIR", folder.join("cache"));
    command
}

pub fn time_to_run(command: &mut Command) -> Duration {
    let (time, output) = timed(|| command.output().unwrap());
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{stderr}");
    time
}
