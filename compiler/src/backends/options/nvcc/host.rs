//! The options that `-Xcompiler` gives to the host compiler.
//!
//! nvcc preprocesses device code with the host compiler, so some of these change a kernel. An option is
//! left out only if it is known to be about host code alone.

use crate::includes::macros::Macro;
use crate::includes::unit::PreprocessorOptions;
use crate::{Error, Result};

/// GCC's and Clang's, and then MSVC's, without the dash or slash.
const HOST_ONLY: &str = "\
    fPIC fpic fPIE fpie fno-pic fno-pie fopenmp pthread pipe pedantic pedantic-errors rdynamic \
    shared w g g0 g1 g2 g3 ggdb ggdb3 O O0 O1 O2 O3 Os Og m64 mfma mf16c fexceptions \
    fno-exceptions frtti fno-rtti fno-plt fomit-frame-pointer fno-omit-frame-pointer \
    ffunction-sections fdata-sections fstrict-aliasing fno-strict-aliasing funroll-loops \
    MD MT EHsc EHa bigobj nologo FS Zi Z7 Od Ox Ob0 Ob1 Ob2 Oi GR GS Gy RTC1 utf-8 openmp \
    permissive- Zc:__cplusplus Zc:preprocessor Zc:inline";

const HOST_ONLY_PREFIXES: &str = "\
    W wd gdwarf march= mtune= mcpu= mavx msse fvisibility fdiagnostics- fstack-protector";

/// Whether `option` is known to leave device code as it is.
pub(super) fn is_host_only(option: &str) -> bool {
    let Some(name) = option.strip_prefix(['-', '/']) else {
        return false;
    };
    // `-Wp,` hands the options after it to the preprocessor.
    if name == "Wp" || name.starts_with("Wp,") {
        return false;
    }
    let mut prefixes = HOST_ONLY_PREFIXES.split(' ');
    HOST_ONLY.split(' ').any(|known| known == name)
        || prefixes.any(|prefix| name.starts_with(prefix))
}

/// Adds those of `words` that are for the preprocessor to `preprocessor`.
pub(super) fn read(words: &[String], preprocessor: &mut PreprocessorOptions) -> Result<()> {
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if is_host_only(word) {
            continue;
        }
        let (letter, attached) = match word.split_at_checked(2) {
            Some((start @ ("-D" | "-U" | "-I" | "/D" | "/U" | "/I"), rest)) => (&start[1..], rest),
            _ => return Err(may_change_device_code(word)),
        };
        let mut value = attached;
        if value.is_empty() {
            let Some(next) = words.next() else {
                return Err(Error::input(format!("-Xcompiler {word} needs a value")));
            };
            value = next;
        }
        // nvcc hands these to a shell, which would give them another meaning.
        let is_for_shell = value.contains(['"', '\'', '$', '`']);
        if is_for_shell || (letter != "I" && value.contains('\\')) {
            return Err(may_change_device_code(word));
        }
        match letter {
            "D" => preprocessor.macros.set(Macro::Raw(value.to_owned())),
            "U" => preprocessor.macros.set(Macro::Undefined(value.to_owned())),
            _ => preprocessor.include_dirs.push(value.into()),
        }
    }
    Ok(())
}

fn may_change_device_code(option: &str) -> Error {
    let remedy = match option {
        "-funsigned-char" | "-fsigned-char" | "/J" => {
            "Write `unsigned char` or `signed char` in the code."
        }
        "-ffast-math" | "-Ofast" | "/fp:fast" => {
            "For fast device code, use `fast_math` (`--fast-math`)."
        }
        _ => "Device code takes only NVRTC's options, which need no -Xcompiler.",
    };
    Error::input(format!(
        "-Xcompiler {option} may change device code under nvcc, and there is no host compiler to \
         give it to. Leave it out if it is only for host code. {remedy}"
    ))
}
