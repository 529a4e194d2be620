//! NVVM IR with opaque pointers, which only the newest archs read.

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
