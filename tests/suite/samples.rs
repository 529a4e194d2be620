//! The right result for each file in `inputs`, through the compiler.

use rtc_compiler::{Compiler, Emit, Link, Nvvm, Severity};

use crate::support::*;

#[test]
fn kernels_compile_with_no_flags_and_no_warnings() {
    let mut cases = vec![
        ("saxpy.cu", "saxpy"),
        ("half_scale.cu", "half_scale"),
        ("std_headers.cu", "row_max"),
        ("bom.cu", "one"),
        ("bom_header.cu", "one"),
        ("latin1.cu", "one"),
        ("utf16.cu", "one"),
    ];
    cases.extend(since(12, 0).then_some(("std_beside_libcudacxx.cu", "widest")));
    for ((name, kernel), result) in cases
        .iter()
        .zip(uncached().compile_all(cases.iter().map(|(name, _)| sample(name))))
    {
        let output = result.unwrap();
        assert!(
            output.kernels() == [*kernel] && output.symbol(kernel).unwrap() == *kernel,
            "{name}"
        );
        assert_eq!((output.emit(), output.log()), (Emit::Cubin, ""), "{name}");
    }
}

#[test]
fn cub_and_libcudacxx_compile_where_the_toolkit_has_them() {
    let block_sum = uncached().compile(sample("block_sum.cu").instantiate("block_sum<128, 4>"));
    if !since(12, 0) {
        fails_with(
            block_sum,
            &[
                "cub/block/block_reduce.cuh",
                "Only headers are missing",
                "nvidia-cuda-cccl-cu11",
            ],
        );
        return;
    }
    assert_eq!(
        block_sum.unwrap().symbol("block_sum<128,4>").unwrap(),
        "_Z9block_sumILi128ELi4EEvPKfPf"
    );
    let mut lines: Vec<_> = source("std_beside_libcudacxx.cu")
        .lines()
        .map(str::to_owned)
        .collect();
    lines.swap(0, 1);
    let swapped = uncached()
        .compile(rtc_compiler::Cuda::new("k.cu", lines.join("\n")).arch(ARCH))
        .unwrap();
    assert!(swapped.kernels() == ["widest"] && swapped.log().is_empty());
}

#[test]
fn templates_give_their_symbols() {
    let output = uncached()
        .compile(
            sample("templates.cu")
                .instantiate("geo::scale<float, 3>")
                .instantiate("&geo::gravity"),
        )
        .unwrap();
    assert_eq!(
        output.symbol("geo::scale<float, 3>").unwrap(),
        "_ZN3geo5scaleIfLi3EEEvPT_"
    );
    assert_eq!(output.symbol("&geo::gravity").unwrap(), "_ZN3geo7gravityE");
    fails_with(output.symbol("geo::scale<int, 3>"), &["instantiate"]);
    assert_has(
        &uncached()
            .compile(sample("templates.cu"))
            .unwrap()
            .diagnostics()[0],
        &["has no kernel", "instantiate"],
    );
    fails_with(
        uncached().compile(sample("templates.cu").instantiate("geo::nothing<1>")),
        &["nothing", "an expression to instantiate"],
    );
}

#[test]
fn dead_ends_get_a_hint() {
    fails_with(
        uncached().compile(sample("plain_helper.cu")),
        &["default_device(true)", "--default-device"],
    );
    assert_eq!(
        uncached()
            .compile(sample("plain_helper.cu").default_device(true))
            .unwrap()
            .kernels(),
        ["squares"]
    );
    fails_with(
        uncached().compile(sample("host_code.cu")),
        &["host code cannot be compiled at run time"],
    );
    let without_iostream = source("host_code.cu").replace("#include <iostream>", "");
    fails_with(
        uncached().compile(storing(&without_iostream, 1)),
        &["host code cannot be compiled at run time"],
    );
    for request in [sample("caller.cu"), sample("caller.cu").emit(Emit::Ptx)] {
        fails_with(uncached().compile(request), &["halve(float)", "--rdc"]);
    }
}

