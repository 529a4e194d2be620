//! Hints on how to fix the most common errors.

use super::host_library::hint_for_host_type;
use super::words::has_word;
use crate::model::finding::{DUPLICATE_HINT, HOST_CODE_HINT, UNDEFINED_HINT, unresolved_hint};
use crate::util::ascii_paths;
use crate::{Arch, Diagnostic};

/// The slicer turns each host variable into a namespace.
const HOST_VARIABLE_HINT: &str = "if this names a host variable, mark that `__device__`, or \
    make it `constexpr`";

const MISSING_HEADER_HINT: &str = "add the header's folder with `include_dir` (`-I`), or its text with `header`. If only host code \
    uses it, leave it out with `host_header` (`--host-header`)";

const NON_ASCII_HEADER_HINT: &str = "on Windows, NVRTC takes only ASCII in an include. Rename the \
    header, or add its folder with `include_dir` (`-I`) and name it from there";

const PTX_VERSION_HINT: &str =
    "this PTX is from a newer toolkit. Link with that toolkit, or build the input with this one";

const LTO_IR_VERSION_HINT: &str =
    "LTO-IR must be from this toolkit or an older one of its major version. Build the input again";

const DEVICE_LAUNCH_HINT: &str = "a kernel that launches another needs the device runtime. Compile \
    it as `relocatable` (`--rdc`) and link it, or make it the source of a `Link` (`rtc link`). The \
    link adds libcudadevrt.a";

const TYPED_POINTERS_HINT: &str = "archs below sm_100 need typed pointers, such as `float*`. \
    Write those, or compile for sm_100 or later (CUDA 12.8 on), where `ptr` is read too. Today's rustc \
    and clang write only `ptr`, so their IR needs such an arch";

const NEWER_LLVM_HINT: &str = "this syntax is from a newer LLVM than libNVVM has for this arch. Archs below \
    sm_100 get LLVM 7's, so compile for sm_100 or later with the newest toolkit, or build the IR with an older LLVM";

/// Words that newer LLVMs write where older ones take none.
const NEWER_LLVM_WORDS: &str = "\
    noundef immarg nofree nosync willreturn mustprogress nocallback memory captures range initializes \
    writable dead_on_unwind dead_on_return nofpclass nneg disjoint samesign nuw nusw poison freeze fneg splat \
    contract nocreateundeforpoison dbg_declare dbg_value";

const TILE_HINT: &str = "tile code compiles only to Tile IR: use `emit(Emit::TileIr)` \
    (`--emit tileir`), with CUDA 13.3 or later";

const CPP20_HINT: &str = "set `dialect(Dialect::Cpp20)` (`--std c++20`)";

const EMPTY_ARRAY_HINT: &str = "NVRTC has no arrays of no elements. If this is a class's last member, \
    remove the member, keep the class's alignment with `alignas`, and reach the data by its offset from \
    the object's address. A length of 1 does too, but changes the class's size";

const SIGNALING_NAN_HINT: &str = "before CUDA 13.5, NVRTC cannot make a signalling NaN a constant. \
    Store its bits in an integer, and convert that with `__int_as_float` or `__longlong_as_double`";

/// Whether `log` has NVRTC's warning that it passed over `__tile__` and `__tile_global__`.
pub(crate) fn ignores_tile_code(log: &str) -> bool {
    log.contains("parsing for Tile constructs is not enabled")
}

/// Whether `message` says that one of the device runtime's functions has no definition.
pub(crate) fn lacks_device_runtime(message: &str) -> bool {
    for start in ["Undefined reference to '", "Unresolved extern function '"] {
        if let Some((_, name)) = message.split_once(start) {
            // CUDA 12 renamed them, from `cudaGetDevice` to `__cudaCDP2GetDevice`.
            let rest = name.trim_start_matches('_').strip_prefix("cuda");
            let is_cpp_function = name.contains('(');
            return !is_cpp_function
                && rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_uppercase()));
        }
    }
    false
}

/// The header that `message` says could not be opened.
pub(crate) fn missing_header(message: &str) -> Option<&str> {
    let (_, rest) = message.split_once("open source file \"")?;
    rest.split('"').next()
}

pub(super) fn hint(diagnostic: &Diagnostic) -> Option<String> {
    if ignores_tile_code(&diagnostic.message) {
        return Some(TILE_HINT.to_owned());
    }
    if !diagnostic.is_error() {
        return None;
    }
    if let Some(hint) = hint_for_specific_instruction(&diagnostic.message) {
        return Some(hint);
    }
    if let Some(hint) = hint_for_host_type(&diagnostic.message) {
        return Some(hint);
    }
    let hint = if let Some(header) = missing_header(&diagnostic.message) {
        hint_for_missing_header(header)
    } else if is_launch_from_a_kernel(&diagnostic.message) {
        DEVICE_LAUNCH_HINT
    } else if let Some(hint) = hint_for_newer_ir(diagnostic) {
        hint
    } else if points_at_ignored_tile_kernel(diagnostic) {
        TILE_HINT
    } else if points_at_empty_array(diagnostic) {
        EMPTY_ARRAY_HINT
    } else if wants_constant_signaling_nan(diagnostic) {
        SIGNALING_NAN_HINT
    } else {
        hint_for_message(&diagnostic.message)?
    };
    Some(hint.to_owned())
}

