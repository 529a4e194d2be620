//! Precompiled headers.
//!
//! NVRTC reuses one even after its headers changed, so each is filed under a key that covers them.
//! It works only in the process that made it. Anything unexpected in the log means a plain compile.

use std::collections::VecDeque;
use std::path::PathBuf;

use rtc::nvrtc::{Compiled, PchStatus};

use super::cuda::Unit;
use super::scratch::Scratch;
use crate::job::Pch;
use crate::util::seal::{Digest, hex};

/// CUB's takes 140 MB of disk.
const KEPT: usize = 2;
const REMEMBERED_FAILURES: usize = 64;
/// NVRTC's default is too small for CUB in some releases. Untouched pages take no memory.
const HEAP: usize = 1 << 30;

#[derive(Debug, Default)]
pub(super) struct Store {
    /// The most recently used is last.
    made: VecDeque<(Digest, PathBuf)>,
    useless: VecDeque<Digest>,
}

impl Store {
    /// The program, the log that a plain compile would give, and whether a header was reused.
    /// `None` if the caller is to compile plainly, as it also must to get an error's exact log.
    pub(super) fn compile(
        &mut self,
        unit: &Unit<'_>,
        pch: &Pch,
        scratch: &Scratch,
    ) -> Option<(Compiled, String, bool)> {
        let made = self
            .made
            .iter()
            .position(|(key, _)| *key == pch.key)
            .and_then(|index| self.made.remove(index));
        let reusing = made.is_some();
        let path = match made {
            Some((_, path)) => path,
            None if pch.create && !self.useless.contains(&pch.key) => {
                if unit.nvrtc.pch_heap_size().ok()? < HEAP {
                    unit.nvrtc.set_pch_heap_size(HEAP).ok()?;
                }
                scratch.folder().ok()?.join(hex(&pch.key) + ".pch")
            }
            None => return None,
        };
        let (option, verb) = if reusing {
            ("use", "using")
        } else {
            ("create", "creating")
        };
        let option = format!("--{option}-pch={}", path.to_str()?);
        let announcement = format!(
            "\"{}\": {verb} precompiled header file \"{}\"\n",
            unit.task.source.name,
            path.display()
        );

        let outcome = unit.compile(&with_stop(&unit.task.source.text, pch.stop)?, &[&option]);
        let log = outcome.as_ref().map_or_else(
            |error| error.log().to_owned(),
            |compiled| compiled.log().unwrap_or_default(),
        );
        // Warnings before the announcement come from the headers, and a reuse would drop them.
        let rest = log
            .strip_prefix(&announcement)
            .filter(|rest| is_plain(rest));
        let status = outcome
            .as_ref()
            .ok()
            .and_then(|compiled| compiled.pch_create_status().ok());
        if rest.is_some() && (reusing || status == Some(PchStatus::Created)) {
            self.made.push_back((pch.key, path));
        } else {
            let _ = std::fs::remove_file(path);
            let needed = outcome
                .as_ref()
                .ok()
                .and_then(|compiled| compiled.pch_heap_size_required().ok());
            match needed.filter(|_| status == Some(PchStatus::HeapExhausted)) {
                Some(needed)
                    if unit
                        .nvrtc
                        .set_pch_heap_size(needed.saturating_mul(2))
                        .is_ok() => {}
                // The header is not to blame for an error in the rest of the source.
                _ if rest.is_some() && outcome.is_err() => {}
                _ => self.useless.push_back(pch.key),
            }
        }
        self.useless
            .drain(..self.useless.len().saturating_sub(REMEMBERED_FAILURES));
        for (_, path) in self.made.drain(..self.made.len().saturating_sub(KEPT)) {
            let _ = std::fs::remove_file(path);
        }
        // The compile that made the header is a whole one, whatever its headers warned of.
        let log = match rest {
            Some(rest) => rest.to_owned(),
            None if reusing => return None,
            None => Some(log.replacen(&announcement, "", 1)).filter(|log| is_plain(log))?,
        };
        Some((outcome.ok()?, log, reusing))
    }
}

fn is_plain(log: &str) -> bool {
    !log.contains("precompiled header") && !log.contains("PCH")
}

/// The source with the header's end marked, so that `#define`s after the includes may differ.
/// Warning 20283 says that `#line` prevents a header, which after its end is not so.
fn with_stop(source: &str, stop: usize) -> Option<String> {
    let (prefix, rest) = source
        .split_at_checked(stop)
        .filter(|(prefix, _)| prefix.ends_with('\n'))?;
    Some(format!(
        "{prefix}#pragma nv_hdrstop\n#pragma nv_diag_suppress 20283\n#line {}\n{rest}",
        prefix.matches('\n').count() + 1
    ))
}
