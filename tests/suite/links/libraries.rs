//! Inputs that hold several fatbins: libraries, and objects that a host linker has merged.

use rtc_compiler::{Compiler, Cuda, Emit};

use super::{callback, compiled, library, link};
use crate::support::*;

fn fatbin(request: Cuda) -> Vec<u8> {
    compiled(request, Emit::Fatbin).image().to_vec()
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn a_duplicate_in_a_library_is_refused_with_or_without_a_worker() {
    let folder = Folder::new();
    let machine_code = fatbin(callback());
    let ir = fatbin(callback().lto(true));
    let caller = link().source(library());
    let links = [
        caller.clone().image(
            "lib.a",
            folder.host_library(&[&machine_code, &machine_code]),
        ),
        caller
            .clone()
            .lto(true)
            .image("lib.a", folder.host_library(&[&machine_code, &ir])),
        caller
            .source(callback())
            .image("lib.a", folder.host_library(&[&machine_code])),
    ];
    for link in links {
        for compiler in [in_process(), uncached()] {
            fails_with(
                compiler.compile(&link),
                &["Multiple definition of 'callback'", "lib.a"],
            );
        }
    }
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn a_link_with_a_library_is_cached_without_a_worker() {
    let folder = Folder::new();
    let archive = folder.host_library(&[&fatbin(callback())]);
    let link = link().source(library()).image("lib.a", archive);
    let builder = Compiler::builder()
        .no_workers()
        .cache_dir(folder.path("cache"));
    let output = builder.build().unwrap().compile(link).unwrap();
    assert_eq!(output.kernels(), ["apply"]);
    assert_eq!(output.not_cached(), None);
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn every_fatbin_of_a_merged_object_is_linked() {
    let folder = Folder::new();
    let other = Cuda::new("other.cu", r#"extern "C" __global__ void other() {}"#);
    let merged = [fatbin(callback()), fatbin(other)].concat();
    let inputs = [
        ("all.o", folder.host_object(&merged)),
        ("all.a", folder.host_library(&[&merged])),
        ("all.fatbin", merged),
    ];
    for (name, bytes) in inputs {
        let link = link().source(library()).image(name, bytes);
        let output = uncached().compile(link).unwrap();
        assert_eq!(output.kernels(), ["apply", "other"], "{name}");
    }
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn an_input_that_only_the_linker_can_read_needs_a_worker() {
    let kept = Folder::new().fatbin_for_later_link(&fatbin(callback().arch(PTX_ARCH)));
    let link = link().source(library()).image("kept", kept.unwrap());
    assert_eq!(uncached().compile(&link).unwrap().kernels(), ["apply"]);
    fails_with(
        in_process().compile(link),
        &["only a worker", "kept", "init_workers"],
    );
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn a_part_that_is_only_lto_ir_turns_lto_on() {
    let folder = Folder::new();
    let ir = fatbin(callback().lto(true));
    let machine_code = fatbin(Cuda::new("other.cu", "__device__ int other;"));
    let inputs = [
        folder.host_library(&[&ir, &machine_code]),
        folder.host_object(&[ir, machine_code].concat()),
    ];
    for bytes in inputs {
        let link = link().source(library()).image("mixed", bytes);
        assert!(!super::has_callback(&uncached().compile(link).unwrap()));
    }
}

#[test]
#[ignore = "needs nvJitLink and nvFatbin"]
fn a_members_definition_of_another_type_is_refused_under_lto() {
    let wider = r#"extern "C" __device__ double callback(float x, int i) { return x; }"#;
    let archive = Folder::new().host_library(&[&fatbin(Cuda::new("wider.cu", wider).lto(true))]);
    let link = link().source(library()).image("lib.a", archive);
    fails_with(
        uncached().compile(link),
        &["callback", "library.cu", "lib.a"],
    );
}