fn hint_for_missing_header(header: &str) -> &'static str {
    if !ascii_paths::can_be_opened(header) {
        NON_ASCII_HEADER_HINT
    } else {
        MISSING_HEADER_HINT
    }
}

/// ptxas has these words for an instruction that only an arch with a suffix has.
fn hint_for_specific_instruction(message: &str) -> Option<String> {
    let (subject, rest) = message.split_once(" not supported on .target '")?;
    let target: Arch = rest.split('\'').next()?.parse().ok()?;
    if subject.contains("'wgmma") && target.number != 90 {
        return Some("only sm_90a has `wgmma`. Compile for that arch".to_owned());
    }
    if subject.contains("'tcgen05") && !(100..120).contains(&target.number) {
        return Some(
            "only sm_100a and its kin have `tcgen05`. Compile for such an arch".to_owned(),
        );
    }
    let specific = target.to_specific();
    if specific == target {
        return None;
    }
    Some(format!(
        "{target} leaves out the features that are specific to one GPU, and so does `native`. \
         Compile for {specific}, or for `native-specific`, which is this machine's GPU with them"
    ))
}

/// CUDA 11 compiles such a launch, and only its ptxas misses the device runtime.
fn is_launch_from_a_kernel(message: &str) -> bool {
    message.contains("device-side kernel launch could not be processed")
        || message.contains("function 'cudaGetParameterBuffer")
        || message.contains("function 'cudaLaunchDevice")
}

fn hint_for_newer_ir(diagnostic: &Diagnostic) -> Option<&'static str> {
    let before = (diagnostic.column? as usize).saturating_sub(1);
    let rest = diagnostic.source_line.as_ref()?.chars().skip(before);
    let rest = rest.skip_while(|&c| c == '#');
    let word = String::from_iter(rest.take_while(|&c| c.is_ascii_alphanumeric() || c == '_'));
    let is_ir = diagnostic.file.as_ref()?.ends_with(".ll");
    if word == "ptr" && diagnostic.message.contains("expected type") {
        Some(TYPED_POINTERS_HINT)
    } else if is_ir && NEWER_LLVM_WORDS.split(' ').any(|newer| newer == word) {
        Some(NEWER_LLVM_HINT)
    } else {
        None
    }
}

/// Where tile code is off, such a kernel passes for a host function or for a variable.
fn points_at_ignored_tile_kernel(diagnostic: &Diagnostic) -> bool {
    let line = diagnostic.source_line.as_deref().unwrap_or_default();
    diagnostic.message.contains("-default-device") && line.contains("__tile_global__")
}

fn points_at_empty_array(diagnostic: &Diagnostic) -> bool {
    let brackets = match diagnostic.message.as_str() {
        "the size of an array must be greater than zero" => "[0]",
        // Older releases do not name the type.
        "incomplete type is not allowed" => "[]",
        message if message.starts_with("incomplete type") && message.contains("[]") => "[]",
        _ => return false,
    };
    let line = diagnostic.source_line.as_deref().unwrap_or_default();
    let line: String = line.split_whitespace().collect();
    line.contains(brackets)
}

fn wants_constant_signaling_nan(diagnostic: &Diagnostic) -> bool {
    let line = diagnostic.source_line.as_deref().unwrap_or_default();
    let message = &diagnostic.message;
    let names = [
        "signaling_NaN",
        "SNAN",
        "SNANF",
        "__builtin_nans",
        "__builtin_nansf",
    ];
    (message.contains("dynamic initialization") || message.contains("constant"))
        && names.iter().any(|name| has_word(line, name))
}

fn hint_for_message(message: &str) -> Option<&str> {
    if message.contains("not allowed in JIT") {
        Some(HOST_CODE_HINT)
    } else if message.contains("a namespace name is not allowed") {
        Some(HOST_VARIABLE_HINT)
    } else if message.contains("Unresolved extern") {
        Some(unresolved_hint(message))
    } else if message.contains("Undefined reference") {
        Some(UNDEFINED_HINT)
    } else if message.contains("Multiple definition") {
        Some(DUPLICATE_HINT)
    } else if message.contains("needs C++20 features") {
        Some(CPP20_HINT)
    } else if message.contains("Unsupported .version") {
        Some(PTX_VERSION_HINT)
    } else if message.contains("newer than") || message.contains("IR_VERSION_MISMATCH") {
        Some(LTO_IR_VERSION_HINT)
    } else {
        None
    }
}
