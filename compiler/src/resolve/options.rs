//! Reading raw options for what the rest of resolving must know, and checking users' text.

use std::path::PathBuf;

use crate::source::scan;
use crate::{Error, Result};

/// Options of NVRTC, libNVVM, nvJitLink and ptxas that read and write no file.
const PURE: &str = "std rdc relocatable-device-code dc device-c dw device-w ewp \
    extensible-whole-program G g device-debug lineinfo generate-line-info dopt opt O0 O1 O2 O3 Ofc \
    Ofast-compile maxrregcount ftz prec-sqrt prec-div fmad fma fno-signed-zeros ffinite-math-only \
    use_fast_math extra-device-vectorization modify-stack-limit gen-opt-lto jtd jump-table-density \
    device-stack-protector no-cache frandom-seed builtin-move-forward builtin-initializer-list w \
    disable-warnings Wreorder Wconversion Werror warning-as-error fmax-errors restrict \
    default-device device-as-default-execution-space device-int128 device-float128 opt-info \
    optimization-info err-no display-error-number no-err-no no-display-error-number diag-error \
    diag-suppress diag-warn brief-diag brief-diagnostics split-compile minimal utf-8 v verbose \
    kernels-used variables-used optimize-unused-variables dlcm dscm warn-spills warn-on-spills \
    warn-lmem-usage warn-on-local-memory-usage";

#[derive(Debug, Default)]
pub(super) struct RawOptions {
    /// What goes to the library.
    pub(super) passed: Vec<String>,
    pub(super) include_dirs: Vec<PathBuf>,
    pub(super) pre_includes: Vec<String>,
    /// The `-D` and `-U` options, as source text.
    pub(super) definitions: String,
    pub(super) lto: bool,
    /// Some option may read or write a file, or do something else that a cached result would not.
    pub(super) has_effects: bool,
}

impl RawOptions {
    pub(super) fn read(options: &[String]) -> Result<Self> {
        let mut raw = Self::default();
        let mut options = options
            .iter()
            .map(|option| option.trim())
            .filter(|option| !option.is_empty());
        while let Some(option) = options.next() {
            if option.contains(['\0', '\n']) {
                return Err(Error::input(format!(
                    "the option {option:?} has a NUL or a line break"
                )));
            }
            let (name, attached) = split(option);
            let mut value = || {
                let value = attached
                    .or_else(|| options.next())
                    .filter(|value| !value.is_empty());
                value.ok_or_else(|| Error::input(format!("the option {option} needs a value")))
            };
            match name {
                "I" | "include-path" => raw.include_dirs.push(value()?.into()),
                "include" | "pre-include" => raw.pre_includes.push(value()?.into()),
                "D" | "define-macro" => {
                    let definition = value()?;
                    raw.definitions += &format!("#define {}\n", definition.replacen('=', " ", 1));
                    raw.passed.push(format!("-D{definition}"));
                }
                "U" | "undefine-macro" => {
                    let name = value()?;
                    raw.definitions += &format!("#undef {name}\n");
                    raw.passed.push(format!("-U{name}"));
                }
                "Xptxas" | "ptxas-options" => {
                    let value = value()?;
                    raw.has_effects |= !value.split([' ', ',']).all(is_pure);
                    raw.passed.push(format!("-Xptxas={value}"));
                }
                "dlto" | "dlink-time-opt" | "gen-lto" | "lto" => raw.lto = true,
                "arch" | "gpu-architecture" | "optix-ir" | "ptx" => {
                    let remedy = "set the arch and the kind of image with `arch` and `emit` (`--arch`, `--emit`)";
                    return Err(Error::input(format!(
                        "{option} cannot be a raw option: {remedy}"
                    )));
                }
                _ => {
                    raw.has_effects |= !option.split(' ').all(is_pure);
                    raw.passed.push(option.to_owned());
                }
            }
        }
        Ok(raw)
    }

    /// Whether an option with one of these names is passed, other than as `=false`.
    pub(super) fn has(&self, names: &[&str]) -> bool {
        self.passed
            .iter()
            .map(|option| split(option))
            .any(|(name, value)| names.contains(&name) && value != Some("false"))
    }

    pub(super) fn records_paths(&self) -> bool {
        self.has(&["G", "g", "device-debug", "lineinfo", "generate-line-info"])
    }
}

/// An option's name without its dashes, and the value that is attached to it. A word that is no
/// option is the value of the one before, and has no name.
fn split(option: &str) -> (&str, Option<&str>) {
    let Some(body) = option.strip_prefix('-') else {
        return ("", Some(option));
    };
    if body.starts_with(['I', 'D', 'U']) {
        let value = body[1..]
            .strip_prefix('=')
            .unwrap_or(&body[1..])
            .trim_start();
        return (&body[..1], Some(value).filter(|value| !value.is_empty()));
    }
    let body = body.trim_start_matches('-');
    body.split_once(['=', ' '])
        .map_or((body, None), |(name, value)| (name, Some(value)))
}

fn is_pure(option: &str) -> bool {
    let name = split(option).0;
    (name.is_empty() && !option.starts_with('@'))
        || name.starts_with("cl-")
        || PURE.split(' ').any(|pure| pure == name)
}

/// The request's macros as source text.
pub(super) fn definitions(defines: &[(String, String)]) -> Result<String> {
    let mut text = String::new();
    for (name, value) in defines {
        let (plain, parameters) = name.split_once('(').unwrap_or((name, ")"));
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_';
        let in_list = |list: &str| list.chars().all(|c| in_word(c) || ", .".contains(c));
        let starts_well = plain.starts_with(|c: char| !c.is_ascii_digit());
        if !(starts_well
            && plain.chars().all(in_word)
            && parameters.strip_suffix(')').is_some_and(in_list))
        {
            return Err(Error::input(format!(
                "{name:?} is not a macro's name. Use letters, digits and underscores."
            )));
        }
        stays_on_its_line(&format!("the value of {name}"), value)?;
        text += &format!("#define {name} {value}\n");
    }
    Ok(text)
}

/// Text that is put into a directive must not end it early, or run on into the next line.
pub(super) fn stays_on_its_line(what: &str, text: &str) -> Result<()> {
    let hides_next_line = || {
        let scanned = scan(&format!("#pragma {}\n#include <next>\n", text.trim_end()));
        scanned
            .includes
            .last()
            .is_none_or(|include| include.name != "next")
            || text.trim_end().ends_with("??/")
    };
    if text.contains(['\n', '\r', '\0']) || (text.contains(['\\', '/', '"']) && hides_next_line()) {
        let remedy = "It must be one line, with no NUL, open comment or closing backslash.";
        return Err(Error::input(format!(
            "{what}, {text:?}, would not stay on its line. {remedy}"
        )));
    }
    Ok(())
}
