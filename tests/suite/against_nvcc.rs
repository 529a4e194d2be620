//! Files with host code give what nvcc gives. These need an nvcc of the toolkit's release.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::thread;

use rtc_compiler::Compiler;

use crate::host_code::traps::{self, Outcome, Trap};
use crate::support::*;

/// The files that every run compares. Between them they use CUB, Thrust, cooperative groups, `wmma`,
/// an unnamed namespace, and functions as template arguments.
const SAMPLE: [&str; 8] = [
    "moe_align",
    "moe_wmma",
    "mmq_quantize",
    "argsort",
    "cumsum",
    "cpy",
    "softmax",
    "lightning-indexer",
];

/// The kernels whose instructions differ from nvcc's for a cause that is not the slicer. nvcc optimises
/// the first one further in its own file than it does alone. The second copies `half2`s, which
/// `cuda_fp16.h` does by halves under NVRTC.
const OPTIMISED_OTHERWISE: [&str; 2] = ["moe_gemm_grouped_kernel", "lightning_indexer_kernel_tile"];

fn all_files() -> Vec<RealFile> {
    candle().into_iter().chain(ggml()).collect()
}

#[test]
#[ignore = "needs nvcc"]
fn real_files_give_nvccs_kernels() {
    let mut files = all_files();
    files.retain(|file| SAMPLE.contains(&file.stem()));
    assert_eq!(files.len(), SAMPLE.len());
    compare_files(files);
}

#[test]
#[ignore = "needs nvcc"]
fn long_run_of_all_of_candle_and_ggml() {
    compare_files(all_files());
}

#[test]
#[ignore = "needs nvcc"]
fn every_trap_stores_4_under_nvcc_and_keeps_nvccs_symbols() {
    let folder = Folder::new();
    let compiler = uncached();
    let faults = on_two_threads(traps::all(), |trap| {
        compare_trap(trap, &folder, &compiler).map_err(|fault| format!("{}: {fault}", trap.name))
    });
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

fn compare_trap(trap: &Trap, folder: &Folder, compiler: &Compiler) -> Result<(), String> {
    let file = folder.write(&format!("{}.cu", trap.name), &trap.source);
    let mut options = vec![
        "-ptx".to_owned(),
        format!("-arch={PTX_ARCH}"),
        format!("-rdc={}", trap.is_relocatable),
    ];
    if trap.is_cpp20 {
        options.push("-std=c++20".to_owned());
    }
    let theirs = String::from_utf8(nvcc::compile(&file, &options)?).unwrap();
    let value = traps::stored_by_get(&theirs);
    if value != Some(4) {
        return Err(format!("nvcc stores {value:?}"));
    }
    // `host_code::traps` checks what we store, and which traps may fail.
    if let Ok(output) = compiler.compile(trap.request())
        && trap.expected == Outcome::AsNvcc
        && let Some(lost) = definitions(&theirs)
            .difference(&definitions(output.ptx().unwrap()))
            .next()
    {
        return Err(format!("we lack `{lost}`"));
    }
    Ok(())
}

/// The kernels, the external functions, and the variables with their values. Symbols that a compiler
/// makes up are left out.
fn definitions(ptx: &str) -> BTreeSet<&str> {
    let mut definitions = BTreeSet::new();
    for line in ptx.lines() {
        let rest = line
            .trim_start_matches(".visible ")
            .trim_start_matches(".weak ");
        let is_wanted = [".entry ", ".global ", ".const "]
            .iter()
            .any(|kind| rest.starts_with(kind))
            || line.starts_with(".visible ");
        if is_wanted
            && !["_INTERNAL_", "_GLOBAL__N", "$", "__nv_static"]
                .iter()
                .any(|part| line.contains(part))
        {
            definitions.insert(rest);
        }
    }
    definitions
}

/// Runs `check` on each item, and gives its errors.
fn on_two_threads<T: Send>(
    items: Vec<T>,
    check: impl Fn(&T) -> Result<(), String> + Sync,
) -> Vec<String> {
    let items = Mutex::new(items);
    let next_item = || items.lock().unwrap().pop();
    let faults = Mutex::new(Vec::new());
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| {
                while let Some(item) = next_item() {
                    let fault = check(&item).err();
                    faults.lock().unwrap().extend(fault);
                }
            });
        }
    });
    faults.into_inner().unwrap()
}

#[derive(Debug, Default)]
struct Counts {
    files: usize,
    files_with_librarys_kernels: usize,
    kernels: usize,
    with_same_ptx: usize,
}

fn compare_files(files: Vec<RealFile>) {
    let compiler = uncached();
    let counts = Mutex::default();
    let faults = on_two_threads(files, |file| {
        compare(file, &compiler, &counts).map_err(|fault| format!("{}: {fault}", file.stem()))
    });
    let counts = counts.into_inner().unwrap();
    println!("counts: {counts:?}");
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert!(counts.with_same_ptx > 0);
}

/// The file must give all of nvcc's kernels but those that CUB and Thrust launch, and warn if it has such.
fn compare(file: &RealFile, compiler: &Compiler, counts: &Mutex<Counts>) -> Result<(), String> {
    let mut options = file.options.clone();
    options.extend(["-ptx".to_owned(), format!("-arch={PTX_ARCH}")]);
    let theirs = nvcc::kernels(&String::from_utf8_lossy(&nvcc::compile(
        &file.path, &options,
    )?));

    let output = compiler.compile(file.request().arch(PTX_ARCH));
    let output = output.map_err(|error| error.to_string())?;
    let ours = nvcc::kernels(output.ptx().unwrap());
    let mut lost = Vec::from_iter(theirs.keys());
    // CUB's headers make this kernel to ask for the version of the PTX.
    lost.retain(|name| !ours.contains_key(*name) && !name.contains("::EmptyKernel<"));
    if let Some(name) = lost.iter().find(|name| !nvcc::is_librarys(name)) {
        return Err(format!("{name} is missing"));
    }
    let mut diagnostics = output.diagnostics().iter();
    let has_warning = diagnostics.any(|each| each.message.contains("gives no kernel"));
    if has_warning == lost.is_empty() {
        return Err(format!(
            "it lost {lost:?}, and says {:?}",
            output.diagnostics()
        ));
    }
    counts.lock().unwrap().files += 1;
    counts.lock().unwrap().files_with_librarys_kernels += usize::from(has_warning);
    for (name, kernel) in &ours {
        let Some(reference) = theirs.get(name) else {
            return Err(format!("nvcc has no {name}"));
        };
        if kernel.parameters != reference.parameters {
            return Err(format!("the parameters of {name} differ"));
        }
        // In these releases nvcc gives shared memory 32-bit addresses, and NVRTC 64-bit ones.
        let has_other_addresses = !since(13, 5) && reference.body.contains(".shared");
        let may_differ =
            has_other_addresses || OPTIMISED_OTHERWISE.iter().any(|known| name.contains(known));
        if kernel.body != reference.body && !may_differ {
            return Err(format!("the PTX of {name} differs"));
        }
        let mut counts = counts.lock().unwrap();
        counts.kernels += 1;
        counts.with_same_ptx += usize::from(kernel.body == reference.body);
    }
    Ok(())
}
