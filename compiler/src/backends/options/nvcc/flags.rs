//! What becomes of each of nvcc's flags that NVRTC does not take as it is.

use crate::Emit;

#[derive(Clone, Copy, Debug)]
pub(super) enum Flag {
    Arch,
    Code,
    GenerateCode,
    Emit(Emit),
    /// It acts only on host code, or on nvcc itself.
    Ignored,
    IgnoredWithValue,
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

/// The flag with this long or short name, which is given without dashes.
pub(super) fn find(name: &str) -> Option<Flag> {
    if let Some(flag) = find_source_flag(name) {
        return Some(Flag::Source(flag));
    }
    if let Some(remedy) = remedy(name) {
        return Some(Flag::Refused(remedy));
    }
    let flag = match name {
        "gpu-architecture" | "arch" => Flag::Arch,
        "gpu-code" | "code" => Flag::Code,
        "generate-code" | "gencode" => Flag::GenerateCode,
        "ptx" => Flag::Emit(Emit::Ptx),
        "cubin" => Flag::Emit(Emit::Cubin),
        "fatbin" => Flag::Emit(Emit::Fatbin),
        "ltoir" => Flag::Emit(Emit::LtoIr),
        "optix-ir" => Flag::Emit(Emit::OptixIr),
        "tilebc" => Flag::Emit(Emit::TileIr),
        "compiler-options" | "Xcompiler" => Flag::HostCompilerOptions,
        "forward-unknown-to-host-compiler" | "forward-unknown-opts" => Flag::ForwardToHostCompiler,
        "fatbin-options" | "Xfatbin" => Flag::FatbinOptions,
        "no-compress" | "compress-mode" | "concat" => Flag::Compression,
        "device-link" | "dlink" => Flag::DeviceLink,
        "Werror" | "warning-as-error" => Flag::WarningsAsErrors,
        _ if is_among(name, IGNORED) => Flag::Ignored,
        _ if is_among(name, IGNORED_WITH_VALUE) => Flag::IgnoredWithValue,
        _ if has_number_attached(name, "t") || name.starts_with('L') => Flag::Ignored,
        _ => return None,
    };
    Some(flag)
}

/// Like [`find`], for the names that nvJitLink or libNVVM gives a meaning of its own.
pub(super) fn find_for_nvrtc(name: &str) -> Option<Flag> {
    match name {
        "g" | "debug" | "v" | "verbose" => Some(Flag::Ignored),
        "O" | "optimize" => Some(Flag::IgnoredWithValue),
        _ if has_number_attached(name, "O") => Some(Flag::Ignored),
        _ => None,
    }
}

const IGNORED: &str = "\
    c compile m64 shared pg profile noeh no-exceptions allow-unsupported-compiler use-local-env \
    force-cl-env-setup forward-unknown-to-host-linker objtemp objdir-as-tempdir jobserver \
    lcuda lcudart lcudart_static lcudadevrt Wno-deprecated-gpu-targets \
    Wdefault-stream-launch Wext-lambda-captures-this Wmissing-launch-bounds";

const IGNORED_WITH_VALUE: &str = "\
    ccbin compiler-bindir arbin archiver-binary t threads m machine cudart cudadevrt L \
    library-path Xlinker linker-options Xarchive archive-options \
    ftemplate-backtrace-limit static-global-template-stub device-entity-has-hidden-visibility";

fn find_source_flag(name: &str) -> Option<SourceFlag> {
    let flag = match name {
        "std" | "opt-info" | "optimization-info" | "frandom-seed" => SourceFlag::Joined,
        "resource-usage" | "res-usage" => SourceFlag::Renamed("-Xptxas=-v"),
        "Wno-deprecated-declarations" => SourceFlag::Renamed(NO_DEPRECATION_WARNINGS),
        "extended-lambda" | "expt-extended-lambda" => SourceFlag::ExtendedLambda,
        "expt-relaxed-constexpr" => SourceFlag::RelaxedConstexpr,
        "default-stream" => SourceFlag::DefaultStream,
        "cudafe-options" | "Xcudafe" => SourceFlag::FrontEndOptions,
        "x" => SourceFlag::Language,
        "system-include" | "isystem" => SourceFlag::SystemInclude,
        "ftemplate-depth" => SourceFlag::TemplateDepth,
        _ => return None,
    };
    Some(flag)
}

fn remedy(name: &str) -> Option<&'static str> {
    let remedy = match name {
        "o" | "output-file" | "odir" | "output-directory" => {
            "Write the image with `Output::write_to`, or give the command `-o` or `--out-dir` \
             before the `--`."
        }
        _ if is_among(name, DEPENDENCY_FLAGS) => {
            "The files that were read are in `Output::dependencies` (`--depfile`)."
        }
        "E" | "preprocess" | "cuda" | "keep" | "keep-dir" | "save-temps" => {
            "NVRTC has no intermediate files. To see the PTX, use `emit` (`--emit ptx`)."
        }
        "link" | "lib" | "run" | "run-args" => {
            "Only device code is built, and a `Link` (`rtc link`) links that."
        }
        "l" | "library" | "lcublas" | "lcublasLt" | "lcurand" | "lcufft" | "lcusparse"
        | "lcusolver" | "lcudnn" => {
            "Leave out a library of host code. Give one of device code to a `Link` (`rtc link`) as an input."
        }
        "Xnvlink" | "nvlink-options" => {
            "Give nvJitLink's options to a `Link` (`rtc link`) as raw options."
        }
        "optf" | "options-file" => "Give each of the file's options by itself.",
        "e" | "entries" => "Give a `Link` (`rtc link`) the option -kernels-used=NAME.",
        "keep-device-functions" => "Compile as `relocatable` (`--rdc`), which keeps them.",
        "src-in-ptx" | "source-in-ptx" => "Use `line_info` (`--line-info`), which names the lines.",
        "tilecubin" | "tilefatbin" | "Xtileiras" | "tileiras-options" => {
            "Emit Tile IR (`--emit tileir`), which the driver or tileiras assembles."
        }
        "m32" => "Device code is always 64-bit, so leave it out.",
        "ldir" | "libdevice-directory" | "target-dir" | "target-directory" => {
            "Choose the whole toolkit, with `CUDA_HOME` or `--toolkit`."
        }
        "dryrun" | "V" | "version" | "list-gpu-arch" | "arch-ls" | "list-gpu-code" | "code-ls" => {
            "`rtc info` shows the toolkit and its archs."
        }
        _ => return None,
    };
    Some(remedy)
}

const DEPENDENCY_FLAGS: &str = "\
    M MM MD MMD MF MP MT generate-dependencies generate-nonsystem-dependencies \
    generate-dependencies-with-compile generate-nonsystem-dependencies-with-compile \
    dependency-output generate-dependency-targets dependency-target-name";

fn is_among(name: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == name)
}

fn has_number_attached(name: &str, flag: &str) -> bool {
    name.strip_prefix(flag)
        .is_some_and(|rest| rest.parse::<u32>().is_ok())
}