#[test]
fn a_warning_and_an_error_are_parsed() {
    let error = uncached()
        .compile(sample("warning_and_error.cu"))
        .unwrap_err();
    let found: Vec<_> = error
        .diagnostics()
        .iter()
        .map(|d| (d.severity, d.code.as_deref(), d.line, d.column))
        .collect();
    let column = |column| since(12, 1).then_some(column);
    assert_eq!(
        found,
        [
            (Severity::Warning, Some("177"), Some(2), column(9)),
            (Severity::Error, None, Some(7), column(12))
        ]
    );
    assert_eq!(
        error.diagnostics()[1].file.as_deref(),
        input("warning_and_error.cu").to_str()
    );
    assert_has(error.log(), &["(7): error"]);
    if since(12, 1) {
        assert_has(
            error,
            &[
                ":7:12\n",
                "7 |     v[0] = missing + 1.0f;\n  |            ^^^^^^^",
            ],
        );
    }
}

/// False, once the error has been checked, if this machine has nothing to link with.
pub fn can_link(compiler: &Compiler) -> bool {
    let can = since(12, 0) || rtc::link::Driver::new().is_ok();
    if !can {
        fails_with(
            compiler.compile(Link::new().source(sample("saxpy.cu")).arch(ARCH)),
            &["nvJitLink", "driver", "neither"],
        );
    }
    can
}

#[test]
fn caller_and_callee_link() {
    let compiler = uncached();
    if !can_link(&compiler) {
        return;
    }
    for emit in [Emit::Ptx, Emit::Cubin, Emit::LtoIr]
        .into_iter()
        .take(if since(12, 0) { 3 } else { 2 })
    {
        let [caller, callee] = ["caller.cu", "callee.cu"].map(|name| {
            compiler
                .compile(sample(name).relocatable(true).emit(emit))
                .unwrap()
        });
        let link = Link::new()
            .output("caller", &caller)
            .image("callee", callee.image())
            .arch(ARCH);
        let output = compiler.compile(link).unwrap();
        assert!(
            output.kernels() == ["apply"] && output.diagnostics().is_empty(),
            "{emit}: {}",
            output.log()
        );
    }
}

#[test]
fn a_missing_or_repeated_symbol_is_named_with_workers_and_without() {
    for compiler in [uncached(), in_process()]
        .iter()
        .filter(|compiler| can_link(compiler))
    {
        let caller = Link::new().source(sample("caller.cu")).arch(ARCH);
        let error = fails_with(
            compiler.compile(&caller),
            &["Undefined reference to 'halve(float)' in", "caller.cu'"],
        );
        assert_eq!(error.diagnostics().len(), 1, "{}", error.log());
        let twice = caller
            .source(sample("callee.cu"))
            .source(sample("callee.cu"));
        fails_with(
            compiler.compile(&twice),
            &["Multiple definition of 'halve(float)'", "callee.cu"],
        );
        if since(12, 0) {
            fails_with(
                compiler.compile(twice.lto(true)),
                &["halve(float)", "multiply defined"],
            );
        }
    }
}

#[test]
fn ir_gets_libdevice_or_an_error_that_names_both_versions() {
    let compiler = uncached();
    let request = Nvvm::file(input("sine.ll")).arch(PTX_ARCH);
    if !since(12, 0) {
        fails_with(
            compiler.compile(request),
            &["reads NVVM IR 1.9", "sine.ll is NVVM IR 2.0"],
        );
        assert_eq!(
            compiler
                .compile(Nvvm::new("sine.ll", sine()).arch(PTX_ARCH))
                .unwrap()
                .kernels(),
            ["sine"]
        );
        return;
    }
    let output = compiler.compile(&request).unwrap();
    assert!(output.kernels() == ["sine"] && !output.ptx().unwrap().contains(".extern"));
    fails_with(
        compiler.compile(request.libdevice(false)),
        &["__nv_sinf", "libdevice"],
    );
    let cubin = compiler
        .compile(Nvvm::file(input("sine.ll")).arch(ARCH))
        .unwrap();
    assert!(cubin.emit() == Emit::Cubin && cubin.kernels() == ["sine"]);
}

#[test]
fn a_bad_layout_is_an_error_even_without_workers() {
    fails_with(
        in_process().compile(Nvvm::file(input("bad_layout.ll")).arch(PTX_ARCH)),
        &["bad_layout.ll", "data layout"],
    );
}
