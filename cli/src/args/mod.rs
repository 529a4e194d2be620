//! The command line.

pub(crate) mod nvcc;
pub(crate) mod parse;
pub(crate) mod sweep;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, Subcommand, ValueEnum};
use rtc_compiler::{Dialect, Emit};

use self::sweep::SweepArgs;

pub(crate) const ARCH_VARIABLE: &str = "RTC_ARCH";

const EXAMPLES: &str = "\
Examples:
  rtc compile saxpy.cu                      saxpy.cubin, for this machine's GPU
  rtc compile saxpy.cu --arch compute_80    saxpy.ptx, with no GPU
  rtc link caller.cu callee.cu --arch sm_90 -o both.cubin
  rtc info                                  what was found, and what is amiss

Exit status: 0 for success, 1 for a failed job, 2 for wrong usage.";

const COMPILE_EXAMPLES: &str = "\
Examples:
  rtc compile kernels/*.cu --arch sm_80 --arch sm_90 --out-dir build
  rtc compile scale.cu --arch 9.0 --instantiate 'scale<float, 3>' -D BLOCK=256 -I include
  rtc compile - --arch compute_80 < saxpy.cu > saxpy.ptx
  rtc compile saxpy.cu --arch sm_90 -- -Xptxas=-v
  rtc compile saxpy.cu -- -O3 -gencode arch=compute_90,code=sm_90 -Xcompiler -fPIC";

const BINDINGS_EXAMPLES: &str = "\
Examples:
  rtc bindings norm.cu --arch sm_80 -o src/norm.rs
  rtc bindings gemm.cu --cudarc --instantiate 'gemm<64>' --evaluate 'sizeof(Tile<64>)' -o src/gemm.rs";

const LINK_EXAMPLES: &str = "\
Examples:
  rtc link caller.cu callee.ptx --arch sm_90 -o both.cubin
  rtc link a.cu b.cu --lto --arch sm_80 --arch sm_90 -o both.fatbin";

const BUNDLE_EXAMPLES: &str = "\
Examples:
  rtc compile saxpy.cu --arch sm_90 --save-bundle app.rtcb     where the toolkit is
  rtc compile saxpy.cu --bundle app.rtcb --no-compile          where only a GPU is
  rtc bundle list app.rtcb
  rtc bundle merge a100.rtcb h100.rtcb -o app.rtcb";

/// Compiles GPU code with no nvcc and no host compiler.
#[derive(Debug, Parser)]
#[command(name = "rtc", version, after_help = EXAMPLES)]
pub(crate) struct Args {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Compile CUDA C++ (.cu), NVVM IR (.ll, .bc) or OpenCL C (.cl)
    #[command(after_help = COMPILE_EXAMPLES)]
    Compile(CompileArgs),
    /// Compile many variants of one CUDA kernel, and show each one's registers and memory
    #[command(after_help = sweep::EXAMPLES)]
    Sweep(SweepArgs),
    /// Write Rust types for the arguments of a CUDA source's kernels
    #[command(after_help = BINDINGS_EXAMPLES)]
    Bindings(BindingsArgs),
    /// Link sources, PTX, cubins, LTO-IR, fatbins and libraries into one image
    #[command(after_help = LINK_EXAMPLES)]
    Link(LinkArgs),
    /// Show each kernel's registers, memory and parameters, and the variables, of cubins, fatbins or PTX
    Inspect(InspectArgs),
    /// Show the toolkit, the libraries, the GPUs, the OpenCL devices and the caches
    Info(InfoArgs),
    /// Look at the cache, or empty it
    #[command(subcommand)]
    Cache(CacheCommand),
    /// List or merge bundles, which take outputs to machines with no toolkit
    #[command(subcommand, after_help = BUNDLE_EXAMPLES)]
    Bundle(BundleCommand),
}

#[derive(Debug, clap::Args)]
pub(crate) struct CompileArgs {
    /// The files to compile; `-` is standard input
    #[arg(required = true, value_name = "FILE")]
    pub(crate) files: Vec<PathBuf>,
    /// Where to write the one output; `-` is standard output
    #[arg(short, long, value_name = "PATH")]
    pub(crate) output: Option<PathBuf>,
    /// Where to write the outputs, named after their inputs [default: .]
    #[arg(long, value_name = "DIR", conflicts_with = "output")]
    pub(crate) out_dir: Option<PathBuf>,
    /// Make relocatable code, for linking
    #[arg(long)]
    pub(crate) rdc: bool,
    /// Also write the PTX that a CUDA source's machine code was made from, beside the output
    #[arg(long)]
    pub(crate) keep_ptx: bool,
    /// Record the signatures of a CUDA source's kernels, for a program that takes them from the bundle
    #[arg(long)]
    pub(crate) signatures: bool,
    /// Print the value of a constant expression of a CUDA source
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub(crate) evaluate: Vec<String>,
    /// The inputs' language, if their extensions do not tell it [default for `-`: cuda]
    #[arg(short = 'x', long, value_enum)]
    pub(crate) language: Option<Language>,
    /// The OpenCL device: its position in `rtc info`, or a part of its name [default: the first]
    #[arg(long)]
    pub(crate) device: Option<String>,
    #[command(flatten)]
    pub(crate) job: JobArgs,
}

#[derive(Debug, clap::Args)]
pub(crate) struct BindingsArgs {
    /// The CUDA source; `-` is standard input
    #[arg(value_name = "FILE")]
    pub(crate) file: PathBuf,
    /// Where to write the Rust; `-` is standard output
    #[arg(short, long, value_name = "PATH", default_value = "-")]
    pub(crate) output: PathBuf,
    /// Add what a launch through cudarc needs
    #[arg(long)]
    pub(crate) cudarc: bool,
    /// Use the crate half's f16 and bf16 for __half and __nv_bfloat16
    #[arg(long)]
    pub(crate) half: bool,
    /// Add a constant with the value of a constant expression
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    pub(crate) evaluate: Vec<String>,
    /// Take the kernels' symbols from relocatable code
    #[arg(long)]
    pub(crate) rdc: bool,
    #[command(flatten)]
    pub(crate) job: JobArgs,
}

#[derive(Debug, clap::Args)]
pub(crate) struct LinkArgs {
    /// The inputs; `-` is an image on standard input
    #[arg(required = true, value_name = "INPUT")]
    pub(crate) inputs: Vec<PathBuf>,
    /// Where to write the image; `-` is standard output
    #[arg(short, long, value_name = "PATH")]
    pub(crate) output: PathBuf,
    #[command(flatten)]
    pub(crate) job: JobArgs,
}

#[derive(Debug, clap::Args)]
pub(crate) struct JobArgs {
    /// sm_90, sm_90a, compute_80, 90, 9.0, native, native-specific, all, all-major, or a list such
    /// as '8.0;8.6+PTX' or '80-real;90-virtual'; several give a fatbin [default: $RTC_ARCH, or else native]
    #[arg(long, value_name = "A", value_delimiter = ',', value_parser = parse::arch)]
    pub(crate) arch: Vec<String>,
    /// ptx, cubin, ltoir, optixir, tileir or fatbin [default: by the output's extension, or else the archs]
    #[arg(long, value_name = "KIND", value_parser = parse::emit)]
    pub(crate) emit: Option<Emit>,
    /// Search DIR for headers
    #[arg(short = 'I', long = "include-dir", value_name = "DIR")]
    pub(crate) include_dirs: Vec<PathBuf>,
    /// Define the macro N, as V or else as 1
    #[arg(short = 'D', long = "define", value_name = "N[=V]")]
    pub(crate) defines: Vec<String>,
    /// Instantiate a kernel template and print its symbol; in a link, in the first CUDA source
    #[arg(long, value_name = "EXPR")]
    pub(crate) instantiate: Vec<String>,
    /// c++11, c++14, c++17, c++20 or c++23
    #[arg(long, value_name = "DIALECT", default_value = "c++17", value_parser = parse::dialect)]
    pub(crate) std: Dialect,
    /// Treat unmarked functions and variables as device code
    #[arg(long)]
    pub(crate) default_device: bool,
    /// Fail on host code, instead of setting it aside and compiling the kernels
    #[arg(long)]
    pub(crate) deny_host_code: bool,
    /// Leave out a header that only host code uses, or a folder of them: zmq.h, boost/asio/
    #[arg(long, value_name = "NAME")]
    pub(crate) host_header: Vec<String>,
    /// Give the source nvcc's meaning even if bare NVRTC compiles it
    #[arg(long)]
    pub(crate) like_nvcc: bool,
    /// Trade accuracy for speed in floating-point arithmetic
    #[arg(long)]
    pub(crate) fast_math: bool,
    /// Record source lines, for profilers
    #[arg(long)]
    pub(crate) line_info: bool,
    /// Write debug information, and do not optimise
    #[arg(long)]
    pub(crate) debug: bool,
    /// The most registers that a thread may use
    #[arg(long, value_name = "N")]
    pub(crate) max_registers: Option<u32>,
    /// Optimise at link time
    #[arg(long)]
    pub(crate) lto: bool,
    /// Write Make rules that list the files read
    #[arg(long, value_name = "PATH")]
    pub(crate) depfile: Option<PathBuf>,
    /// How to report; json is one object a line, on standard output
    #[arg(long, value_enum, value_name = "FORMAT", default_value_t = MessageFormat::Human)]
    pub(crate) message_format: MessageFormat,
    /// Report only warnings and errors
    #[arg(short, long)]
    pub(crate) quiet: bool,
    /// How many jobs may run at once [default: the cores, within the memory there is]
    #[arg(short, long, value_name = "N")]
    pub(crate) jobs: Option<usize>,
    /// Fail a job that runs for longer than this
    #[arg(long, value_name = "SECONDS", value_parser = parse::seconds)]
    pub(crate) timeout: Option<Duration>,
    /// Neither read nor fill the cache
    #[arg(long)]
    pub(crate) no_cache: bool,
    /// Take outputs from the bundle FILE, which needs no toolkit; a later one is asked first
    #[arg(long = "bundle", value_name = "FILE")]
    pub(crate) bundles: Vec<PathBuf>,
    /// Add the outputs to the bundle FILE, or make it
    #[arg(long, value_name = "FILE")]
    pub(crate) save_bundle: Option<PathBuf>,
    /// Fail a job that no bundle or cache answers, and say what differs
    #[arg(long)]
    pub(crate) no_compile: bool,
    /// Use the toolkit in DIR
    #[arg(long, value_name = "DIR")]
    pub(crate) toolkit: Option<PathBuf>,
    /// Options for the compiler or, in a link, for nvJitLink; nvcc's flags are translated
    #[arg(last = true, value_name = "RAW OPTIONS")]
    pub(crate) raw: Vec<String>,
}

impl JobArgs {
    /// The value of [`ARCH_VARIABLE`], if it has one and the command line names no arch.
    pub(crate) fn arch_from_environment(&self) -> Option<String> {
        if !self.arch.is_empty() || nvcc::names_archs(&self.raw) {
            return None;
        }
        // A value that is not UTF-8 is still no arch after this, and gets the usual error.
        let value = std::env::var_os(ARCH_VARIABLE)?
            .to_string_lossy()
            .into_owned();
        if value.trim().is_empty() {
            return None;
        }
        Some(value)
    }

    /// Whether `--emit`, or a flag such as `-ptx`, names the kind of image.
    pub(crate) fn names_a_kind(&self) -> bool {
        self.emit.is_some() || nvcc::names_a_kind(&self.raw)
    }
}

#[derive(Debug, clap::Args)]
pub(crate) struct InspectArgs {
    /// Cubins, fatbins or PTX; `-` is standard input
    #[arg(required = true, value_name = "IMAGE")]
    pub(crate) images: Vec<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
}

#[derive(Debug, clap::Args)]
pub(crate) struct InfoArgs {
    /// Print one JSON object
    #[arg(long)]
    pub(crate) json: bool,
    /// Describe the toolkit in DIR
    #[arg(long, value_name = "DIR")]
    pub(crate) toolkit: Option<PathBuf>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum CacheCommand {
    /// Show the cache's folder, entries and size, and whether the remote cache answers
    Stats {
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Delete the cache's own files on this machine, and no others
    Clear,
}

#[derive(Debug, Subcommand)]
pub(crate) enum BundleCommand {
    /// Show a bundle's entries
    List {
        /// The bundle
        #[arg(value_name = "FILE")]
        bundle: PathBuf,
        /// Print one JSON object
        #[arg(long)]
        json: bool,
    },
    /// Add the entries of several bundles to one; a later bundle counts as newer
    Merge {
        /// The bundles
        #[arg(required = true, value_name = "FILE")]
        bundles: Vec<PathBuf>,
        /// The bundle to add them to, or to make
        #[arg(short, long, value_name = "PATH")]
        output: PathBuf,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Language {
    #[value(alias = "cu")]
    Cuda,
    Nvvm,
    Opencl,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum MessageFormat {
    Human,
    Json,
}
