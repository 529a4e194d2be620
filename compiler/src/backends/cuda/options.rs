//! NVRTC's options, and the seed of the random number in its internal symbols.

use std::collections::BTreeSet;

use rtc::Version;

use super::CudaTask;
use crate::backends::options::{Options, for_assembler, has_named, with_werror_for};
use crate::includes::host_headers::is_predefined;
use crate::includes::macros::Macro;
use crate::includes::tracker::Tracker;
use crate::model::target::Target;
use crate::util::hash::{Digest, digest_of};
use crate::{Arch, Cuda, Dialect, Emit};

pub(super) const RELOCATABLE: &[&str] = &[
    "rdc",
    "relocatable-device-code",
    "dc",
    "device-c",
    "ewp",
    "extensible-whole-program",
];
pub(super) const LINE_INFO: &[&str] = &["G", "g", "device-debug", "lineinfo", "generate-line-info"];
const DEFAULT_DEVICE: &[&str] = &["default-device", "device-as-default-execution-space"];
/// Keeps NVRTC from quoting a source line with each diagnostic.
pub(super) const BRIEF: &str = "--brief-diagnostics=true";
const FIRST_THAT_QUOTES_LINES: Version = Version::new(12, 1);
/// The first release with `-frandom-seed` and `-no-cache`.
const FIRST_WITH_SEED: Version = Version::new(12, 9);

/// A raw option wins over the typed one that it repeats, since NVRTC 11.8 would refuse both.
pub(super) fn typed(request: &Cuda, target: &Target, raw: &Options) -> Vec<String> {
    let tuning = request.codegen.tuning;
    let mut options = Vec::new();
    let mut add = |option: &str, raw_names: &[&str]| {
        if !raw.has(raw_names) {
            options.push(option.to_owned());
        }
    };
    add(dialect_option(request.dialect), &["std"]);
    if target.relocatable {
        add("-rdc=true", RELOCATABLE);
    }
    if target.emit == Emit::TileIr {
        add("-enable-tile", &["enable-tile", "tile-only"]);
    }
    if tuning.fast_math {
        add("-use_fast_math", &["use_fast_math"]);
    }
    if tuning.debug {
        add("-G", &["G", "device-debug"]);
    } else if tuning.line_info {
        add("-lineinfo", LINE_INFO);
    }
    if request.default_device {
        add("-default-device", DEFAULT_DEVICE);
    }
    if let Some(count) = tuning.max_registers {
        add(&format!("-maxrregcount={count}"), &["maxrregcount"]);
    }
    options
}

fn dialect_option(dialect: Dialect) -> &'static str {
    match dialect {
        Dialect::Cpp11 => "-std=c++11",
        Dialect::Cpp14 => "-std=c++14",
        Dialect::Cpp17 => "-std=c++17",
        Dialect::Cpp20 => "-std=c++20",
        Dialect::Cpp23 => "-std=c++23",
    }
}

/// Every option for one arch, but those that say where files are.
pub(super) fn for_piece(
    task: &CudaTask,
    arch: Arch,
    kind: Emit,
    release: Version,
    seed: u32,
) -> Vec<String> {
    // A real arch also runs the assembler. That finds a variant which would spoil the others' PTX.
    let arch = match kind {
        Emit::Cubin => arch,
        Emit::Ptx if task.has_variants => arch.to_real(),
        _ => arch.to_virtual(),
    };
    let mut options = vec![format!("-arch={arch}")];
    match kind {
        Emit::LtoIr => options.push("-dlto".to_owned()),
        Emit::OptixIr => options.push("-optix-ir".to_owned()),
        _ => {}
    }
    let mut add_default = |name: &str, value: &str| {
        if !has_named(&task.options, name) {
            options.push(format!("-{name}{value}"));
        }
    };
    add_default("modify-stack-limit", "=false");
    if release >= FIRST_WITH_SEED {
        // NVIDIA's cache spares only the back end, and costs an initialised driver.
        add_default("no-cache", "");
        add_default("frandom-seed", &format!("={seed}"));
    }
    options.extend(with_werror_for(release, &task.options));
    for each in &task.unit.macros {
        if !follows_builtins(each) {
            options.push(each.as_option());
        }
    }
    options
}

/// libcu++ unrolls its templates 16 deep for NVRTC and 10 deep for nvcc. The code is the same, and the
/// lower limit halves the time that its headers take. `None` if the user sets the limit.
pub(super) fn unroll_limit(tracker: &mut Tracker<'_>) -> Option<String> {
    const NAME: &str = "_CCCL_META_UNROLL_LIMIT";

    let dependencies = &tracker.dependencies;
    if dependencies
        .unit
        .macros
        .iter()
        .any(|each| each.name() == NAME)
    {
        return None;
    }
    let defining = dependencies
        .files()
        .find(|file| file.scan.defined_macros.contains(NAME));
    if let Some(file) = defining {
        // The compiler may never open this file, yet the result now depends on it.
        if let Some(digest) = file.digest {
            tracker.note_digest(&file.location.clone(), Some(digest));
        }
        return None;
    }
    Some(format!("-D{NAME}=10"))
}

