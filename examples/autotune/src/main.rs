//! Finds the fastest tiling of a matrix product for this machine's GPU.
//!
//! Given an arch such as `sm_80`, it only compiles and prunes, which needs no GPU. A second run finds
//! every variant in the cache.

mod trial;

use std::error::Error;
use std::time::Instant;

use rtc_compiler::{Compiler, Cuda, KernelFacts, Sweep, Variant};

use crate::trial::{Bench, SIZE};

/// Every multiprocessor from `sm_50` on has this many registers, and at least this much shared memory.
const REGISTERS_PER_SM: u32 = 64 << 10;
const SHARED_BYTES_PER_SM: u64 = 64 << 10;
/// With fewer blocks, a multiprocessor has nothing to do while one waits for memory.
const FEWEST_BLOCKS_PER_SM: u32 = 2;

fn main() -> Result<(), Box<dyn Error>> {
    let arch = std::env::args().nth(1);
    let variants = compile(arch.as_deref().unwrap_or("native"))?;

    let mut candidates = Vec::new();
    for variant in &variants {
        let facts = variant.facts()?;
        match reason_to_prune(facts) {
            Some(reason) => println!("pruned {}: {reason}", facts.name),
            None => candidates.push(variant),
        }
    }
    println!("{} are worth timing", candidates.len());
    if arch.is_none() {
        time(&candidates)?;
    }
    Ok(())
}

fn compile(arch: &str) -> rtc_compiler::Result<Vec<Variant>> {
    let request = Cuda::new("matmul.cu", include_str!("matmul.cu")).arch(arch);
    let sweep = Sweep::new(request)
        .instantiate("matmul<{ROWS}, {COLUMNS}, {DEPTH}, {CELL}>")
        .parameter("ROWS", [32, 64, 128])
        .parameter("COLUMNS", [32, 64, 128])
        .parameter("DEPTH", [8, 16, 32])
        .parameter("CELL", [4, 8]);
    let compiler = Compiler::new()?;
    let start = Instant::now();
    let variants = compiler.sweep(&sweep)?;
    println!(
        "{} variants in {:.0?}, {} of them from the cache; workers: {}",
        variants.len(),
        start.elapsed(),
        compiler.stats().hits,
        compiler.stats().workers_started > 0,
    );
    Ok(variants)
}

fn reason_to_prune(facts: &KernelFacts) -> Option<String> {
    let registers = facts.registers? * facts.max_threads_per_block?;
    let shared_bytes = facts.shared_bytes?;
    if facts.local_bytes? > 0 {
        Some("it spills registers".to_owned())
    } else if registers * FEWEST_BLOCKS_PER_SM > REGISTERS_PER_SM {
        Some(format!("a block takes {registers} registers"))
    } else if shared_bytes * u64::from(FEWEST_BLOCKS_PER_SM) > SHARED_BYTES_PER_SM {
        Some(format!(
            "a block takes {shared_bytes} bytes of shared memory"
        ))
    } else {
        None
    }
}

fn time(candidates: &[&Variant]) -> Result<(), Box<dyn Error>> {
    let mut bench = Bench::new()?;
    let mut results = Vec::new();
    for variant in candidates {
        results.push((bench.check_and_time(variant)?, &variant.facts()?.name));
    }
    results.sort();
    println!("all {} gave the right product. The fastest:", results.len());
    for (time, name) in results.iter().take(5) {
        let teraflops = 2.0 * (SIZE as f64).powi(3) / time.as_secs_f64() / 1e12;
        println!("  {name}: {time:.0?}, {teraflops:.1} TFLOP/s");
    }
    Ok(())
}
