//! The right result for each file in `inputs`, through the compiler.

use rtc_compiler::{Compiler, Cuda, Emit, Link, Nvvm, Severity};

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
    if since(12, 0) {
        cases.push(("std_beside_libcudacxx.cu", "widest"));
    }
    let requests = cases.iter().map(|(name, _)| sample(name));
    let results = uncached().compile_all(requests);
    assert_eq!(results.len(), cases.len());
    for ((name, kernel), result) in cases.into_iter().zip(results) {
        let output = result.unwrap();
        assert_eq!(output.kernels(), [kernel], "{name}");
        assert_eq!(output.symbol(kernel).unwrap(), kernel, "{name}");
        assert_eq!(output.emit(), Emit::Cubin, "{name}");
        assert_eq!(output.log(), "", "{name}");
    }
}

#[test]
fn cub_and_libcudacxx_compile_where_the_toolkit_has_them() {
    let result = uncached().compile(sample("block_sum.cu").instantiate("block_sum<128, 4>"));
    if !since(12, 0) {
        fails_with(
            result,
            &[
                "cub/block/block_reduce.cuh",
                "do not have all of CUB and libcu++",
                "nvidia-cuda-cccl-cu12",
            ],
        );
        return;
    }
    let block_sum = result.unwrap();
    let symbol = block_sum.symbol("block_sum<128,4>").unwrap();
    assert_eq!(symbol, "_Z9block_sumILi128ELi4EEvPKfPf");

    let text = source("std_beside_libcudacxx.cu");
    let mut lines: Vec<_> = text.lines().collect();
    lines.swap(0, 1);
    let includes_swapped = Cuda::new("k.cu", lines.join("\n")).arch(ARCH);
    let output = uncached().compile(includes_swapped).unwrap();
    assert_eq!(output.kernels(), ["widest"]);
    assert_eq!(output.log(), "");
}

#[test]
fn templates_give_their_symbols() {
    let request = sample("templates.cu")
        .instantiate("geo::scale<float, 3>")
        .instantiate("&geo::gravity");
    let output = uncached().compile(request).unwrap();
    let kernel = output.symbol("geo::scale<float, 3>").unwrap();
    assert_eq!(kernel, "_ZN3geo5scaleIfLi3EEEvPT_");
    let variable = output.symbol("&geo::gravity").unwrap();
    assert_eq!(variable, "_ZN3geo7gravityE");
    fails_with(output.symbol("geo::scale<int, 3>"), &["instantiate"]);
}

#[test]
fn templates_with_no_instantiation_get_a_hint() {
    let output = uncached().compile(sample("templates.cu")).unwrap();
    assert_has(&output.diagnostics()[0], &["has no kernel", "instantiate"]);
}

#[test]
fn an_expression_that_names_nothing_is_named() {
    let request = sample("templates.cu").instantiate("geo::nothing<1>");
    let result = uncached().compile(request);
    fails_with(result, &["nothing", "an expression to instantiate"]);
}

#[test]
fn dead_ends_get_a_hint() {
    let result = uncached().compile(sample("plain_helper.cu"));
    fails_with(result, &["is a host function", "mark it `__device__`"]);
    let all_device = sample("plain_helper.cu").default_device(true);
    let output = uncached().compile(all_device).unwrap();
    assert_eq!(output.kernels(), ["squares"]);

    for request in [sample("caller.cu"), sample("caller.cu").emit(Emit::Ptx)] {
        fails_with(uncached().compile(request), &["halve(float)", "--rdc"]);
    }
}

#[test]
fn a_warning_and_an_error_are_parsed() {
    let failure = uncached()
        .compile(sample("warning_and_error.cu"))
        .unwrap_err();
    let [warning, error] = failure.diagnostics() else {
        panic!("expected two diagnostics: {failure}");
    };
    assert_eq!(warning.severity, Severity::Warning);
    assert_eq!(warning.code.as_deref(), Some("177"));
    assert_eq!(warning.line, Some(2));

    assert_eq!(error.severity, Severity::Error);
    assert_eq!(error.code, None);
    assert_eq!(error.line, Some(7));
    let path = input("warning_and_error.cu");
    assert_eq!(error.file.as_deref(), path.to_str());
    assert_has(failure.log(), &["(7): error"]);

    if since(12, 1) {
        assert_eq!(warning.column, Some(9));
        assert_eq!(error.column, Some(12));
        let excerpt = "7 |     v[0] = missing + 1.0f;\n  |            ^^^^^^^";
        assert_has(&failure, &[":7:12\n", excerpt]);
    } else {
        assert_eq!(warning.column, None);
        assert_eq!(error.column, None);
    }
}

/// False, once the error has been checked, if this machine has nothing to link with.
pub fn can_link(compiler: &Compiler) -> bool {
    if since(12, 0) || rtc::link::Driver::new().is_ok() {
        return true;
    }
    let link = Link::new().source(sample("saxpy.cu")).arch(ARCH);
    fails_with(compiler.compile(link), &["nvJitLink", "driver", "neither"]);
    false
}

/// False, once the error has been checked, if the toolkit is from before nvFatbin.
pub fn can_make_fatbins(compiler: &Compiler) -> bool {
    if since(12, 4) {
        return true;
    }
    let request = sample("saxpy.cu").emit(Emit::Fatbin);
    fails_with(compiler.compile(request), &["no nvFatbin"]);
    false
}

#[test]
fn caller_and_callee_link() {
    let compiler = uncached();
    if !can_link(&compiler) {
        return;
    }
    let mut kinds = vec![Emit::Ptx, Emit::Cubin];
    if since(12, 0) {
        kinds.push(Emit::LtoIr);
    }
    for emit in kinds {
        let relocatable = |name| sample(name).relocatable(true).emit(emit);
        let caller = compiler.compile(relocatable("caller.cu")).unwrap();
        let callee = compiler.compile(relocatable("callee.cu")).unwrap();
        let link = Link::new()
            .output("caller", &caller)
            .image("callee", callee.image())
            .arch(ARCH);
        let output = compiler.compile(link).unwrap();
        assert_eq!(output.kernels(), ["apply"], "{emit}");
        assert!(output.diagnostics().is_empty(), "{emit}: {}", output.log());
    }
}

#[test]
fn a_missing_or_repeated_symbol_is_named_with_workers_and_without() {
    for compiler in [uncached(), in_process()] {
        if !can_link(&compiler) {
            continue;
        }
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
                &["Multiple definition of 'halve(float)'"],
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
        let older_ir = Nvvm::new("sine.ll", sine()).arch(PTX_ARCH);
        let output = compiler.compile(older_ir).unwrap();
        assert_eq!(output.kernels(), ["sine"]);
        return;
    }
    let output = compiler.compile(&request).unwrap();
    assert_eq!(output.kernels(), ["sine"]);
    assert_lacks(output.ptx().unwrap(), ".extern");

    let without_libdevice = compiler.compile(request.libdevice(false));
    fails_with(without_libdevice, &["__nv_sinf", "libdevice"]);

    let for_real_arch = Nvvm::file(input("sine.ll")).arch(ARCH);
    let cubin = compiler.compile(for_real_arch).unwrap();
    assert_eq!(cubin.emit(), Emit::Cubin);
    assert_eq!(cubin.kernels(), ["sine"]);
}

#[test]
fn a_bad_layout_is_an_error_even_without_workers() {
    let request = Nvvm::file(input("bad_layout.ll")).arch(PTX_ARCH);
    let result = in_process().compile(request);
    fails_with(result, &["bad_layout.ll", "data layout"]);
}
