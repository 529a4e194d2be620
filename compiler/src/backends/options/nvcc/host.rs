//! The options that `-Xcompiler` gives to the host compiler.
//!
//! nvcc preprocesses device code with the host compiler, so some of these change a kernel. An option is
//! left out only if it is known to reach device code through its macros at most.

use serde::{Deserialize, Serialize};

use crate::includes::macros::Macro;
use crate::includes::unit::PreprocessorOptions;
use crate::{Error, Result};

/// A flag that was left out, although it makes the host compiler define or undefine macros.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct HostFlag {
    pub(crate) spelling: String,
    /// Patterns, as in [`HOST_ONLY`].
    macros: String,
}

/// The options that are left out, without their dash or slash, and the macros that they may change. They
/// are GCC's, Clang's and MSVC's. A `*` stands for any ending. [`refuse_signed_char_flag`] makes one exception.
const HOST_ONLY: &[(&str, &str)] = &[
    (
        "W* w pedantic pedantic-errors pipe rdynamic shared m64 g g0 g1 g2 g3 ggdb ggdb3 gdwarf* O0 \
         fPIE fexceptions fno-exceptions frtti fno-plt fomit-frame-pointer fno-omit-frame-pointer \
         ffunction-sections fdata-sections fstrict-aliasing fno-strict-aliasing funroll-loops \
         fvisibility* fdiagnostics-* MD MT EHsc EHa bigobj nologo FS Zi Z7 Od Ox Ob0 Ob1 Ob2 Oi GR \
         GS Gy RTC1 utf-8 wd* permissive- Zc:__cplusplus Zc:preprocessor Zc:inline fsigned-char",
        "",
    ),
    ("O O1 O2 O3 Os Og", OPTIMISATION_MACROS),
    ("fopenmp openmp", "_OPENMP _REENTRANT"),
    ("pthread", "_REENTRANT"),
    ("fPIC", "__PIE__ __pie__"),
    (
        "fpic fpie fno-pic fno-pie",
        "__PIE__ __pie__ __PIC__ __pic__",
    ),
    ("fno-rtti", "__GXX_RTTI __cpp_rtti"),
    ("fstack-protector*", "__SSP__ __SSP_*"),
    ("mtune=*", "__tune_*"),
    ("march=* mcpu=* mavx* msse* mfma mf16c", PROCESSOR_MACROS),
];

const OPTIMISATION_MACROS: &str = "__OPTIMIZE__ __OPTIMIZE_SIZE__ __NO_INLINE__";

const PROCESSOR_MACROS: &str = "\
    __ARM_* __AVX* __AMX_* __SSE3__ __SSSE3__ __SSE4* __FMA__ __FMA4__ __FP_FAST_FMA* __F16C__ \
    __BIGGEST_ALIGNMENT__ __GCC_HAVE_SYNC_COMPARE_AND_SWAP_16 __3dNOW* __ABM__ __ADX__ __AES__ \
    __BMI__ __BMI2__ __CLDEMOTE__ __CLFLUSHOPT__ __CLWB__ __CLZERO__ __CRC32__ __ENQCMD__ \
    __FSGSBASE__ __GFNI__ __HRESET__ __KL__ __LAHF_SAHF__ __LWP__ __LZCNT__ __MOVBE__ __MOVDIR* \
    __MWAITX__ __PCLMUL__ __PCONFIG__ __PKU__ __POPCNT__ __PREFETCHWT1__ __PRFCHW__ __PTWRITE__ \
    __RDPID__ __RDRND__ __RDSEED__ __SERIALIZE__ __SGX__ __SHA__ __SHSTK__ __TBM__ __TSXLDTRK__ \
    __UINTR__ __VAES__ __VPCLMULQDQ__ __WAITPKG__ __WBNOINVD__ __WIDEKL__ __XOP__ __XSAVE* __tune_* \
    __alderlake* __amdfam10* __atom __atom__ __bdver* __bonnell* __btver* __cannonlake* \
    __cascadelake* __cooperlake* __core2* __core_avx2* __corei7* __goldmont* __haswell* __icelake* \
    __k8 __k8__ __knl* __knm* __nehalem* __nocona* __rocketlake* __sandybridge* __sapphirerapids* \
    __silvermont* __skylake* __slm __slm__ __tigerlake* __tremont* __znver*";

impl HostFlag {
    /// nvcc's own `-O`, which it hands to the host compiler.
    pub(super) fn of_optimisation(level: &str) -> Option<Self> {
        (level != "0").then(|| Self {
            spelling: format!("-O{level}"),
            macros: OPTIMISATION_MACROS.to_owned(),
        })
    }

    /// `-ccbin`. nvcc's mode has GCC's macros.
    pub(super) fn of_compiler(path: &str) -> Option<Self> {
        let program = path.rsplit(['/', '\\']).next().unwrap_or(path);
        program.contains("clang").then(|| Self {
            spelling: format!("-ccbin {program}"),
            macros: "__clang* __llvm__ __GNUC_MINOR__ __VERSION__".to_owned(),
        })
    }

    pub(crate) fn may_change(&self, name: &str) -> bool {
        matches_any(&self.macros, name)
    }
}

/// The macros that `option` may change, if it is known to have no other effect on device code.
pub(super) fn macros_of_host_only(option: &str) -> Option<&'static str> {
    let name = option.strip_prefix(['-', '/'])?;
    // `-Wp,` hands the options after it to the preprocessor.
    if name == "Wp" || name.starts_with("Wp,") {
        return None;
    }
    let mut rows = HOST_ONLY.iter();
    let (_, macros) = rows.find(|(options, _)| matches_any(options, name))?;
    Some(macros)
}

fn matches_any(patterns: &str, name: &str) -> bool {
    let mut patterns = patterns.split(' ');
    patterns.any(|pattern| match pattern.strip_suffix('*') {
        Some(start) => name.starts_with(start),
        None => name == pattern,
    })
}

/// nvcc lets `-fsigned-char` change device code's macros but not its types, so the two disagree if `char` is unsigned.
pub(super) fn refuse_signed_char_flag(words: &[String]) -> Result<()> {
    match words.iter().find(|word| *word == "-fsigned-char") {
        Some(word) => Err(may_change_device_code(word)),
        None => Ok(()),
    }
}

/// Adds those of `words` that are for the preprocessor to `preprocessor`, and gives those of the others
/// that change macros.
pub(super) fn read(
    words: &[String],
    preprocessor: &mut PreprocessorOptions,
) -> Result<Vec<HostFlag>> {
    let mut left_out = Vec::new();
    let mut words = words.iter();
    while let Some(word) = words.next() {
        if let Some(macros) = macros_of_host_only(word) {
            if !macros.is_empty() {
                left_out.push(HostFlag {
                    spelling: word.clone(),
                    macros: macros.to_owned(),
                });
            }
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
    Ok(left_out)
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
