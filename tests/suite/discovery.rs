//! Choosing among real toolkits, and the remedies for one that is amiss. The unit tests of `loader`
//! have the made-up layouts.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;

use rtc::Version;
use rtc::loader::{Component, Toolkit};

use crate::driver::{machine_with_driver, use_driver_of};
use crate::support::*;

const SITE: &str = "venv/lib/python3.12/site-packages/nvidia";

/// Links a toolkit's library into a wheel's folder, under its own name.
fn add_wheel(folder: &Folder, wheel: &str, library: &Path) {
    let lib = folder.path(SITE).join(wheel).join("lib");
    fs::create_dir_all(&lib).unwrap();
    symlink(library, lib.join(library.file_name().unwrap())).unwrap();
}

/// Makes a virtualenv that has nothing of `toolkit` but NVRTC.
fn add_virtualenv(folder: &Folder, toolkit: &Toolkit) {
    folder.write("venv/pyvenv.cfg", "");
    folder.write("venv/bin/python", "");
    add_wheel(
        folder,
        "cuda_nvrtc",
        toolkit.library(Component::Nvrtc).unwrap(),
    );
}

/// Leaves the choice to the search, in which the virtualenv comes first and `other` later.
fn searching<'a>(command: &'a mut Command, folder: &Folder, other: &Toolkit) -> &'a mut Command {
    for variable in ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CONDA_PREFIX"] {
        command.env_remove(variable);
    }
    command
        .env("VIRTUAL_ENV", folder.path("venv"))
        .env("PYTHONPATH", other.root())
}

#[test]
fn a_virtualenv_with_a_few_wheels_does_not_hide_a_complete_toolkit() {
    let folder = Folder::with_samples(&["wmma.cu"]);
    add_virtualenv(&folder, &toolkit());
    let mut compile = folder.command("compile wmma.cu --arch 80");
    run(searching(&mut compile, &folder, &toolkit()), 0);

    let mut info = folder.command("info");
    let info = run(searching(&mut info, &folder, &toolkit()), 0).stdout;
    assert_has(
        info,
        &["(the active virtualenv): it lacks the runtime's headers"],
    );
}

#[test]
fn a_missing_header_is_answered_with_its_package() {
    let folder = Folder::new();
    add_virtualenv(&folder, &toolkit());
    // No NVRTC carries this header.
    folder.write("k.cu", storing_source("#include <cuda_runtime.h>", 1));
    let ran = folder.rtc("compile k.cu --arch 80 --toolkit venv", 1);
    assert_has(
        ran.stderr,
        &["nvidia-cuda-runtime", "venv/bin/python' -m pip install"],
    );
}

#[test]
fn volta_is_not_offered_cuda_13() {
    let machine = machine_with_driver(Version::new(13, 0), &[70]);
    for (capabilities, wheel) in [
        ("9.0\n7.0", " nvidia-cuda-nvrtc-cu12 "),
        ("9.0\n7.5", r#" "nvidia-cuda-nvrtc<13.1" "#),
    ] {
        let program = machine.write(
            "bin/nvidia-smi",
            format!("#!/bin/sh\necho '{capabilities}'\n"),
        );
        fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
        let mut command = machine.command("compile saxpy.cu --arch 70 --toolkit bin");
        use_driver_of(&machine, &mut command);
        let stderr = run(command.env("PATH", machine.path("bin")), 1).stderr;
        assert_has(stderr, &[wheel]);
        assert!(!machine.path("initialised").exists());
    }
}

#[test]
fn a_link_warns_of_an_nvjitlink_older_than_nvrtc() {
    let Some(library) = crate::linkers::nvjitlink() else {
        return;
    };
    // The library is the real one, in a toolkit whose headers claim a later release than its own.
    let release = library.version().unwrap();
    let folder = Folder::new();
    add_wheel(
        &folder,
        "nvjitlink",
        toolkit().library(Component::NvJitLink).unwrap(),
    );
    let header = fs::read(toolkit().header("nvJitLink.h").unwrap()).unwrap();
    folder.write(&format!("{SITE}/nvjitlink/include/nvJitLink.h"), header);
    let claim = format!("#define CUDA_VERSION {}990\n", release.major);
    folder.write(&format!("{SITE}/cuda_runtime/include/cuda.h"), claim);
    let warning = format!(
        "nvJitLink {release} is older than NVRTC {}.99",
        release.major
    );

    for sample in ["saxpy", "caller"] {
        let ptx = crate::linkers::relocatable(&format!("{sample}.cu"), rtc::InputKind::Ptx, 80);
        folder.write(&format!("{sample}.ptx"), ptx);
    }
    let linked = folder.rtc("link saxpy.ptx --arch 80 --toolkit venv -o out.cubin", 0);
    assert_has(linked.stderr, &[&warning, "nvidia-nvjitlink"]);
    let failed = folder.rtc("link caller.ptx --arch 80 --toolkit venv -o out.cubin", 1);
    assert_has(failed.stderr, &[&warning]);
    assert_has(folder.rtc("info --toolkit venv", 0).stdout, &[&warning]);
}

mod second_toolkit {
    use super::*;
    use crate::toolkits::second_toolkit::other;

    #[test]
    #[ignore = "needs another release in RTC_TEST_SECOND_TOOLKIT"]
    fn the_search_asks_the_driver_its_release_but_does_not_initialise_it() {
        if is_child() {
            println!("found {}", Toolkit::find().unwrap());
            return;
        }
        let mut toolkits = [toolkit(), other()];
        toolkits.sort_by_key(Toolkit::version);
        let [older, newer] = toolkits;
        let driver = older.version().unwrap();
        let machine = machine_with_driver(driver, &[80]);

        let mut child = this_test_again();
        searching(use_driver_of(&machine, &mut child), &machine, &older)
            .env("VIRTUAL_ENV", newer.root())
            .current_dir(machine.root());
        let found = run(&mut child, 0).stdout;
        assert_has(found, &[&format!("found CUDA {}.", driver.major)]);
        assert!(!machine.path("initialised").exists());
    }
}
