//! `rtc cache`.

use indicatif::HumanBytes;
use rtc_compiler::Compiler;
use serde::Serialize;

use crate::args::CacheCommand;
use crate::failure::Failure;
use crate::tiers::{DiskTier, RemoteTier};
use crate::{json, stdio};

/// The field names are the keys of `rtc cache stats --json`.
#[derive(Serialize)]
struct CacheStats {
    #[serde(flatten)]
    disk: Option<DiskTier>,
    remote_cache: Option<RemoteTier>,
}

pub(crate) fn run(command: &CacheCommand) -> Result<(), Failure> {
    let compiler = Compiler::new()?;
    let text = match command {
        CacheCommand::Stats { json: true } => json::compact(&read_stats(&compiler)?),
        CacheCommand::Stats { json: false } => describe(&read_stats(&compiler)?),
        CacheCommand::Clear => {
            let disk = DiskTier::of(&compiler).ok_or_else(no_disk)?;
            compiler.clear_cache()?;
            let size = HumanBytes(disk.bytes);
            format!(
                "removed {} entries ({size}) from {}",
                disk.entries, disk.dir
            )
        }
    };
    stdio::print(&format!("{text}\n"))
}

fn read_stats(compiler: &Compiler) -> Result<CacheStats, Failure> {
    let disk = DiskTier::of(compiler);
    let remote = RemoteTier::of(compiler);
    if disk.is_none() && remote.is_none() {
        return Err(no_disk());
    }
    Ok(CacheStats {
        disk,
        remote_cache: remote,
    })
}

fn no_disk() -> Failure {
    Failure::Runtime(
        "there is no cache on disk: RTC_CACHE_SIZE is 0, or there is no home folder. \
         Set RTC_CACHE_DIR."
            .into(),
    )
}

fn describe(stats: &CacheStats) -> String {
    let mut lines = Vec::new();
    match &stats.disk {
        Some(disk) => {
            lines.push(format!("folder   {}", disk.describe_folder()));
            lines.push(format!("entries  {}", disk.entries));
            lines.push(format!("size     {}", disk.describe_size()));
        }
        None => lines.push("folder   none".to_owned()),
    }
    if let Some(remote) = &stats.remote_cache {
        lines.push(format!("remote   {}", remote.describe()));
    }
    lines.join("\n")
}
