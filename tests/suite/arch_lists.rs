//! Other tools' lists of archs, and the arch for a GPU's specific features.

use rtc_compiler::{Cuda, Emit, ErrorKind, Link, Output, Result};

use crate::support::*;

const WGMMA: &str = r#"extern "C" __global__ void k(int* v) {
    asm volatile("wgmma.fence.sync.aligned;");
    *v = 7;
}"#;

fn kernel() -> Cuda {
    Cuda::new("k.cu", storing_source("", 1))
}

/// Checks the archs of a result. Before CUDA 12.4 there are no fatbins, and several must be an error.
#[track_caller]
pub fn assert_archs(result: Result<Output>, expected: &str) {
    if expected.contains(' ') && !since(12, 4) {
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Unavailable);
    } else {
        let output = result.unwrap();
        let names: Vec<_> = output.archs().iter().map(ToString::to_string).collect();
        assert_eq!(names.join(" "), expected);
    }
}

#[test]
fn the_lists_of_pytorch_and_cmake_are_read() {
    let compiler = in_process();
    for (list, archs) in [
        ("80", "sm_80"),
        ("80-real", "sm_80"),
        ("80-virtual", "compute_80"),
        ("80;", "sm_80"),
        ("80;86", "sm_80 sm_86"),
        ("80-real;86-virtual", "sm_80 compute_86"),
        ("8.0;8.6+PTX", "sm_80 sm_86 compute_86"),
        ("8.6+ptx 8.0", "sm_80 sm_86 compute_86"),
        ("sm_80, sm_86", "sm_80 sm_86"),
    ] {
        assert_archs(compiler.compile(kernel().arch(list)), archs);
    }
}

#[test]
fn a_list_has_the_key_of_the_archs_that_it_names() {
    let folder = Folder::new();
    folder.cached().compile(kernel().arch(PTX_ARCH)).unwrap();
    let output = folder.cached().compile(kernel().arch("80-virtual"));
    assert!(output.unwrap().is_cached());
}

#[test]
fn the_wrong_entry_of_a_list_is_named() {
    for (list, entry) in [
        ("8.0;Ampere", "\"Ampere\""),
        ("80;86-rael", "\"86-rael\""),
        ("compute_80-real", "\"compute_80-real\""),
        ("80 -G", "\"-G\""),
        (";", "\";\""),
        ("", "\"\""),
    ] {
        let result = in_process().compile(kernel().arch(list));
        let error = fails_with(result, &[entry, "is not an arch"]);
        assert_eq!(error.kind(), ErrorKind::Arch);
    }
}

#[test]
fn all_is_every_arch_of_the_toolkit_and_the_ptx_of_its_newest_major() {
    let supported = nvrtc().supported_archs().unwrap();
    let newest_major = supported.last().unwrap() / 10 * 10;
    let mut all = Vec::new();
    let mut majors = Vec::new();
    for &number in &supported {
        let mut names = vec![format!("sm_{number}")];
        if number == newest_major {
            names.push(format!("compute_{number}"));
        }
        if number % 10 == 0 || number == supported[0] {
            majors.extend(names.clone());
        }
        all.extend(names);
    }
    let compiler = uncached();
    assert_archs(compiler.compile(kernel().arch("all")), &all.join(" "));
    let result = compiler.compile(kernel().arch("all-major"));
    assert_archs(result, &majors.join(" "));
}

#[test]
fn a_link_takes_a_list_with_ptx() {
    let link = Link::new()
        .source(sample("caller.cu"))
        .source(sample("callee.cu"))
        .arch("8.0;8.6+PTX");
    assert_archs(uncached().compile(link), "sm_80 sm_86 compute_86");
}

#[test]
fn the_command_takes_lists() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let record = output_record(folder.command("compile saxpy.cu --arch 80-virtual;"));
    assert_eq!(record["archs"][0], "compute_80");
    let ran = folder.rtc("compile saxpy.cu --arch 8.0;8.6+SASS", 2);
    assert_has(ran.stderr, &["\"8.6+SASS\"", "is not an arch"]);
}

#[test]
fn a_specific_instruction_gets_a_hint_at_the_arch_that_has_it() {
    let compile = |arch| in_process().compile(Cuda::new("k.cu", WGMMA).arch(arch));
    if since(12, 0) {
        fails_with(compile("sm_90"), &["Compile for sm_90a"]);
        fails_with(compile("sm_80"), &["only sm_90a has `wgmma`"]);
        assert_eq!(compile("sm_90a").unwrap().emit(), Emit::Cubin);
    } else {
        fails_with(compile("sm_90a"), &["does not support sm_90a"]);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn native_specific_adds_the_suffix_where_the_gpu_has_one() {
    use crate::driver::{machine_with_driver, use_driver_of};

    let release = nvrtc().version().unwrap();
    let on = |gpu, arguments| {
        let machine = machine_with_driver(release, &[gpu]);
        machine.write("wgmma.cu", WGMMA);
        let mut command = machine.command(arguments);
        use_driver_of(&machine, &mut command);
        (machine, command)
    };
    let (_machine, command) = on(86, "compile saxpy.cu --arch native-specific");
    assert_eq!(output_record(command)["archs"][0], "sm_86");
    // Older PTX would lack the features that were asked for.
    let (_machine, mut command) = on(990, "compile saxpy.cu --arch native-specific");
    assert_has(run(&mut command, 1).stderr, &["does not support sm_990a"]);
    if since(12, 0) {
        let (_machine, mut command) = on(90, "compile wgmma.cu");
        assert_has(run(&mut command, 1).stderr, &["`native-specific`"]);
        let (_machine, command) = on(90, "compile wgmma.cu --arch native-specific");
        assert_eq!(output_record(command)["archs"][0], "sm_90a");
    }
}

mod gpu {
    use cudarc::driver::CudaContext;
    use cudarc::nvrtc::Ptx;

    use super::*;

    #[test]
    #[ignore = "needs a GPU"]
    fn the_driver_loads_native_specific_and_all_major() {
        let context = CudaContext::new(0).unwrap();
        let (major, _) = context.compute_capability().unwrap();
        let specific = match major {
            9 => Cuda::new("k.cu", WGMMA),
            _ => kernel(),
        };
        for request in [specific.arch("native-specific"), kernel().arch("all-major")] {
            let image = uncached().compile(request).unwrap().image().to_vec();
            let module = context.load_module(Ptx::from_binary(image)).unwrap();
            module.load_function("k").unwrap();
        }
    }
}
