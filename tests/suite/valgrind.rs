//! Every handle's paths of success and failure, under valgrind.

use std::process::Command;

use rtc::{InputKind, nvfatbin, nvjitlink, nvrtc, nvvm, opencl};

use crate::support::*;

/// Runs `exercise` twice over, so that what one round leaks is lost by the next.
fn under_valgrind(exercise: fn()) {
    if is_child() {
        return (0..2).for_each(|_| exercise());
    }
    let (test, folder) = (this_test_again(), Folder::new());
    let mut valgrind = Command::new("valgrind");
    valgrind.args([
        "--leak-check=full",
        "--show-leak-kinds=definite",
        "--num-callers=30",
        "--fullpath-after=",
    ]);
    valgrind
        .arg(format!("--log-file={}", folder.path("log").display()))
        .arg(test.get_program())
        .args(test.get_args());
    assert_has(
        run(
            valgrind.envs(
                test.get_envs()
                    .filter_map(|(name, value)| Some((name, value?))),
            ),
            0,
        )
        .stdout,
        &["1 passed"],
    );

    let log = folder.read("log");
    assert_has(&log, &["ERROR SUMMARY"]);
    let lines: Vec<_> = log
        .lines()
        .map(|line| line.split_once("== ").map_or("", |(_, text)| text))
        .collect();
    let reports: Vec<_> = lines
        .split(|line| line.is_empty())
        .filter(|report| report.iter().any(|line| line.contains(" at 0x")))
        .collect();
    // A report is ours if the access or the allocation was made by Rust code, if it is of memory
    // that Rust code allocated or freed, or if it is a handle that was never destroyed.
    let is_ours = |report: &[&str]| {
        let is_rust = |frame: &&&str| frame.contains(".rs:");
        let is_libc = |frame: &&&str| frame.contains("vgpreload") || frame.contains("vg_replace");
        let mut stacks = report.split(|line| !line.contains(" 0x") || line.contains("Address "));
        let leaks_handle = report[0].contains("lost")
            && report
                .iter()
                .take(5)
                .any(|frame| frame.contains("Create") && !frame.contains("nvJitLinkCreate"));
        leaks_handle
            || stacks.any(|stack| {
                stack
                    .iter()
                    .find(|frame| !is_libc(frame))
                    .is_some_and(|frame| is_rust(&frame))
            })
    };
    let ours: Vec<_> = reports
        .iter()
        .filter(|report| is_ours(report))
        .map(|report| report.join("\n"))
        .collect();
    println!(
        "counts: valgrind made {} reports inside the libraries, and {} of ours",
        reports.len() - ours.len(),
        ours.len()
    );
    assert!(ours.is_empty(), "{}", ours.join("\n\n"));
}

#[test]
#[ignore = "needs valgrind"]
fn nvrtc_and_the_linkers() {
    under_valgrind(|| {
        let new = |text: &str| {
            nvrtc::Program::new(&nvrtc(), text, Some("k.cu"), &[nvrtc::Header::new("h", "")])
                .unwrap()
        };
        drop(new(""));
        new("error").compile(&[]).unwrap_err();
        let mut program = new("template <int> __global__ void k() {}");
        program.add_name_expression("k<1>").unwrap();
        let _ = program.set_flow_callback(|| std::ops::ControlFlow::Continue(()));
        let compiled = program.compile(&["-arch=sm_80", "-rdc=true"]).unwrap();
        assert!(
            compiled.lowered_name("k<1>").is_ok()
                && compiled.lowered_name("j").is_err()
                && compiled.log().is_ok()
        );
        let (ptx, cubin) = (compiled.ptx().unwrap(), compiled.cubin().unwrap());
        if !since(12, 4) {
            return;
        }

        let library = nvfatbin::NvFatbin::new().unwrap();
        nvfatbin::Fatbin::new(&library, &["-nonsense"]).unwrap_err();
        nvfatbin::Fatbin::new(&library, &[])
            .unwrap()
            .add_cubin(&cubin, "90", "k")
            .unwrap_err();
        let mut fatbin = nvfatbin::Fatbin::new(&library, &[]).unwrap();
        fatbin
            .add_cubin(&cubin, "80", "k")
            .and_then(|()| fatbin.add_ptx(&ptx, "80", "k", ""))
            .unwrap();
        let fatbin = fatbin.finish().unwrap();

        let library = nvjitlink::NvJitLink::new().unwrap();
        nvjitlink::Linker::new(&library, &["-nonsense"]).unwrap_err();
        for (input, is_good) in [
            (ptx.as_bytes(), true),
            (&fatbin, true),
            (b".version 7.0\nnonsense", false),
        ] {
            let mut linker = nvjitlink::Linker::new(&library, &["-arch=sm_80"]).unwrap();
            assert_eq!(
                linker
                    .add_data(InputKind::Any, input, &String::from("k"))
                    .is_ok(),
                is_good
            );
            assert!(
                linker.info_log().is_ok()
                    && linker.complete().and_then(|linked| linked.cubin()).is_ok() == is_good
            );
        }
    });
}

#[test]
#[ignore = "needs valgrind"]
fn nvvm_programs() {
    under_valgrind(|| {
        for (ir, is_good) in [(sine(), true), ("nonsense".to_owned(), false)] {
            let mut program = nvvm::Program::new(&nvvm::Nvvm::new().unwrap()).unwrap();
            program.add_module(ir, &String::from("k")).unwrap();
            assert_eq!(program.verify(&[]).is_ok(), is_good);
            assert_eq!(
                program
                    .compile(&[])
                    .and_then(|compiled| compiled.ptx())
                    .is_ok(),
                is_good
            );
        }
    });
}

#[test]
#[ignore = "needs valgrind and OpenCL"]
fn opencl_programs() {
    under_valgrind(|| {
        let context = opencl::Context::new(&crate::opencl::devices()[..1]).unwrap();
        let new = |text: &str| opencl::Program::from_sources(&context, &[text]).unwrap();
        new("nonsense").build(&[], "").unwrap_err();
        let binaries = new(&source("scale.cl"))
            .build(&[], "")
            .unwrap()
            .binaries()
            .unwrap();
        let again = opencl::Program::from_binaries(&context, &[], &binaries).unwrap();
        drop(context);
        assert_eq!(
            again.build(&[], "").unwrap().kernel_names().unwrap(),
            ["scale"]
        );
    });
}
