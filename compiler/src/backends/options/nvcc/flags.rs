//! The table of nvcc's flags. One that is not in it goes to the library as it is.

use super::{Library, Parts, split};
use crate::Emit;
use crate::backends::options::is_among;

#[derive(Clone, Copy, Debug)]
pub(super) enum Flag {
    Arch,
    Code,
    GenerateCode,
    Image(Emit),
    /// It acts only on host code, or on nvcc itself.
    Ignored,
    IgnoredWithValue,
    IgnoredWithOptions,
    Machine,
    Libraries,
    HostCompiler,
    HostOptimisation,
    AssemblerOptions,
    /// It has no counterpart, and this is what to do instead.
    Refused(&'static str),
    HostCompilerOptions,
    ForwardToHostCompiler,
    FatbinOptions,
    Compression,
    DeviceLink,
    WarningsAsErrors,
    /// It means something only for CUDA C++.
    Source(SourceFlag),
}

#[derive(Clone, Copy, Debug)]
pub(super) enum SourceFlag {
    /// NVRTC takes it only with its value after `=`.
    Joined,
    /// It becomes this option of NVRTC's.
    Renamed(&'static str),
    Define,
    Undefine,
    PreInclude,
    ExtendedLambda,
    RelaxedConstexpr,
    DefaultStream,
    FrontEndOptions,
    Language,
    SystemInclude,
    TemplateDepth,
}

const NO_DEPRECATION_WARNINGS: &str =
    "-Xcudafe=--diag_suppress=deprecated_entity,deprecated_entity_with_custom_message";

/// Each row has the short and long names of some flags, without dashes, and what becomes of them.
#[rustfmt::skip]
const TABLE: &[(&str, Flag)] = {
    use Flag::*;
    use SourceFlag::*;
    &[
        // The archs and the kind of image
        ("arch gpu-architecture", Arch),
        ("code gpu-code", Code),
        ("gencode generate-code", GenerateCode),
        ("ptx", Image(Emit::Ptx)),
        ("cubin", Image(Emit::Cubin)),
        ("fatbin", Image(Emit::Fatbin)),
        ("ltoir", Image(Emit::LtoIr)),
        ("optix-ir", Image(Emit::OptixIr)),
        ("tilebc", Image(Emit::TileIr)),
        ("dlink device-link", DeviceLink),

        // The preprocessor
        ("D define-macro", Source(Define)),
        ("U undefine-macro", Source(Undefine)),
        ("include pre-include", Source(PreInclude)),
        ("isystem system-include", Source(SystemInclude)),
        ("default-stream", Source(DefaultStream)),

        // The front end
        ("x", Source(Language)),
        ("std opt-info optimization-info frandom-seed", Source(Joined)),
        ("fdevice-time-trace fdevice-time-trace-granularity", Source(Joined)),
        ("extended-lambda expt-extended-lambda", Source(ExtendedLambda)),
        ("expt-relaxed-constexpr", Source(RelaxedConstexpr)),
        ("ftemplate-depth", Source(TemplateDepth)),
        ("Xcudafe cudafe-options", Source(FrontEndOptions)),
        ("Wno-deprecated-declarations", Source(Renamed(NO_DEPRECATION_WARNINGS))),
        ("Werror warning-as-error", WarningsAsErrors),

        // The assembler
        ("Xptxas ptxas-options", AssemblerOptions),
        ("res-usage resource-usage", Source(Renamed("-Xptxas=-v"))),

        // Fatbins
        ("Xfatbin fatbin-options", FatbinOptions),
        ("no-compress compress-mode concat", Compression),

        // The host compiler, which also preprocesses device code
        ("ccbin compiler-bindir", HostCompiler),
        ("Xcompiler compiler-options", HostCompilerOptions),
        ("forward-unknown-to-host-compiler forward-unknown-opts", ForwardToHostCompiler),
        ("O optimize", HostOptimisation),
        ("m machine", Machine),
        ("g debug pg profile noeh no-exceptions allow-unsupported-compiler", Ignored),
        ("static-global-template-stub device-entity-has-hidden-visibility", IgnoredWithValue),
        ("Wdefault-stream-launch Wext-lambda-captures-this Wmissing-launch-bounds", Ignored),

        // The host's linker
        ("l library", Libraries),
        ("L library-path cudart cudadevrt arbin archiver-binary", IgnoredWithValue),
        ("Xlinker linker-options Xarchive archive-options", IgnoredWithOptions),
        ("shared forward-unknown-to-host-linker", Ignored),

        // nvcc itself
        ("c compile v verbose objtemp objdir-as-tempdir jobserver", Ignored),
        ("use-local-env force-cl-env-setup Wno-deprecated-gpu-targets", Ignored),
        ("t threads ftemplate-backtrace-limit", IgnoredWithValue),

        // Those with no counterpart
        ("o output-file odir output-directory",
            Refused("Write the image with `Output::write_to`, or give the command `-o` or \
                     `--out-dir` before the `--`.")),
        ("M MM MD MMD MF MP MT generate-dependencies generate-nonsystem-dependencies \
          generate-dependencies-with-compile generate-nonsystem-dependencies-with-compile \
          dependency-output generate-dependency-targets dependency-target-name",
            Refused("The files that were read are in `Output::dependencies` (`--depfile`).")),
        ("E preprocess cuda keep keep-dir save-temps",
            Refused("NVRTC has no intermediate files. To see the PTX, use `emit` (`--emit ptx`).")),
        ("link lib run run-args",
            Refused("Only device code is built, and a `Link` (`rtc link`) links that.")),
        ("Xnvlink nvlink-options",
            Refused("Give nvJitLink's options to a `Link` (`rtc link`) as raw options.")),
        ("optf options-file",
            Refused("Give each of the file's options by itself.")),
        ("e entries",
            Refused("Give a `Link` (`rtc link`) the option -kernels-used=NAME.")),
        ("keep-device-functions",
            Refused("Compile as `relocatable` (`--rdc`), which keeps them.")),
        ("src-in-ptx source-in-ptx",
            Refused("Use `line_info` (`--line-info`), which names the lines.")),
        ("tilecubin tilefatbin Xtileiras tileiras-options",
            Refused("Emit Tile IR (`--emit tileir`), which the driver or tileiras assembles.")),
        ("ldir libdevice-directory target-dir target-directory",
            Refused("Choose the whole toolkit, with `CUDA_HOME` or `--toolkit`.")),
        ("dryrun V version arch-ls list-gpu-arch code-ls list-gpu-code",
            Refused("`rtc info` shows the toolkit and its archs.")),
    ]
};

/// libNVVM or nvJitLink gives these names a meaning of its own.
const ALSO_THE_LIBRARIES_OWN: &str = "g debug v verbose O optimize";

/// The libraries that `-l` may name, since a link finds by itself what device code they have.
const HOST_LIBRARIES: &str = "\
    m c dl rt pthread gomp stdc++ cuda cudart cudart_static cudadevrt culibos nvrtc cublas \
    cublasLt curand cufft cusparse cusolver cudnn";

/// The flag that `option` is for `library`, and the value that is attached to it.
pub(super) fn find(option: &str, library: Library) -> Option<(Flag, Option<&str>)> {
    let Parts { name, value } = split_joined(option).unwrap_or_else(|| split(option));
    let is_nvccs = match library {
        Library::Nvrtc => true,
        Library::Nvvm | Library::NvJitLink => !is_among(name, ALSO_THE_LIBRARIES_OWN),
        Library::OpenCl => false,
    };
    if !is_nvccs {
        return None;
    }
    let (_, flag) = TABLE.iter().find(|(names, _)| is_among(name, names))?;
    Some((*flag, value))
}

/// Takes apart a flag that has nothing between its name and its value, such as `-O3` or `-lm`.
fn split_joined(option: &str) -> Option<Parts<'_>> {
    let body = option.strip_prefix('-')?;
    for name in ["isystem", "L", "l", "O", "m", "t"] {
        let Some(value) = body.strip_prefix(name) else {
            continue;
        };
        // Other flags start with these letters too.
        let is_value = match name {
            "isystem" | "L" => value.starts_with(|c| c != '=' && c != ' '),
            "l" => are_host_libraries(value),
            _ => value.starts_with(|c: char| c.is_ascii_digit()),
        };
        if is_value {
            let value = Some(value);
            return Some(Parts { name, value });
        }
    }
    None
}

pub(super) fn are_host_libraries(list: &str) -> bool {
    list.split(',').all(|name| is_among(name, HOST_LIBRARIES))
}
