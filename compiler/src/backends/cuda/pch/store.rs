//! Making and reusing precompiled headers.
//!
//! NVRTC reuses one even after its headers changed, so each is kept with its manifest, and is used
//! only while that holds. It works only in the process that made it. Anything unexpected in the log
//! means a plain compile.

use std::collections::BTreeSet;
use std::num::NonZero;

use lru::LruCache;
use rtc::nvrtc::{Compiled, Nvrtc, PchStatus};
use tempfile::TempPath;

use super::suitability::{
    can_be_shared, can_repeat_log, has_second_name_for_precompiled_file, should_create_pch,
    uses_any,
};
use super::{NoPch, PchPlan, PchUse};
use crate::Result;
use crate::backends::cuda::call::{Call, PCH_END, Response};
use crate::backends::cuda::opened;
use crate::backends::cuda::staging::folder_for_nvrtc;
use crate::formats::listing::Listing;
use crate::includes::macros::Macro;
use crate::includes::manifest::Manifest;
use crate::includes::scan::prefix;
use crate::includes::text::names::folder_of;
use crate::includes::tracker::Tracker;
use crate::toolkit::file_index::FileIndex;
use crate::util::files;
use crate::util::hash::{Digest, digest_of, random_word};

/// CUB's takes 140 MB of disk.
const KEPT_HEADERS: NonZero<usize> = NonZero::new(2).unwrap();
const REMEMBERED_FAILURES: NonZero<usize> = NonZero::new(64).unwrap();
/// NVRTC's default is too small for CUB in some releases. Untouched pages take no memory.
const HEAP_BYTES: usize = 1 << 30;
/// NVRTC adds this after the first warning of a compile.
const REMARK: &str =
    "Remark: The warnings can be suppressed with \"-diag-suppress <warning-number>\"\n\n";

pub(in crate::backends) struct PchStore {
    made: LruCache<Digest, Pch>,
    /// The headers that proved unfit, for as long as their files stay as they were.
    unfit: LruCache<Digest, Manifest>,
    index: FileIndex,
}

struct Pch {
    path: TempPath,
    manifest: Manifest,
    /// A reuse lists only what follows the header.
    listing: String,
    /// A reuse drops the warnings that the headers raised.
    header_log: String,
}

pub(in crate::backends::cuda) enum PchAttempt {
    /// The response is what a plain compile would give.
    Compiled(Response, PchUse),
    /// The program has errors. The log has them, but is not exactly a plain compile's.
    Failed(Response),
    NotUsed(NoPch),
}

/// A source, divided into what the header holds and the rest.
struct Divided<'a> {
    call: &'a Call<'a>,
    prefix: &'a str,
    /// The macros that get their values only after the header.
    deferred: &'a BTreeSet<String>,
    /// The directives that would define the other macros, the raw ones among them.
    fixed_macros: String,
    /// The prelude's directives, in which a deferred macro has a value that no code can use unnoticed.
    macros: String,
    source: String,
}

impl PchStore {
    pub(in crate::backends) fn new() -> Self {
        Self {
            made: LruCache::new(KEPT_HEADERS),
            unfit: LruCache::new(REMEMBERED_FAILURES),
            index: FileIndex::default(),
        }
    }

    pub(in crate::backends::cuda) fn compile(
        &mut self,
        call: &Call<'_>,
        plan: &PchPlan,
        tracker: &mut Tracker<'_>,
    ) -> Result<PchAttempt> {
        let attempt = self.attempt(call, plan, &plan.varying, plan.reuses, tracker)?;
        if plan.varying.is_empty() || !matches!(attempt, PchAttempt::NotUsed(_)) {
            return Ok(attempt);
        }
        self.attempt(
            call,
            plan,
            &BTreeSet::new(),
            plan.reuses_with_same_defines,
            tracker,
        )
    }

