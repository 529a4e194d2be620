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

// Cache entries hold each variant's position, so raise `RESULT_VERSION` if one moves.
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
    },
    /// `name` is that of the kernel, the host template or the library's algorithm.
    LaunchGaveNothing {
        place: Place,
        name: String,
        cause: LaunchMiss,
        /// Whether it leaves the file with no kernel.
        is_error: bool,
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
    /// An error is in `culprit`, which is not marked for the device. The first of `chain` needs it, the second
    /// needs the first, and so on.
    HostCodeWasKept {
        culprit: NamedPlace,
        chain: Vec<NamedPlace>,
        /// Why the last of them is kept.
        purpose: KeptFor,
    },
}

/// Why a declaration is kept that no other needs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum KeptFor {
    Kernel,
    Instantiation,
    UnnamedUse,
}

/// A declaration.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NamedPlace {
    /// It is empty if the declaration has no name.
    pub(crate) name: String,
    pub(crate) place: Place,
}

impl NamedPlace {
    fn subject(&self) -> String {
        if self.name.is_empty() {
            "a declaration".to_owned()
        } else {
            format!("`{}`", self.name)
        }
    }
}

/// Why a launch gave no kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum LaunchMiss {
    Lambda,
    /// This is the instantiation, which has a type that a function defines.
    LocalType(String),
    /// This is the instantiation, which cannot be named from outside its launcher.
    NoName(String),
    /// NVRTC could not resolve it. This is its error there, if it gave one.
    Unresolved(Option<String>),
    /// It changes with the layout or the traits of a stand-in.
    HostLayout,
    Library,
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
            Self::NvccsModeFailed { place, .. } | Self::LaunchGaveNothing { place, .. } => {
                Some(&mut place.file)
            }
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
            Self::NoKernelIsLeft { templates } => no_kernel_error(templates),
            Self::LaunchGaveNothing {
                place,
                name,
                cause,
                is_error,
            } => {
                let mut diagnostic = launch_warning(place, name, cause);
                if *is_error {
                    diagnostic.severity = Severity::Error;
                }
                diagnostic
            }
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
            Self::HostCodeWasKept {
                culprit,
                chain,
                purpose,
            } => kept_error(culprit, chain, *purpose),
        }
    }
}

fn set_aside_note(templates: &[String]) -> Diagnostic {
    let message = "host code was set aside, and only what the kernels reach was compiled";
    let mut note = Diagnostic::new(Severity::Note, message);
    if !templates.is_empty() {
        note.notes.push(format!(
            "these templates are compiled only for what `instantiate` (`--instantiate`) names: {}",
            listed(templates)
        ));
    }
    note
}

fn kept_error(culprit: &NamedPlace, chain: &[NamedPlace], purpose: KeptFor) -> Diagnostic {
    const MOST_SHOWN: usize = 12;
    let message = format!(
        "{} does not compile. It is not marked for the device, but could not be set aside",
        culprit.subject()
    );
    let mut error = culprit.place.diagnostic(Severity::Error, &message);
    let mut needed = culprit;
    for (count, user) in chain.iter().enumerate() {
        if count < MOST_SHOWN || count + 1 == chain.len() {
            let Place { file, line } = &user.place;
            error.notes.push(format!(
                "{} is kept for {}, at {file}:{line}",
                needed.subject(),
                user.subject()
            ));
        } else if count == MOST_SHOWN {
            let skipped = chain.len() - MOST_SHOWN - 1;
            error
                .notes
                .push(format!("the chain has {skipped} more steps"));
        }
        needed = user;
    }
    let purpose = match purpose {
        KeptFor::Kernel => "is a kernel",
        KeptFor::Instantiation => "is named by an instantiation",
        KeptFor::UnnamedUse => "may be used without being named",
    };
    error.notes.push(format!("{} {purpose}", needed.subject()));
    error.with_hint(
        "if device code does not mean one of these, rename it, or put it inside `#ifndef __CUDACC_RTC__`",
    )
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

fn launch_warning(place: &Place, name: &str, cause: &LaunchMiss) -> Diagnostic {
    const NAME_IT: &str = "instantiate the kernel explicitly in the file, or name every template's \
        instantiation that you need with `instantiate` (`--instantiate`)";

    let (reason, hint) = match cause {
        LaunchMiss::Lambda => (
            "a lambda is among its template arguments, and has no name".to_owned(),
            "give the kernel a class with an `operator()` in place of the lambda",
        ),
        LaunchMiss::LocalType(expression) => (
            format!("`{expression}` has a local type, which has no name outside its launcher"),
            "move the type out to a namespace",
        ),
        LaunchMiss::NoName(expression) => (
            format!("`{expression}` does not name one kernel outside its launcher"),
            "each name in it must be public, and must be the only one with that spelling in its namespace",
        ),
        LaunchMiss::Unresolved(Some(error)) => (
            format!("it has a mistake, or host code that only nvcc can read: {error}"),
            NAME_IT,
        ),
        LaunchMiss::Unresolved(None) => (
            "its template arguments depend on host code that only nvcc can read".to_owned(),
            NAME_IT,
        ),
        LaunchMiss::HostLayout => (
            "it depends on the layout or the traits of a host library's type".to_owned(),
            NAME_IT,
        ),
        LaunchMiss::Library => (
            "the library's own host code chooses and launches its kernels".to_owned(),
            "compile this call with nvcc, or write a kernel with CUB's block and warp algorithms",
        ),
    };
    let message = format!("this use of `{name}` gives no kernel: {reason}");
    place
        .diagnostic(Severity::Warning, &message)
        .with_hint(hint)
}

fn no_kernel_error(templates: &[String]) -> Diagnostic {
    let message = "no kernel is left once the host code is set aside";
    let mut error = Diagnostic::new(Severity::Error, message);
    let note = format!(
        "nothing instantiates the kernel templates {}",
        listed(templates)
    );
    error.notes.push(note);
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
