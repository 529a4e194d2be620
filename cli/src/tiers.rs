//! The tiers of the cache, as `rtc info` and `rtc cache stats` show them. The field names are the keys
//! of their JSON.

use indicatif::HumanBytes;
use rtc_compiler::Compiler;
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct DiskTier {
    pub(crate) dir: String,
    pub(crate) entries: u64,
    pub(crate) bytes: u64,
    limit: u64,
    trusted: bool,
    problem: Option<String>,
}

#[derive(Serialize)]
pub(crate) struct RemoteTier {
    url: String,
    read_only: bool,
    authenticated: bool,
    answers: bool,
    problem: Option<String>,
}

impl DiskTier {
    pub(crate) fn of(compiler: &Compiler) -> Option<Self> {
        let usage = compiler.cache_usage()?;
        Some(Self {
            dir: usage.dir.display().to_string(),
            entries: usage.entries,
            bytes: usage.bytes,
            limit: usage.limit,
            trusted: usage.trusted,
            problem: usage.problem,
        })
    }

    pub(crate) fn describe_folder(&self) -> String {
        match &self.problem {
            Some(problem) => format!("{} (not used: {problem})", self.dir),
            None => self.dir.clone(),
        }
    }

    pub(crate) fn describe_size(&self) -> String {
        format!("{} of {}", HumanBytes(self.bytes), HumanBytes(self.limit))
    }
}

impl RemoteTier {
    pub(crate) fn of(compiler: &Compiler) -> Option<Self> {
        let status = compiler.remote_cache_status()?;
        Some(Self {
            url: status.url,
            read_only: status.read_only,
            authenticated: status.authenticated,
            answers: status.problem.is_none(),
            problem: status.problem,
        })
    }

    pub(crate) fn describe(&self) -> String {
        let mode = if self.read_only {
            "read-only"
        } else {
            "read and write"
        };
        let trust = if self.authenticated {
            "authenticated"
        } else {
            "not authenticated"
        };
        match &self.problem {
            Some(problem) => format!("{} ({mode}, {trust}) does not answer: {problem}", self.url),
            None => format!("{} ({mode}, {trust}) answers", self.url),
        }
    }
}
