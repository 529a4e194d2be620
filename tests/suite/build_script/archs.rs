//! A script's default arch, and what it is told of the archs.

use rtc_compiler::build::Kernels;
use rtc_compiler::{Arch, Result};

use super::{assert_has_once, build_script, folder_with, in_build_script};
use crate::support::*;

#[track_caller]
fn names(archs: Result<Vec<Arch>>) -> String {
    let names: Vec<_> = archs.unwrap().iter().map(Arch::to_string).collect();
    names.join(" ")
}

#[test]
fn each_variable_overrides_the_default_arch_and_the_script_is_told() {
    if is_child() {
        let kernels = Kernels::new("kernels").default_arch("compute_75");
        println!("told: {}.", names(kernels.archs()));
        kernels.compiler(&uncached()).build().unwrap();
        return;
    }
    let folder = folder_with(&["a.cu"]);
    for (name, value, number) in [
        ("RTC_ARCH", "", 75),
        ("RTC_ARCH", "80-virtual", 80),
        ("CUDA_COMPUTE_CAP", "compute_86", 86),
        ("NVCC_APPEND_FLAGS", "-arch=compute_89", 89),
    ] {
        let printed = run(build_script(&folder).env(name, value), 0).stdout;
        let told = format!("told: compute_{number}.");
        assert_has(printed, &[&told, &format!("rerun-if-env-changed={name}\n")]);
        let ptx = folder.read("out/kernels.rs.a.ptx");
        assert_has(ptx, &[&format!(".target sm_{number}")]);
        assert_lacks(folder.read("out/kernels.rs"), "const PTX");
    }
}

#[test]
fn a_script_is_told_the_archs_of_all_files_or_of_some() {
    in_build_script(&["a.cu", "hopper.cu", "launcher.cu"], || {
        let all = || Kernels::new("kernels").compiler(&in_process());
        let listed = all().arch("8.6+PTX;8.0").default_arch("75");
        let listed = listed.arch_for("hopper.cu", "90a").exclude(["launcher.cu"]);
        assert_eq!(names(listed.archs()), "sm_80 sm_86 compute_86 sm_90a");
        assert_eq!(names(listed.archs_of("h*")), "sm_90a");
        let excluded = listed.archs_of("launcher.cu");
        assert_eq!(names(excluded), "sm_80 sm_86 compute_86");
        fails_with(listed.archs_of("b.cu"), &["in `archs_of` matches no"]);

        let flags = ["-gencode", "arch=compute_86,code=sm_86"];
        let flagged = all().default_arch("75").options(flags);
        assert_eq!(names(flagged.archs()), "sm_86");
        assert_has(names(all().arch("all-major").archs()), &["sm_80 sm_90"]);
    });
}

#[test]
fn archs_that_cannot_be_resolved_are_an_error_except_on_docs_rs() {
    if is_child() {
        println!("told: [{}]", names(Kernels::new("kernels").archs()));
        return;
    }
    let folder = folder_with(&["a.cu", "b.cu"]);
    let mut command = build_script(&folder);
    command.env("RTC_CACHE_DIR", folder.path("cache"));
    let no_gpu = run(command.env("CUDA_VISIBLE_DEVICES", ""), 101).stderr;
    assert_has_once(&no_gpu, "set RTC_ARCH or CUDA_COMPUTE_CAP");

    let malformed = run(command.env("RTC_ARCH", "hopper"), 101).stderr;
    assert_has(malformed, &["is not an arch", "RTC_ARCH=\"hopper\""]);

    let printed = run(command.env_remove("RTC_ARCH").env("DOCS_RS", "1"), 0).stdout;
    assert_has(printed, &["told: []"]);
}
