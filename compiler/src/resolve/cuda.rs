//! Resolving CUDA C++.

use super::options::{RawOptions, definitions, stays_on_its_line};
use super::{Resolved, Resolver, key};
use crate::job::{CudaTask, Job, Pch, Task, flags};
use crate::model::request::Codegen;
use crate::source::standard::{self, INT128_NAMES};
use crate::source::{Language, Snapshot, ToolkitWalk, scan};
use crate::toolkit::setup::{distinct_folders, option_path};
use crate::util::seal::{Digest, digest_of};
use crate::{Cuda, Dialect, Result};

/// Headers of this many bytes, such as CUB's, repay a precompiled header at its first reuse.
const HEAVY_HEADERS: u64 = 2 << 20;
/// Below this, as with a kernel's own small headers, one never pays.
const LIGHT_HEADERS: u64 = 256 << 10;
const REUSES_FOR_LIGHT_HEADERS: usize = 8;

impl Resolver {
    pub(super) fn cuda(&self, request: &Cuda) -> Result<Resolved> {
        let setup = self.setup()?;
        let raw = RawOptions::read(&request.common.options)?;
        let (early, late): (Vec<_>, Vec<_>) = request
            .code
            .defines
            .iter()
            .cloned()
            .partition(|(name, _)| steers_builtins(name));
        let late = definitions(&late)?;
        let mut outside = definitions(&early)? + &late + &raw.definitions;
        for expression in &request.expressions {
            stays_on_its_line("the expression to instantiate", expression)?;
            outside += &format!("({expression})\n");
        }

        let include_dirs = distinct_folders(
            [&request.code.include_dirs, &raw.include_dirs],
            &setup.include_dirs,
        );
        let toolkit = ToolkitWalk::new(&setup.include_dirs, self.files());
        let mut snapshot = Snapshot::new(&request.code, &include_dirs, Language::Cuda(toolkit))?;
        let mut pre_includes = raw
            .pre_includes
            .iter()
            .map(|name| snapshot.pre_include(name))
            .collect::<Result<Vec<_>>>()?;
        snapshot.follow(&outside)?;
        pre_includes.splice(..0, snapshot.prelude(&late)?);

        let mut target = self.target(&Codegen {
            lto: request.codegen.lto || raw.lto,
            ..request.codegen.clone()
        })?;
        let raw_relocatable = raw.has(&[
            "rdc",
            "relocatable-device-code",
            "dc",
            "device-c",
            "ewp",
            "extensible-whole-program",
        ]);
        let uses_int128 = INT128_NAMES
            .iter()
            .any(|name| snapshot.mentioned.contains(name));
        let mut options = typed_options(
            request,
            &raw,
            target.relocatable && !raw_relocatable,
            uses_int128,
        );
        target.relocatable |= raw_relocatable;
        options.extend(
            early
                .iter()
                .map(|(name, value)| format!("-D{name}={value}")),
        );
        options.extend(
            pre_includes
                .iter()
                .map(|name| format!("--pre-include={name}")),
        );
        options.extend(raw.passed.iter().cloned());
        let unsure = snapshot.unsure || raw.has_effects;
        for folder in include_dirs.iter().filter(|_| unsure) {
            options.push(format!("--include-path={}", option_path(folder)?));
        }
        options.extend(
            setup
                .include_dirs
                .iter()
                .map(|folder| format!("--include-path={folder}")),
        );

        let toolkit_headers = snapshot
            .toolkit()
            .map(|toolkit| std::mem::take(&mut toolkit.reached))
            .unwrap_or_default();
        let toolkit_bytes: u64 = toolkit_headers
            .iter()
            .map(|(_, known)| known.stamp.size)
            .sum();
        let mut headers = snapshot.rewritten;
        let source = headers.remove(0);
        headers.extend(snapshot.supplied);
        let task = Task::Cuda(CudaTask {
            target,
            source,
            headers,
            options,
            expressions: request.expressions.clone(),
        });

        let tuning = request.codegen.tuning;
        let records_paths = tuning.debug || tuning.line_info || raw.records_paths();
        let mut toolkit_read = Vec::new();
        let surroundings = self.surroundings(
            &task,
            &setup.libraries,
            toolkit_headers,
            records_paths,
            &mut toolkit_read,
        );
        let surroundings = surroundings.filter(|_| !unsure && !snapshot.uses_clock);
        let pch = match (&task, &surroundings) {
            // Debug information would name the file that the header was made from.
            (Task::Cuda(task), Some(surroundings)) if !records_paths => {
                pch(task, surroundings, toolkit_bytes)
            }
            _ => None,
        };
        Ok(Resolved {
            key: surroundings.map(|surroundings| key::key(&task, &surroundings)),
            job: Job {
                task,
                libraries: setup.libraries.clone(),
                pch,
            },
            sources: snapshot.files,
            read: snapshot.read,
            toolkit_read,
            inputs: Vec::new(),
            warnings: Vec::new(),
        })
    }
}

