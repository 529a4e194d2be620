//! The spills that ptxas reports with `-v`. A cubin does not record how many bytes they are.
//!
//! ```text
//! ptxas info    : Compiling entry function 'gemm' for 'sm_90'
//! ptxas info    : Function properties for gemm
//! ptxas         .     88 bytes stack frame, 84 bytes spill stores, 84 bytes spill loads
//! ```

use std::collections::HashMap;

use crate::{Arch, Kernel};

#[derive(Clone, Copy)]
struct Spills {
    store_bytes: u64,
    load_bytes: u64,
}

/// Gives each of `kernels` the spills that `log` reports for it.
pub fn add_spills(log: &str, kernels: &mut [Kernel]) {
    let lines: Vec<&str> = log.lines().collect();
    let mut reported = HashMap::new();
    for report in lines.windows(3) {
        if let Some((symbol, arch)) = compiled_kernel(report[0])
            && report[1].ends_with(&format!("Function properties for {symbol}"))
            && let Some(spills) = spills_in(report[2])
        {
            reported.insert((symbol, arch), spills);
        }
    }
    for kernel in kernels {
        if let Some(spills) = reported.get(&(kernel.symbol.as_str(), kernel.arch)) {
            kernel.spill_store_bytes = Some(spills.store_bytes);
            kernel.spill_load_bytes = Some(spills.load_bytes);
        }
    }
}

fn compiled_kernel(line: &str) -> Option<(&str, Arch)> {
    let (_, rest) = line.split_once("Compiling entry function '")?;
    let (symbol, arch) = rest.strip_suffix('\'')?.split_once("' for '")?;
    Some((symbol, Arch::parse(arch)?))
}

fn spills_in(line: &str) -> Option<Spills> {
    Some(Spills {
        store_bytes: number_before(line, " bytes spill stores")?,
        load_bytes: number_before(line, " bytes spill loads")?,
    })
}

fn number_before(line: &str, label: &str) -> Option<u64> {
    let (before, _) = line.split_once(label)?;
    before.rsplit(' ').next()?.parse().ok()
}
