//! The variable `RTC_ARCH`.

use crate::samples::can_link;
use crate::support::*;

#[test]
fn the_variable_gives_the_arch_unless_the_command_line_does() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    for (options, target) in [
        ("", "sm_86"),
        ("-- -O3", "sm_86"),
        ("--arch compute_80", "sm_80"),
        ("-- -arch=compute_80", "sm_80"),
        (
            "-- --generate-code arch=compute_80,code=compute_80",
            "sm_80",
        ),
    ] {
        let mut command = folder.command(&format!("compile saxpy.cu -o - {options}"));
        let ran = run(command.env("RTC_ARCH", "compute_86"), 0);
        assert_has(ran.stdout, &[&format!(".target {target}")]);
    }
}

#[test]
fn sweeps_and_links_read_the_variable() {
    let folder = Folder::new();
    folder.write("k.cu", storing_source("", "N"));
    let mut sweep = folder.command("sweep k.cu --param N=1 --out-dir variants");
    run(sweep.env("RTC_ARCH", "compute_86"), 0);
    assert_eq!(files_under(&folder.path("variants"), ".ptx").len(), 1);

    if can_link(&uncached()) {
        let mut link = folder.command("link k.cu -DN=1 -o k.cubin");
        assert_has(run(link.env("RTC_ARCH", "86"), 0).stderr, &["(sm_86, "]);
    }
}

#[test]
fn a_failure_names_the_variable_once() {
    let folder = Folder::with_samples(&["saxpy.cu", "templates.cu"]);
    folder.write("k.cu", storing_source("", "N"));
    for arguments in ["compile saxpy.cu templates.cu", "sweep k.cu --param N=1,2"] {
        for (value, cause) in [("hopper", "not an arch"), ("21", "not support sm_21")] {
            let ran = folder.command(arguments).env("RTC_ARCH", value).output();
            let printed = String::from_utf8(ran.unwrap().stderr).unwrap();
            assert_has(&printed, &[cause]);
            let setting = format!("RTC_ARCH={value:?}");
            assert_eq!(printed.matches(&setting).count(), 1, "{printed}");
        }
    }
}

#[test]
fn an_empty_variable_counts_as_unset() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let mut command = folder.command("compile saxpy.cu");
    command.env("RTC_ARCH", " ").env("CUDA_VISIBLE_DEVICES", "");
    assert_has(run(&mut command, 1).stderr, &["there is no GPU"]);
}