/// A `-D` also rewrites NVRTC's built-in header, so that `T=float` breaks its templates. Only the
/// macros that are meant for that header go there, and the others after it.
fn steers_builtins(name: &str) -> bool {
    name == "NDEBUG" || name.starts_with('_') || name.starts_with("CUDA")
}

/// A raw option wins over the typed one that it repeats: NVRTC 11.8 would refuse both.
fn typed_options(
    request: &Cuda,
    raw: &RawOptions,
    relocatable: bool,
    uses_int128: bool,
) -> Vec<String> {
    let tuning = request.codegen.tuning;
    let dialect = match request.dialect {
        Dialect::Cpp11 => "-std=c++11",
        Dialect::Cpp14 => "-std=c++14",
        Dialect::Cpp17 => "-std=c++17",
        Dialect::Cpp20 => "-std=c++20",
        Dialect::Cpp23 => "-std=c++23",
    };
    let mut options = flags([
        (!raw.has(&["std"]), dialect),
        (relocatable, "-rdc=true"),
        (
            tuning.fast_math && !raw.has(&["use_fast_math"]),
            "-use_fast_math",
        ),
        (tuning.debug && !raw.has(&["G", "device-debug"]), "-G"),
        (
            tuning.line_info && !tuning.debug && !raw.records_paths(),
            "-lineinfo",
        ),
        (
            request.default_device
                && !raw.has(&["default-device", "device-as-default-execution-space"]),
            "-default-device",
        ),
        (
            uses_int128 && cfg!(unix) && !raw.has(&["device-int128"]),
            "-device-int128",
        ),
    ]);
    options.extend(
        tuning
            .max_registers
            .filter(|_| !raw.has(&["maxrregcount"]))
            .map(|count| format!("-maxrregcount={count}")),
    );

    options
}

fn pch(task: &CudaTask, surroundings: &Digest, toolkit_bytes: u64) -> Option<Pch> {
    let own_bytes: u64 = task
        .headers
        .iter()
        .map(|header| header.text.len() as u64)
        .sum();
    let pays_after = match toolkit_bytes + own_bytes {
        HEAVY_HEADERS.. => 1,
        LIGHT_HEADERS.. => REUSES_FOR_LIGHT_HEADERS,
        _ => return None,
    };
    let stop = scan(&task.source.text)
        .prefix_end
        .filter(|_| task.target.archs.len() == 1)?;
    let prefix = task.source.text.get(..stop)?;
    // A header that expands this, or includes the source again, ties the result to one source.
    let is_tied = |text: &str| {
        text.contains("__BASE_FILE__")
            || text.contains(&format!("include \"{}\"", task.source.name))
    };
    let own_headers = task.headers.iter().filter(|header| {
        standard::header(&header.name).is_none_or(|supplied| supplied.text != header.text)
    });
    if own_headers
        .map(|header| &*header.text)
        .chain([prefix])
        .any(|text| is_tied(text) || has_lasting_pragma(text))
    {
        return None;
    }
    // Files that share their includes seldom share the comment above them.
    let directives: Vec<_> = crate::source::without_comments(prefix);
    let key = digest_of(&(
        &task.target,
        &task.headers,
        &task.options,
        directives,
        surroundings,
    ));
    Some(Pch {
        key,
        stop,
        pays_after,
        create: false,
    })
}

/// A precompiled header forgets some pragmas: after `#pragma pack(1)`, a reuse lays structs out
/// differently. Only those that are known to be kept, or to affect just the next line, are safe.
fn has_lasting_pragma(text: &str) -> bool {
    const SAFE: [&str; 6] = [
        "once",
        "unroll",
        "nv_diag",
        "nv_exec_check_disable",
        "hd_warning_disable",
        "warning",
    ];
    let is_safe = |tail: &str| {
        SAFE.iter().any(|safe| {
            tail.trim_start_matches([' ', '\t', '(', '"'])
                .starts_with(safe)
        })
    };
    ["pragma", "Pragma"].iter().any(|word| {
        text.match_indices(word)
            .any(|(at, _)| !is_safe(&text[at + word.len()..]))
    })
}