/// Whether a macro is defined after NVRTC's built-in header. A `-D` also rewrites that header, so
/// that `T=float` breaks its templates. Only the macros that are meant for it go there.
pub(super) fn follows_builtins(each: &Macro) -> bool {
    let name = each.name();
    // These describe a host compiler, which that header would then take itself to be read by.
    if matches!(each, Macro::Typed { .. } | Macro::Raw(_)) && is_predefined(name) {
        return true;
    }
    let steers_builtins = name == "NDEBUG" || name.starts_with('_') || name.starts_with("CUDA");
    matches!(each, Macro::Typed { .. }) && !steers_builtins
}

/// NVRTC lists only the arch that it is compiling for, and CUB makes its namespace from the list. So a
/// kernel would have another symbol for each arch of a fatbin. A `-D` does not change this macro.
pub(super) fn arch_list_directives(archs: &[Arch]) -> String {
    let numbers = BTreeSet::from_iter(archs.iter().map(|arch| arch.number() * 10));
    if numbers.len() < 2 {
        return String::new();
    }
    let list = Vec::from_iter(numbers.iter().map(u32::to_string)).join(",");
    format!("#undef __CUDA_ARCH_LIST__\n#define __CUDA_ARCH_LIST__ {list}\n")
}

/// Whether `text` has enough in long lines for a log to become huge. NVRTC quotes the whole line with each
/// diagnostic, so a table on one line makes its log grow with the square of the table's length.
pub(crate) fn has_long_lines(text: &str) -> bool {
    const LONG_LINE_BYTES: u64 = 1000;
    const MOST_SQUARED_BYTES: u64 = 5000 * 5000;

    let lengths = text.lines().map(|line| line.len() as u64);
    let long_lengths = lengths.filter(|&length| length > LONG_LINE_BYTES);
    long_lengths.map(|length| length * length).sum::<u64>() > MOST_SQUARED_BYTES
}

/// Whether [`BRIEF`] can be added to `options`.
pub(super) fn can_be_brief(options: &[String], release: Version) -> bool {
    release >= FIRST_THAT_QUOTES_LINES
        && !has_named(options, "brief-diagnostics")
        && !has_named(options, "brief-diag")
}

impl CudaTask {
    pub(super) fn has_default_device(&self) -> bool {
        let mut names = DEFAULT_DEVICE.iter();
        names.any(|name| has_named(&self.options, name))
    }

    /// Whether the dialect is C++20 or a later one. Its option is the only one that ends in such a name.
    pub(super) fn has_cpp20(&self) -> bool {
        let mut options = self.options.iter();
        options.any(|option| option.ends_with("c++20") || option.ends_with("c++23"))
    }

    /// Whether tile kernels are compiled and then left out of the image, which nobody asked for.
    pub(crate) fn drops_tile_kernels(&self) -> bool {
        self.target.emit != Emit::TileIr
            && has_named(&self.options, "enable-tile")
            && !has_named(&self.options, "simt-only")
    }

    /// Whether the image, or another input of a link, may need a declaration that no kernel reaches.
    pub(super) fn needs_whole_text(&self) -> bool {
        self.target.relocatable
            || self.target.lto
            || self.target.emit == Emit::OptixIr
            || self.has_line_info
            || self.has_options_with_effects
            || has_named(&self.options, "enable-tile")
    }

    /// Whether the image or its log may differ for two texts with the same tokens, or may not be made in parts.
    pub(super) fn needs_more_than_tokens(&self) -> bool {
        let has = |name| has_named(&self.options, name);
        self.needs_whole_text()
            || has("opt-info")
            || has("optimization-info")
            || has("fdevice-syntax-only")
    }

    pub(in crate::backends) fn assembler_options(&self) -> Vec<String> {
        for_assembler(&self.options, None)
    }
}

/// Internal symbols hold a random number, which must differ between the inputs of one link.
pub(super) fn seed(task: &CudaTask, tracker: &mut Tracker<'_>) -> u32 {
    // In a whole program any number will do, and with a fixed one an edit changes only the code that it touches.
    if !task.target.relocatable && !task.target.lto {
        return 1;
    }
    let files = digests_of_scanned_files(tracker);
    let source = task.unit.without_paths();
    let digest = digest_of(&(source, &task.options, &task.expressions, files));
    let [a, b, c, d, ..] = digest;
    u32::from_le_bytes([a, b, c, d])
}

/// Two inputs of a link may differ in nothing but their headers.
fn digests_of_scanned_files(tracker: &mut Tracker<'_>) -> Vec<Digest> {
    let mut digests = Vec::new();
    for position in 0..tracker.dependencies.headers.len() {
        let header = &tracker.dependencies.headers[position];
        if let Some(digest) = header.digest {
            let location = header.location.clone();
            tracker.note_digest(&location, Some(digest));
            digests.push(digest);
        }
    }
    digests
}
