//! `rtc cache`.

use indicatif::HumanBytes;
use rtc_compiler::Compiler;
use serde_json::json;

use crate::args::CacheCommand;
use crate::stop::{Stop, print};

pub(crate) fn run(command: &CacheCommand) -> Result<(), Stop> {
    let compiler = Compiler::new()?;
    let usage = compiler.cache_usage().ok_or_else(|| {
        Stop::Failed("there is no cache on disk: RTC_CACHE_SIZE is 0, or there is no home folder. Set RTC_CACHE_DIR.".into())
    })?;
    let (dir, entries) = (usage.dir.to_string_lossy(), usage.entries);
    let text = match command {
        CacheCommand::Stats { json: true } => {
            json!({ "dir": dir, "entries": entries, "bytes": usage.bytes, "limit": usage.limit, "trusted": usage.trusted }).to_string()
        }
        CacheCommand::Stats { json: false } => {
            let ignored = if usage.trusted { "" } else { " (not used: another user owns it, or everyone can write to it)" };
            format!("folder   {dir}{ignored}\nentries  {entries}\nsize     {} of {}", HumanBytes(usage.bytes), HumanBytes(usage.limit))
        }
        CacheCommand::Clear => {
            compiler.clear_cache()?;
            format!("removed {entries} entries ({}) from {dir}", HumanBytes(usage.bytes))
        }
    };
    print(format!("{text}\n").as_bytes())
}
