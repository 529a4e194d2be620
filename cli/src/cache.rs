//! `rtc cache`.

use indicatif::HumanBytes;
use rtc_compiler::Compiler;
use serde::Serialize;

use crate::args::CacheCommand;
use crate::failure::Failure;
use crate::{json, stdio};

/// The field names are the keys of `rtc cache stats --json`.
#[derive(Serialize)]
struct CacheStats {
    dir: String,
    entries: u64,
    bytes: u64,
    limit: u64,
    trusted: bool,
    problem: Option<String>,
}

pub(crate) fn run(command: &CacheCommand) -> Result<(), Failure> {
    let compiler = Compiler::new()?;
    let stats = read_stats(&compiler)?;
    let text = match command {
        CacheCommand::Stats { json: true } => json::compact(&stats),
        CacheCommand::Stats { json: false } => describe(&stats),
        CacheCommand::Clear => {
            compiler.clear_cache()?;
            let size = HumanBytes(stats.bytes);
            format!(
                "removed {} entries ({size}) from {}",
                stats.entries, stats.dir
            )
        }
    };
    stdio::print(&format!("{text}\n"))
}

fn read_stats(compiler: &Compiler) -> Result<CacheStats, Failure> {
    let Some(usage) = compiler.cache_usage() else {
        return Err(Failure::Runtime(
            "there is no cache on disk: RTC_CACHE_SIZE is 0, or there is no home folder. \
             Set RTC_CACHE_DIR."
                .into(),
        ));
    };
    Ok(CacheStats {
        dir: usage.dir.display().to_string(),
        entries: usage.entries,
        bytes: usage.bytes,
        limit: usage.limit,
        trusted: usage.trusted,
        problem: usage.problem,
    })
}

fn describe(stats: &CacheStats) -> String {
    let warning = match &stats.problem {
        Some(problem) => format!(" (not used: {problem})"),
        None => String::new(),
    };
    let lines = [
        format!("folder   {}{warning}", stats.dir),
        format!("entries  {}", stats.entries),
        format!(
            "size     {} of {}",
            HumanBytes(stats.bytes),
            HumanBytes(stats.limit)
        ),
    ];
    lines.join("\n")
}
