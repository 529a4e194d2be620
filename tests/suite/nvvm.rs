//! `rtc::nvvm`.

use rtc::Version;
use rtc::loader::Component;
use rtc::nvvm::{Nvvm, Program};

use crate::support::*;

fn program(ir: &str) -> Program {
    let mut program = Program::new(&Nvvm::new().unwrap()).unwrap();
    program.add_module(ir, "sine.ll").unwrap();
    program
}

#[test]
fn the_library_describes_itself() {
    let nvvm = Nvvm::new().unwrap();
    let ir_version = nvvm.ir_version().unwrap().ir;
    assert_eq!(nvvm.version().unwrap(), ir_version);
    if since(12, 0) {
        assert_eq!(ir_version, Version::new(2, 0));
    } else {
        assert_eq!(ir_version, Version::new(1, 9));
    }
    assert_has(nvvm.error_string(9), &["COMPILATION"]);
    let llvm_version = nvvm.llvm_version("compute_80");
    if since(13, 1) {
        assert!(llvm_version.unwrap() >= 7);
    } else {
        fails_with(llvm_version, &["13.1"]);
    }
}

#[test]
fn libdevice_comes_from_the_librarys_own_toolkit() {
    let toolkit = toolkit();
    let expected = toolkit.libdevice().unwrap().canonicalize().unwrap();
    let library = toolkit.library(Component::Nvvm).unwrap();
    for nvvm in [Nvvm::new(), Nvvm::open(library), Nvvm::open(toolkit.root())] {
        let nvvm = nvvm.unwrap();
        let libdevice = nvvm.libdevice().unwrap();
        assert_eq!(libdevice.canonicalize().unwrap(), expected);
    }
}

#[test]
fn with_libdevice_nothing_is_unresolved() {
    let nvvm = Nvvm::new().unwrap();
    let mut with = program(&sine());
    with.add_libdevice(nvvm.libdevice().unwrap()).unwrap();
    with.verify(&[]).unwrap();
    let compiled = with.compile(&["-arch=compute_80"]).unwrap();
    let ptx = compiled.ptx().unwrap();
    assert_has(&ptx, &[".entry sine"]);
    assert_lacks(&ptx, ".extern");
    assert_eq!(compiled.log().unwrap(), "");

    let without = program(&sine()).compile(&[]).unwrap();
    assert_has(without.ptx().unwrap(), &[".extern", "__nv_sinf"]);
}

#[test]
fn errors_carry_the_log() {
    let broken = sine().replace("load float,", "load");
    fails_with(
        program(&broken).verify(&[]),
        &["nvvmVerifyProgram", "sine.ll (7"],
    );
    fails_with(
        program(&broken).compile(&[]),
        &["nvvmCompileProgram", "sine.ll (7"],
    );
    fails_with(
        program(&sine()).compile(&["-nonsense"]),
        &["INVALID_OPTION"],
    );
    fails_with(
        program(&sine()).add_module("", "nothing"),
        &["`nothing` is empty"],
    );
    fails_with(
        program(&sine()).add_libdevice("missing.bc"),
        &["missing.bc"],
    );
    let other_version = if since(12, 0) {
        sine().replace("i32 2, i32 0", "i32 1, i32 9")
    } else {
        source("sine.ll")
    };
    fails_with(
        program(&other_version).compile(&[]),
        &["IR_VERSION_MISMATCH", "1.9", "2.0"],
    );
}
