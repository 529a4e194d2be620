//! IR as rustc and clang write it: with no NVVM version, their own data layout, and opaque pointers.

use rtc_compiler::Nvvm;

use crate::support::*;

#[test]
fn an_older_arch_gets_a_hint_to_use_typed_pointers() {
    let request = Nvvm::file(input("libraries/opaque_pointers.ll"));
    let result = uncached().compile(request.clone().arch("sm_86"));
    fails_with(result, &["archs below sm_100 need typed pointers"]);
    if since(12, 8) {
        let output = uncached().compile(request.arch("compute_100")).unwrap();
        assert_eq!(output.kernels(), ["logs"]);
    }
}

#[test]
fn another_unknown_type_gets_no_such_hint() {
    let ir = source("libraries/opaque_pointers.ll").replace("(ptr %v)", "(half2 %ptr)");
    let result = uncached().compile(Nvvm::new("k.ll", ir).arch(PTX_ARCH));
    assert_lacks(fails_with(result, &["expected type"]), "typed pointers");
}

const RUSTCS_LAYOUT: &str = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";
const CLANGS_LAYOUT: &str = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64";

const TYPED: &str = r#"target triple = "nvptx64-nvidia-cuda"
define void @k(i32* %v) {
  store i32 7, i32* %v
  ret void
}
!nvvm.annotations = !{!0}
!0 = !{void (i32*)* @k, !"kernel", i32 1}"#;

const NEWEST_SYNTAX: &str = r#"target triple = "nvptx64-nvidia-cuda"
define ptx_kernel void @k(ptr noundef captures(none) %v) {
  store i32 7, ptr %v
  ret void
}"#;

fn with_layout(layout: &str, ir: &str) -> Nvvm {
    let ir = format!("source_filename = \"k\"\ntarget datalayout = \"{layout}\"\n{ir}");
    Nvvm::new("k.ll", ir)
}

#[test]
fn the_version_and_the_layout_are_supplied() {
    let mut archs = vec![PTX_ARCH];
    if since(12, 8) {
        archs.push("compute_100");
    }
    for arch in archs {
        let mut requests = vec![Nvvm::new("k.ll", TYPED)];
        requests.extend([RUSTCS_LAYOUT, CLANGS_LAYOUT].map(|layout| with_layout(layout, TYPED)));
        for request in requests {
            let request = request.arch(arch);
            assert_eq!(value_stored_by(&request), 7);
            uncached().compile(request.lto(true)).unwrap();
        }
    }
}

fn value_stored_by(request: &Nvvm) -> i64 {
    let output = uncached().compile(request).unwrap();
    assert_eq!(output.kernels(), ["k"]);
    stored(&output)
}

#[test]
fn the_newest_syntax_compiles_or_is_named_as_such() {
    let request = with_layout(RUSTCS_LAYOUT, NEWEST_SYNTAX);
    if since(13, 3) {
        assert_eq!(value_stored_by(&request.clone().arch("compute_100")), 7);
    } else if since(12, 8) && !since(13, 0) {
        let result = uncached().compile(request.clone().arch("compute_100"));
        fails_with(result, &["k.ll:4", "from a newer LLVM"]);
    }
    let result = uncached().compile(request.arch(PTX_ARCH));
    fails_with(result, &["k.ll:4", "sm_100 or later"]);
}

#[test]
fn a_layout_that_means_something_else_is_not_replaced() {
    let request = with_layout("E-i64:64-i128:128", TYPED).arch(PTX_ARCH);
    fails_with(
        uncached().compile(request),
        &["Build the IR with that layout"],
    );
}

#[test]
fn a_wrong_debug_version_is_named() {
    let version = if since(12, 0) {
        "i32 2, i32 0"
    } else {
        "i32 1, i32 9"
    };
    let ir = format!("{TYPED}\n!nvvmir.version = !{{!1}}\n!1 = !{{{version}, i32 2, i32 0}}");
    let result = uncached().compile(with_layout(CLANGS_LAYOUT, &ir).arch(PTX_ARCH));
    fails_with(result, &["reads debug metadata 3.", "k.ll declares 2.0"]);
}
