//! A temporary folder to compile in.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use rtc::loader::Component;
use rtc_compiler::{Compiler, Cuda};

use super::{Ran, files_under, input, rtc_program, run, stored, with_workers};

/// A temporary folder.
pub struct Folder(tempfile::TempDir);

pub struct CopiedToolkit {
    pub nvrtc: PathBuf,
    pub libdevice: PathBuf,
}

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
        let bytes = fs::read(self.path(name)).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    pub fn with_samples(names: &[&str]) -> Self {
        let folder = Self::new();
        for name in names {
            let contents = fs::read(input(name)).unwrap();
            folder.write(name, contents);
        }
        folder
    }

    /// A compiler with workers, whose cache is in this folder.
    pub fn cached(&self) -> Compiler {
        with_workers()
            .cache_dir(self.path("cache"))
            .build()
            .unwrap()
    }

    /// Checks that a new compiler stores `value` for `request`, and that the next one finds that in
    /// the cache. Without the hit, a request that is never cached would pass too.
    #[track_caller]
    pub fn assert_misses_then_hits(&self, request: &Cuda, value: i64) {
        let fresh = self.cached().compile(request).unwrap();
        assert_eq!(stored(&fresh), value);
        assert!(!fresh.is_cached(), "it must be a miss");
        assert_eq!(fresh.not_cached(), None);
        let hit = self.cached().compile(request).unwrap();
        assert!(hit.is_cached(), "it must then be a hit");
        assert_eq!(hit.image(), fresh.image());
        assert_eq!(hit.dependencies(), fresh.dependencies());
    }

    /// Has `command` keep its temporary files here.
    pub fn make_temp_dir_of(&self, command: &mut Command) {
        command.env("TMPDIR", self.root()).env("TMP", self.root());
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
            .stdin(Stdio::null())
            .env("RTC_CACHE_DIR", self.path("cache"))
            .env_remove("RTC_ARCH")
            .env_remove("CLICOLOR_FORCE");
        command
    }

    #[track_caller]
    pub fn rtc(&self, arguments: &str, status: i32) -> Ran {
        run(&mut self.command(arguments), status)
    }

    /// The `rtc` command with no cache, and with an empty folder for its toolkit.
    pub fn command_without_toolkit(&self, arguments: &str) -> Command {
        let empty = self.path("no-toolkit");
        fs::create_dir_all(&empty).unwrap();
        let mut command = self.command(arguments);
        command
            .env("CUDA_HOME", empty)
            .env("RTC_CACHE_DIR", self.path("no-cache"));
        command
    }

    /// Copies the compilers of the toolkit under test, and none of its headers but `cuda.h`.
    pub fn copy_toolkit(&self, name: &str) -> CopiedToolkit {
        let libraries = if cfg!(windows) { "bin" } else { "lib" };
        let real = super::toolkit();
        let copy = |from: &Path, folder: &str| {
            let file_name = from.file_name().unwrap().display();
            let to = self.write(&format!("{name}/{folder}/{file_name}"), "");
            fs::copy(from, &to).unwrap();
            to
        };
        copy(real.library(Component::NvrtcBuiltins).unwrap(), libraries);
        copy(real.library(Component::Nvvm).unwrap(), libraries);
        copy(&real.header("cuda.h").unwrap(), "include");
        CopiedToolkit {
            nvrtc: copy(real.library(Component::Nvrtc).unwrap(), libraries),
            libdevice: copy(real.libdevice().unwrap(), "nvvm/libdevice"),
        }
    }

    /// Runs the `rtc` command, and kills it just as it is to give a file a name that contains `part`.
    #[cfg(target_os = "linux")]
    #[track_caller]
    pub fn kill_rtc_at_rename(&self, arguments: &str, part: &str) {
        use std::os::unix::process::ExitStatusExt;

        let c_source = format!(
            "#include <fcntl.h>\n#include <signal.h>\n#include <stdio.h>\n#include <string.h>\n\
             int rename(const char* from, const char* to) {{\n\
                 if (strstr(to, {part:?})) raise(SIGKILL);\n\
                 return renameat(AT_FDCWD, from, AT_FDCWD, to);\n\
             }}"
        );
        let mut command = self.command(arguments);
        command.env("LD_PRELOAD", self.shared_library("kill.so", &c_source));
        let status = command.output().unwrap().status;
        assert_eq!(
            status.signal(),
            Some(rustix::process::Signal::KILL.as_raw()),
            "{status}"
        );
    }

    /// A host object that holds `fatbins`, as one from `nvcc -dc` does.
    #[cfg(target_os = "linux")]
    pub fn host_object(&self, fatbins: &[u8]) -> Vec<u8> {
        self.write("code.fatbin", fatbins);
        let assembly = [
            r#".section __nv_relfatbin,"a""#,
            ".balign 8",
            r#"fatbins: .incbin "code.fatbin""#,
            r#".section .nvFatBinSegment,"aw""#,
            ".long 0x466243b1, 1",
            ".quad fatbins, 0\n",
        ];
        self.write("code.s", assembly.join("\n"));
        run(
            Command::new("cc")
                .args(["-c", "code.s"])
                .current_dir(self.root()),
            0,
        );
        fs::read(self.path("code.o")).unwrap()
    }

    /// A static library with a [host object](Self::host_object) for each of `members`.
    #[cfg(target_os = "linux")]
    pub fn host_library(&self, members: &[&[u8]]) -> Vec<u8> {
        let mut archiver = Command::new("ar");
        archiver.args(["rc", "code.a"]).current_dir(self.root());
        for (position, fatbins) in members.iter().enumerate() {
            archiver.arg(self.write(&format!("{position}.o"), self.host_object(fatbins)));
        }
        run(&mut archiver, 0);
        let library = fs::read(self.path("code.a")).unwrap();
        fs::remove_file(self.path("code.a")).unwrap();
        library
    }

    /// What `nvFatbinAddReloc` makes of the relocatable PTX in `fatbin`.
    #[cfg(target_os = "linux")]
    pub fn fatbin_for_later_link(&self, fatbin: &[u8]) -> Result<Vec<u8>, rtc::Error> {
        use rtc::nvfatbin::{Fatbin, NvFatbin};

        let mut kept = Fatbin::new(&NvFatbin::new()?, &["-64"])?;
        kept.add_reloc(self.host_object(fatbin))?;
        kept.finish()
    }

    /// Builds a shared library from C.
    #[cfg(target_os = "linux")]
    pub fn shared_library(&self, name: &str, c_source: &str) -> PathBuf {
        let source = self.write(&format!("{name}.c"), c_source);
        let library = self.path(name);
        let mut cc = Command::new("cc");
        cc.args(["-shared", "-fPIC", "-o"])
            .arg(&library)
            .arg(source);
        run(&mut cc, 0);
        library
    }
}
