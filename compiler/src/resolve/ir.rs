//! Resolving NVVM IR, and refusing the modules that libNVVM would die on or misread.

use super::options::RawOptions;
use super::{Resolved, Resolver, key};
use crate::formats::bitcode;
use crate::job::{Blob, Job, NvvmTask, Task, flags};
use crate::model::request::Codegen;
use crate::source::{SourceFile, decode, printable};
use crate::util::files;
use crate::util::seal::Bytes;
use crate::{Emit, Error, Nvvm, Result, limits};

pub(crate) const DATA_LAYOUT: &str = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64";

impl Resolver {
    pub(super) fn nvvm(&self, request: &Nvvm) -> Result<Resolved> {
        let libraries = self.setup()?.libraries.clone();
        let raw = RawOptions::read(&request.common.options)?;
        let (mut modules, mut sources, mut read, mut size) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for module in &request.modules {
            let shown = module.name();
            let bytes = module.contents(limits::SOURCE_BYTES, &mut read)?;
            size += bytes.len() as u64;
            files::within(
                limits::SOURCE_BYTES,
                size,
                format_args!("the IR, at {shown},"),
            )?;
            let text = check_module(&shown, &bytes)?;
            let name = printable(&shown);
            modules.push(Blob {
                name: name.clone(),
                bytes: text.as_ref().map_or(bytes, Bytes::from),
            });
            sources.push(SourceFile {
                name: name.into(),
                shown,
                text: text.unwrap_or_default().into(),
            });
        }

        let target = self.target(&Codegen {
            lto: request.codegen.lto || raw.lto,
            ..request.codegen.clone()
        })?;
        let assembles = target
            .archs
            .iter()
            .any(|&arch| target.piece(arch) == Emit::Cubin);
        if target.emit == Emit::OptixIr || (assembles && target.relocatable) {
            return Err(Error::input(
                "NVVM IR gives neither OptiX IR nor a relocatable cubin. Emit PTX or LTO-IR.",
            ));
        }
        let tuning = request.codegen.tuning;
        let mut options = flags([
            (tuning.fast_math, "-ftz=1"),
            (tuning.fast_math, "-prec-div=0"),
            (tuning.fast_math, "-prec-sqrt=0"),
            (tuning.debug, "-g"),
            (tuning.debug, "-opt=0"),
            (tuning.line_info && !tuning.debug, "-generate-line-info"),
        ]);
        options.extend(raw.passed);
        let task = Task::Nvvm(NvvmTask {
            target,
            modules,
            libdevice: request.libdevice,
            options,
            tuning,
        });
        let mut toolkit_read = Vec::new();
        let surroundings =
            self.surroundings(&task, &libraries, Vec::new(), false, &mut toolkit_read);
        let key = surroundings
            .filter(|_| !raw.has_effects)
            .map(|surroundings| key::key(&task, &surroundings));
        Ok(Resolved {
            job: Job {
                task,
                libraries,
                pch: None,
            },
            key,
            sources,
            read,
            toolkit_read,
            inputs: Vec::new(),
            warnings: Vec::new(),
        })
    }
}

/// Gives the module's text, decoded, unless it is bitcode.
pub(crate) fn check_module(name: &str, bytes: &[u8]) -> Result<Option<String>> {
    let refuse = |problem: String| Err(Error::input(format!("{name} {problem}")));
    if let Some(kind) = rtc::InputKind::detect(bytes).filter(|&kind| kind != rtc::InputKind::Ptx) {
        return refuse(format!("is {kind}, not NVVM IR. Link it instead."));
    }
    let (text, triple, layout) = if bitcode::is_bitcode(bytes) {
        let Some(header) = bitcode::header(bytes) else {
            return refuse(
                "is bitcode that is cut short or damaged. Build or copy it again.".into(),
            );
        };
        (None, header.triple, header.layout)
    } else {
        let text = decode(name, bytes)?.into_owned();
        if text.trim().is_empty() {
            return refuse("is empty".into());
        }
        let (triple, layout) = (
            target_line(&text, "triple"),
            target_line(&text, "datalayout"),
        );
        (Some(text), triple, layout)
    };
    if let Some(triple) = triple.filter(|triple| !triple.starts_with("nvptx64")) {
        return refuse(format!(
            "is IR for the triple {triple:?}. Build it for nvptx64-nvidia-cuda."
        ));
    }
    // Letters, then numbers with colons between them.
    let is_sound = |part: &str| {
        let numbers = part.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        numbers.len() < part.len()
            && (part.starts_with("m:")
                || numbers
                    .bytes()
                    .all(|byte| byte == b':' || byte.is_ascii_digit()))
    };
    match layout
        .as_deref()
        .filter(|layout| !layout.is_empty())
        .and_then(|layout| layout.split('-').find(|part| !is_sound(part)))
    {
        Some(part) => refuse(format!(
            "has a malformed data layout, at {part:?}. NVVM's is {DATA_LAYOUT:?}."
        )),
        None => Ok(text),
    }
}

/// The string of the last `target {what} = "…"`.
fn target_line(text: &str, what: &str) -> Option<String> {
    let value = |line: &str| {
        let line = line
            .trim_start()
            .strip_prefix("target")?
            .trim_start()
            .strip_prefix(what)?;
        Some(line.split('"').nth(1)?.to_owned())
    };
    text.lines().rev().find_map(value)
}

/// The version in a text module's `!nvvmir.version`.
pub(crate) fn declared_version(module: &[u8]) -> Option<rtc::Version> {
    let text = str::from_utf8(module).ok()?;
    let list = |name: &str| {
        let body = text.lines().find_map(|line| {
            line.trim_start()
                .strip_prefix(name)?
                .trim_start()
                .strip_prefix('=')
        })?;
        Some(body.split_once('{')?.1.split(['}', ',']).map(str::trim))
    };
    let mut numbers = list(list("!nvvmir.version")?.next()?)?
        .map(|item| item.strip_prefix("i32")?.trim().parse().ok());
    Some(rtc::Version::new(numbers.next()??, numbers.next()??))
}
