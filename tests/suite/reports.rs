//! What a result leaves out, or cannot do, is told.

use std::fs;

use rtc_compiler::{Cuda, Emit, Request, Severity};

use crate::support::*;

#[test]
fn options_for_the_assembler_get_a_warning_for_ptx() {
    let requests: [(Request, &str); 2] = [
        (storing("", 1).option("-Xptxas=-O1").into(), "-O1"),
        (
            storing("", 1).option("-Xptxas=-maxrregcount=32").into(),
            "-maxrregcount=32",
        ),
    ];
    for (request, option) in requests {
        let output = uncached().compile(request).unwrap();
        let [warning] = output.diagnostics() else {
            panic!(
                "expected a warning for {option}: {:?}",
                output.diagnostics()
            );
        };
        assert_has(warning, &[option, "no effect on PTX", "cubin"]);
    }
    let cubin = uncached()
        .compile(sample("saxpy.cu").option("-Xptxas=-O1"))
        .unwrap();
    assert!(cubin.diagnostics().is_empty());
}

#[test]
fn a_fatbins_ptx_carries_the_options_for_the_assembler() {
    let request = storing("", 1)
        .emit(Emit::Fatbin)
        .max_registers(32)
        .option("-Xptxas=-O1,-v");
    let result = uncached().compile(request);
    if since(12, 4) {
        let output = result.unwrap();
        // A fatbin holds them as plain text, which the driver gives to its assembler.
        assert_has(
            String::from_utf8_lossy(output.image()),
            &["-maxrregcount=32 -O1 -v"],
        );
        assert!(output.diagnostics().is_empty());
    } else {
        fails_with(result, &["nvFatbin"]);
    }
}

#[test]
fn libcudacxxs_mark_of_an_unsupported_instruction_is_an_error() {
    let name = "__cuda_ptx_fence_is_not_supported_before_SM_90__";
    let request = storing(
        &format!("extern \"C\" __device__ int {name}();"),
        format!("{name}()"),
    );
    fails_with(uncached().compile(request), &[name, "newer arch"]);

    let own = "extern \"C\" __device__ int handle_unsupported_type();";
    let result = uncached().compile(storing(own, "handle_unsupported_type()"));
    fails_with(result, &["define it here"]);
}

#[test]
fn a_log_is_cut_to_a_mebibyte_with_its_errors_kept() {
    let folder = Folder::new();
    for entry in ["'\\q',", "'\\q',\n"] {
        let table = format!("__device__ char table[] = {{{}}};", entry.repeat(20_000));
        let output = folder.cached().compile(storing(&table, 1)).unwrap();
        let error = folder
            .cached()
            .compile(storing(&table, "missing"))
            .unwrap_err();
        assert_has(&error, &["\"missing\" is undefined"]);
        for (log, diagnostics) in [
            (output.log(), output.diagnostics()),
            (error.log(), error.diagnostics()),
        ] {
            assert!(log.len() <= 1 << 20, "{} bytes", log.len());
            let notice = diagnostics
                .iter()
                .find(|found| found.message.contains("left out of the log"));
            assert_eq!(notice.unwrap().severity, Severity::Warning);
            let quoted = diagnostics
                .iter()
                .filter_map(|found| found.source_line.as_ref());
            assert!(quoted.map(String::len).sum::<usize>() < 8 << 20);
        }
    }
    assert!(folder.cached().cache_usage().unwrap().bytes < 4 << 20);
}

#[cfg(target_os = "linux")]
#[test]
fn warnings_on_long_lines_take_little_memory() {
    alone(
        |_| (),
        || {
            let peak = || process_status(std::process::id(), "VmHWM").unwrap() >> 10;
            let compiler = in_process();
            compiler.compile(storing("", 1)).unwrap();
            let before = peak();
            let line = "'\\q',".repeat(1900) + "\n";
            let table = format!("__device__ char table[] = {{{}}};", line.repeat(7));
            let output = compiler.compile(storing(&table, 1)).unwrap();
            assert!(peak() - before < 100, "{before} MiB grew to {}", peak());
            assert!(output.log().matches("warning").count() > 1000);
        },
    );
}

#[test]
fn a_source_too_large_for_the_cache_is_not_saved_and_that_is_told() {
    let folder = Folder::new();
    let builder = with_workers().cache_dir(folder.path("cache"));
    let compiler = builder.cache_size(100_000).build().unwrap();
    let request = storing(&"// padding\n".repeat(20_000), 1).line_info(true);
    let output = compiler.compile(request).unwrap();
    assert_has(
        &output.diagnostics()[0],
        &["a profiler cannot show", "larger"],
    );
}

#[test]
fn line_information_names_a_file_that_holds_the_source_from_memory() {
    let folder = Folder::new();
    let header = "__device__ __noinline__ int f(int x) { int unused; return x + 1; }";
    let source = storing_source("#include \"h.h\"", "f(*v)");
    let request = Cuda::new("k.cu", &source)
        .header("h.h", header)
        .line_info(true)
        .arch(PTX_ARCH);
    for is_cached in [false, true] {
        let output = folder.cached().compile(&request).unwrap();
        assert_eq!(output.is_cached(), is_cached);
        assert_eq!(output.diagnostics()[0].file.as_deref(), Some("h.h"));
        let mut texts = Vec::new();
        for line in output
            .ptx()
            .unwrap()
            .lines()
            .filter(|line| line.contains(".file"))
        {
            let path = line.split('"').nth(1).unwrap();
            texts.push(fs::read_to_string(path).expect(path));
            // The next request has to write it again, as after an eviction.
            fs::remove_file(path).unwrap();
        }
        texts.sort();
        assert_eq!(texts, [&source, header]);
    }
    let output = uncached().compile(&request).unwrap();
    assert_has(
        &output.diagnostics()[0],
        &["a profiler cannot show", "k.cu"],
    );
}
