//! Faults that this crate finds itself, and that are therefore in no library's log.

use rtc_image::{demangle_all, marks_unsupported};
use serde::{Deserialize, Serialize};

use crate::{Diagnostic, Severity};

pub(crate) const DUPLICATE_HINT: &str = "keep one definition, or make it `static` or `inline`";
pub(crate) const HOST_CODE_HINT: &str = "turn `deny_host_code` (`--deny-host-code`) off, so that host \
    code is set aside, or put it inside `#ifndef __CUDACC_RTC__`. What kernels use needs `__device__`";
pub(crate) const UNDEFINED_HINT: &str =
    "add the input that defines it, compiled as relocatable code";
const LONG_LONG_HINT: &str = "on Linux, `int64_t` is `long` in nvcc's mode, and `long long` in \
    NVRTC's mode with libcu++ or with such a typedef. Compile both sources with `like_nvcc` \
    (`--like-nvcc`) and without a typedef of their own, or declare the function `extern \"C\"`";

// Cache entries hold each variant's position, so add new ones at the end.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Finding {
    DuplicateSymbol {
        symbol: String,
        input: String,
        first_input: String,
    },
    /// No input of a link defines the symbol.
    UndefinedSymbol {
        symbol: String,
        input: String,
    },
    /// PTX that is not relocatable uses the symbol, and does not define it.
    UnresolvedSymbol {
        symbol: String,
    },
    /// The log was past its limit.
    LogWasCut,
    /// `templates` are those of kernels and device variables that the request does not instantiate.
    HostCodeWasSetAside {
        templates: Vec<String>,
    },
    /// The condition at `place` tests `subject`, which only nvcc has, but nvcc's mode failed with `cause`.
    NvccsModeFailed {
        place: Place,
        subject: String,
        cause: String,
    },
    /// `place` is that of the first host function, host variable or host header's include.
    HostCodeIsDenied {
        place: Place,
    },
    NoKernelIsLeft {
        templates: Vec<String>,
        launches: Vec<String>,
    },
    /// `place` is that of the function.
    HostFunctionIsCalled {
        place: Place,
        name: String,
    },
    /// `place` is that of the include.
    ThrustNeedsNvcc {
        place: Place,
        header: String,
    },
    CannotSlice {
        place: Place,
        cause: String,
    },
    /// No input of a link defines `symbol`, but one would if `long` and `long long` were one type.
    LongAgainstLongLong {
        symbol: String,
        input: String,
        defined_symbol: String,
        defining_input: String,
    },
    /// `input` declares `symbol` with other sizes than its definition has.
    PrototypeMismatch {
        symbol: String,
        input: String,
        declared: String,
        defining_input: String,
        defined: String,
    },
    /// `place` is that of the include.
    NeedsPyTorch {
        place: Place,
        header: String,
    },
    /// These are known to serve only host code, and were missing or did not compile.
    HeadersWereLeftOut {
        headers: Vec<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Place {
    /// As logs spell it.
    pub(crate) file: String,
    pub(crate) line: u32,
}

impl Place {
    fn diagnostic(&self, severity: Severity, message: &str) -> Diagnostic {
        let mut diagnostic = Diagnostic::new(severity, message);
        diagnostic.file = Some(self.file.clone());
        diagnostic.line = Some(self.line);
        diagnostic
    }
}

impl Finding {
    /// The name of the file that it is about, if a result that is cached can have it.
    pub(crate) fn file_mut(&mut self) -> Option<&mut String> {
        match self {
            Self::NvccsModeFailed { place, .. } => Some(&mut place.file),
            _ => None,
        }
    }

    /// The messages use the words of NVIDIA's tools for the same faults, which people search for.
    pub(crate) fn to_diagnostic(&self) -> Diagnostic {
        match self {
            Self::DuplicateSymbol {
                symbol,
                input,
                first_input,
            } => {
                let symbol = demangle_all(symbol);
                let message = format!(
                    "Multiple definition of '{symbol}' in '{input}', first defined in '{first_input}'"
                );
                Diagnostic::new(Severity::Error, &message).with_hint(DUPLICATE_HINT)
            }
            Self::UndefinedSymbol { symbol, input } => {
                let symbol = demangle_all(symbol);
                let message = format!("Undefined reference to '{symbol}' in '{input}'");
                Diagnostic::new(Severity::Error, &message).with_hint(UNDEFINED_HINT)
            }
            Self::LongAgainstLongLong {
                symbol,
                input,
                defined_symbol,
                defining_input,
            } => {
                let symbol = demangle_all(symbol);
                let message = format!("Undefined reference to '{symbol}' in '{input}'");
                let mut error = Diagnostic::new(Severity::Error, &message);
                error.notes.push(format!(
                    "'{defining_input}' defines '{}', and `long` is another type than `long long`",
                    demangle_all(defined_symbol)
                ));
                error.with_hint(LONG_LONG_HINT)
            }
            Self::PrototypeMismatch {
                symbol,
                input,
                declared,
                defining_input,
                defined,
            } => {
                let symbol = demangle_all(symbol);
                let message = format!(
                    "Prototype doesn't match for '{symbol}' in '{input}', first defined in '{defining_input}'"
                );
                let mut error = Diagnostic::new(Severity::Error, &message);
                error.notes.push(format!("it is declared as {declared}"));
                error.notes.push(format!("it is defined as {defined}"));
                error.with_hint("give the declaration and the definition the same type")
            }
            Self::LogWasCut => {
                let message =
                    "some messages were left out of the log, which keeps 1 MiB, errors first";
                Diagnostic::new(Severity::Warning, message)
            }
            Self::UnresolvedSymbol { symbol } => {
                let message = format!("Unresolved extern function '{}'", demangle_all(symbol));
                Diagnostic::new(Severity::Error, &message).with_hint(unresolved_hint(&message))
            }
            Self::HostCodeWasSetAside { templates } => set_aside_note(templates),
            Self::NvccsModeFailed {
                place,
                subject,
                cause,
            } => branch_warning(place, subject, cause),
            Self::HostCodeIsDenied { place } => place
                .diagnostic(
                    Severity::Error,
                    "this is host code, which the request denies",
                )
                .with_hint(HOST_CODE_HINT),
            Self::NoKernelIsLeft {
                templates,
                launches,
            } => no_kernel_error(templates, launches),
            Self::HostFunctionIsCalled { place, name } => {
                let message = format!("device code calls `{name}`, which is a host function");
                place.diagnostic(Severity::Error, &message).with_hint(
                    "mark it `__device__`, or `__host__ __device__` if the host calls it too",
                )
            }
            Self::ThrustNeedsNvcc { place, header } => {
                let message = format!(
                    "<{header}> cannot be used here: Thrust's containers and algorithms need nvcc"
                );
                let hint = "in a kernel, use libcu++ (<cuda/std/…>) or CUB's block and warp algorithms \
                            (<cub/block/…>, <cub/warp/…>)";
                place.diagnostic(Severity::Error, &message).with_hint(hint)
            }
            Self::NeedsPyTorch { place, header } => {
                let message =
                    format!("<{header}> cannot be used here: PyTorch's headers need nvcc");
                let hint = "move the kernels to a file that includes none of them, and give them plain \
                            pointers. If only host code uses them, leave them out with `host_header` \
                            (`--host-header torch/ --host-header ATen/ --host-header c10/`)";
                place.diagnostic(Severity::Error, &message).with_hint(hint)
            }
            Self::HeadersWereLeftOut { headers } => {
                let message = format!(
                    "these headers of host libraries were left out, since they are missing or do not compile: {}",
                    listed(headers)
                );
                Diagnostic::new(Severity::Note, &message)
            }
            Self::CannotSlice { place, cause } => place.diagnostic(Severity::Error, cause),
        }
    }
}

fn set_aside_note(templates: &[String]) -> Diagnostic {
    let message = "host code was set aside, and only what the kernels reach was compiled";
    let mut note = Diagnostic::new(Severity::Note, message);
    if !templates.is_empty() {
        note.notes.push(format!(
            "a launch instantiates nothing, so these templates need `instantiate` \
             (`--instantiate`): {}",
            listed(templates)
        ));
    }
    note
}

fn branch_warning(place: &Place, subject: &str, cause: &str) -> Diagnostic {
    let message =
        format!("only nvcc has {subject}, so this may take another branch than under nvcc");
    let mut warning = place.diagnostic(Severity::Warning, &message);
    warning.notes.push(format!(
        "the file was compiled as bare NVRTC does, because nvcc's mode failed: {cause}"
    ));
    warning.with_hint(
        "see those errors with `like_nvcc` (`--like-nvcc`), or choose NVRTC's branch by testing `__CUDACC_RTC__`",
    )
}

fn no_kernel_error(templates: &[String], launches: &[String]) -> Diagnostic {
    let message = "no kernel is left once the host code is set aside";
    let mut error = Diagnostic::new(Severity::Error, message);
    if !launches.is_empty() {
        error
            .notes
            .push(format!("the host code launches {}", listed(launches)));
    }
    if templates.is_empty() {
        error
            .notes
            .push("the file defines no `__global__` function".to_owned());
        return error;
    }
    error
        .notes
        .push(format!("the kernel templates are {}", listed(templates)));
    error.with_hint("name each kernel that you need with `instantiate` (`--instantiate`), with its template arguments")
}

fn listed(names: &[String]) -> String {
    const MOST_SHOWN: usize = 20;
    let shown = &names[..names.len().min(MOST_SHOWN)];
    let list = format!("`{}`", shown.join("`, `"));
    match names.len() - shown.len() {
        0 => list,
        rest => format!("{list} and {rest} more"),
    }
}

pub(crate) fn unresolved_hint(message: &str) -> &'static str {
    if message.contains("function '__nv_") {
        "this function is libdevice's: leave libdevice on, and check the name"
    } else if marks_unsupported(message) {
        "libcu++ calls this function where an instruction is missing: compile for the newer arch that it names"
    } else {
        "define it here, or compile as relocatable code (`--rdc`) and link its definition in"
    }
}