    fn attempt(
        &mut self,
        call: &Call<'_>,
        plan: &PchPlan,
        deferred: &BTreeSet<String>,
        reuses: usize,
        tracker: &mut Tracker<'_>,
    ) -> Result<PchAttempt> {
        let Some(divided) = Divided::new(call, deferred) else {
            return Ok(PchAttempt::NotUsed(NoPch::NoLeadingInclude));
        };
        let key = divided.key(plan);
        let holds = |manifest: &Manifest| {
            manifest
                .first_change_under(&call.task.unit.roots, &self.index)
                .is_none()
        };
        if self.unfit.get(&key).is_some_and(holds) {
            return Ok(PchAttempt::NotUsed(NoPch::Unfit));
        }
        if let Some(pch) = self.made.pop(&key)
            && holds(&pch.manifest)
        {
            let Some(response) = pch.reuse(&divided) else {
                self.unfit.put(key, pch.manifest);
                return Ok(PchAttempt::NotUsed(NoPch::Unfit));
            };
            self.made.put(key, pch);
            return Ok(divided.attempt_of(response, PchUse::Reused));
        }
        if !should_create_pch(&mut tracker.dependencies, reuses) {
            return Ok(PchAttempt::NotUsed(NoPch::TooFewReuses));
        }
        self.create(key, &divided, tracker)
    }

    fn create(
        &mut self,
        key: Digest,
        divided: &Divided<'_>,
        tracker: &mut Tracker<'_>,
    ) -> Result<PchAttempt> {
        let call = divided.call;
        let Some(path) = new_pch_path(call) else {
            return Ok(PchAttempt::NotUsed(NoPch::NoRoom));
        };
        let mut response = divided.run(format!("--create-pch={}", path.display()));
        let facts = opened::note(tracker, call, &response)?;
        if let Ok(compiled) = &response.result
            && grow_exhausted_heap(call.nvrtc, compiled)
        {
            return Ok(PchAttempt::NotUsed(NoPch::NoRoom));
        }
        let before_headers = format!(
            "{}{}{}",
            call.additions, divided.fixed_macros, divided.prefix
        );
        let is_same_program = !uses_any(tracker, &before_headers, divided.deferred);

        let announcement = divided.announcement("creating", &path);
        let mut is_kept = false;
        if let Some((header_log, rest)) = response.log.split_once(&announcement) {
            if is_same_program
                && mentions_no_pch(rest)
                && !facts.has_included_itself
                && can_be_shared(tracker, divided.prefix)
                && can_repeat_log(header_log, &call.layout.program_name)
                && tracker.is_cacheable()
                && tracker.first_change().is_none()
                && let Ok(listing) = &response.listing
            {
                let pch = Pch {
                    path,
                    manifest: tracker.manifest(),
                    listing: listing.clone(),
                    header_log: header_log.to_owned(),
                };
                self.made.put(key, pch);
                is_kept = true;
            }
            response.log = format!("{header_log}{rest}");
        }
        if !is_kept {
            self.unfit.put(key, tracker.manifest());
        }
        // The compile that made the header is a whole one, whether or not the header is kept.
        if !is_same_program || !mentions_no_pch(&response.log) {
            return Ok(PchAttempt::NotUsed(NoPch::Unfit));
        }
        Ok(divided.attempt_of(response, PchUse::Created))
    }
}

impl Pch {
    /// `None` if NVRTC did not take the header as expected.
    fn reuse(&self, divided: &Divided<'_>) -> Option<Response> {
        let mut response = divided.run(format!("--use-pch={}", self.path.display()));
        let announcement = divided.announcement("using", &self.path);
        let rest = response
            .log
            .strip_prefix(&announcement)
            .filter(|rest| mentions_no_pch(rest))?;
        let end_line = format!("{PCH_END}\n");
        let listing = Listing::spliced(&self.listing, &end_line, response.listing.as_ref().ok()?)?;
        if has_second_name_for_precompiled_file(&Listing::parse(&listing)) {
            return None;
        }
        response.log = if self.header_log.contains(REMARK) {
            self.header_log.clone() + &rest.replacen(REMARK, "", 1)
        } else {
            self.header_log.clone() + rest
        };
        response.listing = Ok(listing);
        Some(response)
    }
}

