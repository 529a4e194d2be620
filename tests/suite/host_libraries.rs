//! The headers of the system, and those of libraries that only host code uses.

use rtc_compiler::{Cuda, Mode, Severity};

use crate::support::*;

/// No GPU can compile this, and its macro shows whether it was read.
const HOST_ONLY: &str = "#define WAS_READ\n#include <bits/of_another_compiler.h>\n";

fn file_in(folder: &Folder, before: &str, value: &str) -> Cuda {
    let path = folder.write("k.cu", storing_source(before, value));
    Cuda::file(path)
        .arch(PTX_ARCH)
        .include_dir(folder.path("include"))
}

#[test]
fn the_host_compilers_folders_do_not_hide_the_supplied_headers() {
    for marker in [
        "gnu-versions.h",
        "bits/wordsize.h",
        "stdint-gcc.h",
        "bits/stl_vector.h",
    ] {
        let folder = Folder::new();
        folder.write(&format!("include/{marker}"), "");
        folder.write("include/stdint.h", "typedef short uint64_t;\n");
        folder.write("include/math.h", HOST_ONLY);
        folder.write("include/geometry.h", "#define SIDES 3\n");
        for includes in [
            "#include <stdint.h>\n#include <math.h>",
            "#if 1\n#include <stdint.h>\n#endif",
        ] {
            let before = format!("{includes}\n#include <geometry.h>");
            let request = file_in(&folder, &before, "sizeof(uint64_t) * SIDES");
            folder.assert_misses_then_hits(&request, 24);
        }
        let plain = file_in(&folder, "#include <geometry.h>", "SIDES");
        assert_eq!(
            in_process().compile(plain).unwrap().mode(),
            Some(Mode::Nvrtc)
        );
    }
}

#[test]
fn a_known_host_librarys_missing_header_needs_no_option() {
    let folder = Folder::new();
    let before = "#include \"mpi.h\"\n#include <spdlog/spdlog.h>\n#include <fmt/core.h>\n\
                  #if __has_include(<numa.h>)\n#error\n#include <numa.h>\n#endif\n\
                  using namespace spdlog;\nusing namespace fmt::literals;\nEXPORT(greet);\nTEST(a, b) { greet(); }\n\
                  MPI_Comm world;\nvoid greet() { info(fmt::format(\"\")); }";
    let request = file_in(&folder, before, "3");
    folder.assert_misses_then_hits(&request, 3);
    let output = folder.cached().compile(&request).unwrap();
    assert_has(
        format!("{:?}", output.diagnostics()),
        &["left out", "mpi.h", "fmt/core.h"],
    );

    folder.write("include/fmt/core.h", "namespace fmt::literals {}\n");
    folder.assert_misses_then_hits(&request, 3);
}

#[test]
fn a_known_host_librarys_header_that_does_not_compile_needs_no_option() {
    let folder = Folder::new();
    folder.write("include/fmt/core.h", HOST_ONLY);
    let request = file_in(&folder, "#include <mpi.h>\n#include <fmt/core.h>", "3");
    folder.assert_misses_then_hits(&request, 3);

    folder.write(
        "include/fmt/core.h",
        format!("{HOST_ONLY}__global__ void own() {{}}"),
    );
    fails_with(
        folder.cached().compile(&request),
        &["of_another_compiler.h"],
    );
}

#[test]
fn a_header_that_device_code_may_need_is_not_left_out_unasked() {
    for (before, value) in [
        (
            "#if MPI_VERSION > 2\n#define V 1\n#else\n#define V 2\n#endif",
            "V",
        ),
        ("#define NEW (MPI_VERSION > 2)\n#if NEW\n#endif", "1"),
        (
            "#ifndef MPI_MAX_NAME\n#define MPI_MAX_NAME 1\n#endif",
            "MPI_MAX_NAME",
        ),
        ("", "MPI_SUCCESS"),
    ] {
        let request = storing(&format!("#include <mpi.h>\n{before}"), value);
        let parts = ["cannot open source file \"mpi.h\"", "--host-header"];
        fails_with(in_process().compile(request), &parts);
    }
}

#[test]
fn any_other_header_is_left_out_by_the_option_that_its_error_names() {
    let folder = Folder::new();
    folder.write("include/wire/socket.h", "#error this needs a host\n");
    let before = "#include <wire/socket.h>\n#include \"queue.h\"\nwire::Socket connect(Queue*);";
    let request = file_in(&folder, before, "3");
    fails_with(in_process().compile(&request), &["--host-header wire/"]);
    let request = request.host_header("wire/");
    fails_with(
        in_process().compile(&request),
        &["queue.h", "--host-header"],
    );
    folder.assert_misses_then_hits(&request.clone().host_header("queue.h"), 3);
    fails_with(folder.cached().compile(&request), &["queue.h"]);

    folder.rtc(
        "compile k.cu -I include --arch 80 --host-header wire --host-header queue.h",
        0,
    );
    fails_with(
        in_process().compile(request.host_header("<queue.h>")),
        &["such as mpi.h"],
    );
}

#[test]
fn a_file_that_needs_pytorch_gets_one_error_that_says_so() {
    let folder = Folder::new();
    let before = "#include <mpi.h>\n#include <torch/extension.h>\nvoid launch(torch::Tensor) {}";
    let request = file_in(&folder, before, "3");
    for header in [
        None,
        Some("#include <Python.h>\n#error one\n"),
        Some("#error one\n#wrong\n"),
    ] {
        if let Some(text) = header {
            folder.write("include/torch/extension.h", text);
        }
        let error = fails_with(
            in_process().compile(&request),
            &["PyTorch's headers", "k.cu:2"],
        );
        let errors = error
            .diagnostics()
            .iter()
            .filter(|each| each.severity == Severity::Error);
        assert_eq!(errors.count(), 1, "{error}");
    }
    assert_eq!(value_of(&in_process(), request.host_header("torch/")), 3);
}