impl<'a> Divided<'a> {
    fn new(call: &'a Call<'a>, deferred: &'a BTreeSet<String>) -> Option<Self> {
        let (prefix, rest) = call.source.split_at(prefix::end(call.source)?);
        let fixed = call
            .task
            .unit
            .macros
            .iter()
            .filter(|each| !deferred.contains(each.name()));
        let fixed_macros = fixed.map(Macro::as_directive).collect();
        let mut macros = String::new();
        let mut redefinitions = String::new();
        for each in call.macros_after_builtins() {
            let name = each.name();
            if deferred.contains(name) {
                // Token pasting can make a name that no text mentions. `@` is an error in any code.
                macros += &format!("#define {name} @\n");
                redefinitions += &format!("#undef {name}\n{}", each.as_directive());
            } else {
                macros += &each.as_directive();
            }
        }
        // Warning 20283 says that `#line` prevents a header, which after its end is not so.
        let source = format!(
            "{prefix}#pragma nv_hdrstop\n\
             #pragma nv_diag_suppress 20283\n\
             #include <{PCH_END}>\n\
             {redefinitions}\
             #line {} \"{}\"\n\
             {rest}",
            prefix.matches('\n').count() + 1,
            call.task.unit.source_name(),
        );
        Some(Self {
            call,
            prefix,
            deferred,
            fixed_macros,
            macros,
            source,
        })
    }

    /// Covers all that goes into the header but the files on disk.
    fn key(&self, plan: &PchPlan) -> Digest {
        let call = self.call;
        let layout = call.layout;
        let in_memory: Vec<_> = layout
            .in_memory
            .iter()
            .map(|(name, header)| (name, &header.text))
            .collect();
        let files = (&layout.options, in_memory, folder_of(&layout.program_name));
        // Another seed still reuses a header.
        let mut options = call.options.clone();
        options.retain(|option| !option.starts_with("-frandom-seed"));
        digest_of(&(plan.key, files, options, &call.additions, &self.macros))
    }

    fn run(&self, pch_option: String) -> Response {
        self.call
            .run_with(&self.source, &self.macros, Some(pch_option))
    }

    fn attempt_of(&self, response: Response, pch_use: PchUse) -> PchAttempt {
        // A macro from before the header's end would be reported where the header was made.
        let has_own_macros = self.prefix.contains("define") || !self.deferred.is_empty();
        if response.result.is_err() {
            PchAttempt::Failed(response)
        } else if has_own_macros && response.log.contains("(declared at") {
            PchAttempt::NotUsed(NoPch::InexactLog)
        } else {
            PchAttempt::Compiled(response, pch_use)
        }
    }

    fn announcement(&self, verb: &str, path: &TempPath) -> String {
        let program_name = &self.call.layout.program_name;
        format!(
            "\"{program_name}\": {verb} precompiled header file \"{}\"\n",
            path.display()
        )
    }
}

/// Makes NVRTC ready to create a header, and gives a path for it.
fn new_pch_path(call: &Call<'_>) -> Option<TempPath> {
    let folder = folder_for_nvrtc(call.scratch).ok()?;
    // NVRTC maps the file, so running out of room would end the process.
    if files::free_bytes(folder).is_some_and(|free| free < HEAP_BYTES as u64) {
        return None;
    }
    if call.nvrtc.pch_heap_size().ok()? < HEAP_BYTES {
        call.nvrtc.set_pch_heap_size(HEAP_BYTES).ok()?;
    }
    let path = folder.join(random_word() + ".pch");
    TempPath::try_from_path(path).ok()
}

/// Whether the header did not fit NVRTC's heap, which is now large enough for the next compile.
fn grow_exhausted_heap(nvrtc: &Nvrtc, compiled: &Compiled) -> bool {
    if !matches!(compiled.pch_create_status(), Ok(PchStatus::HeapExhausted)) {
        return false;
    }
    let needed = compiled.pch_heap_size_required();
    needed.is_ok_and(|bytes| nvrtc.set_pch_heap_size(bytes.saturating_mul(2)).is_ok())
}

fn mentions_no_pch(log: &str) -> bool {
    !log.contains("precompiled header") && !log.contains("PCH")
}
