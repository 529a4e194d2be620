//! The options of the driver's linker, as a caller sets them.

use super::sys::{self, CUjit_cacheMode, CUjit_option};

/// The arch to link for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Target {
    /// `Sm(90)` is `sm_90`.
    Sm(u16),
    /// `Specific(90)` is `sm_90a`.
    Specific(u16),
    /// `Family(100)` is `sm_100f`.
    Family(u16),
}

/// How global loads are cached.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CacheMode {
    /// As the compiler sees fit.
    Default,
    /// In L2 only (`-dlcm=cg`).
    Global,
    /// In L1 too (`-dlcm=ca`).
    All,
}

#[derive(Clone, Debug)]
pub(super) enum Value {
    Number(u32),
    Names {
        names: Vec<String>,
        /// The option that gives the array's length.
        count_option: CUjit_option,
    },
}

/// The driver's `CU_JIT_*` options, for a whole link or for one input.
///
/// The logs and the wall time are always asked for; [`Linker`](super::Linker) has them. Left out
/// are the options that the manual rules out for linking: the fallback strategy, the global symbols
/// of module loading, and two internal ones.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct JitOptions {
    pub(super) values: Vec<(CUjit_option, Value)>,
    pub(super) log_size: Option<u32>,
}

impl JitOptions {
    /// The driver's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The most registers that a thread may use.
    ///
    /// `CU_JIT_MAX_REGISTERS`
    pub fn max_registers(self, count: u32) -> Self {
        self.set_number(CUjit_option::CU_JIT_MAX_REGISTERS, count)
    }

    /// The block size that must be able to launch. It cannot go with [`target`](Self::target).
    ///
    /// `CU_JIT_THREADS_PER_BLOCK`
    pub fn threads_per_block(self, threads: u32) -> Self {
        self.set_number(CUjit_option::CU_JIT_THREADS_PER_BLOCK, threads)
    }

    /// From 0 to 4, the default.
    ///
    /// `CU_JIT_OPTIMIZATION_LEVEL`
    pub fn optimization_level(self, level: u32) -> Self {
        self.set_number(CUjit_option::CU_JIT_OPTIMIZATION_LEVEL, level)
    }

    /// Whether to write debug information.
    ///
    /// `CU_JIT_GENERATE_DEBUG_INFO`
    pub fn debug_info(self, on: bool) -> Self {
        self.set_number(CUjit_option::CU_JIT_GENERATE_DEBUG_INFO, on)
    }

    /// Whether to write line numbers.
    ///
    /// `CU_JIT_GENERATE_LINE_INFO`
    pub fn line_info(self, on: bool) -> Self {
        self.set_number(CUjit_option::CU_JIT_GENERATE_LINE_INFO, on)
    }

    /// Whether the info log tells more.
    ///
    /// `CU_JIT_LOG_VERBOSE`
    pub fn verbose(self, on: bool) -> Self {
        self.set_number(CUjit_option::CU_JIT_LOG_VERBOSE, on)
    }

    /// Whether to write position-independent code. New drivers ignore it.
    ///
    /// `CU_JIT_POSITION_INDEPENDENT_CODE`
    pub fn position_independent_code(self, on: bool) -> Self {
        self.set_number(CUjit_option::CU_JIT_POSITION_INDEPENDENT_CODE, on)
    }

    /// How many blocks should fit on one multiprocessor.
    ///
    /// `CU_JIT_MIN_CTA_PER_SM`
    pub fn min_ctas_per_sm(self, blocks: u32) -> Self {
        self.set_number(CUjit_option::CU_JIT_MIN_CTA_PER_SM, blocks)
    }

    /// The largest block that will be launched.
    ///
    /// `CU_JIT_MAX_THREADS_PER_BLOCK`
    pub fn max_threads_per_block(self, threads: u32) -> Self {
        self.set_number(CUjit_option::CU_JIT_MAX_THREADS_PER_BLOCK, threads)
    }

    /// Whether these options beat the directives in the PTX.
    ///
    /// `CU_JIT_OVERRIDE_DIRECTIVE_VALUES`
    pub fn override_directive_values(self, on: bool) -> Self {
        self.set_number(CUjit_option::CU_JIT_OVERRIDE_DIRECTIVE_VALUES, on)
    }

    /// How many threads optimise; 0 is one per core.
    ///
    /// `CU_JIT_SPLIT_COMPILE`
    pub fn split_compile(self, threads: u32) -> Self {
        self.set_number(CUjit_option::CU_JIT_SPLIT_COMPILE, threads)
    }

    /// How many threads compile; 0 is one per core.
    ///
    /// `CU_JIT_BINARY_LOADER_THREAD_COUNT`
    pub fn binary_loader_thread_count(self, threads: u32) -> Self {
        self.set_number(CUjit_option::CU_JIT_BINARY_LOADER_THREAD_COUNT, threads)
    }

    /// Whether to optimise at link time. Drivers can do so only for LTO-IR from CUDA 11.
    ///
    /// `CU_JIT_LTO`
    pub fn lto(self, on: bool) -> Self {
        self.set_number(CUjit_option::CU_JIT_LTO, on)
    }

    /// With LTO, whether denormals are flushed to zero.
    ///
    /// `CU_JIT_FTZ`
    pub fn ftz(self, on: bool) -> Self {
        self.set_number(CUjit_option::CU_JIT_FTZ, on)
    }

    /// With LTO, whether division is exact.
    ///
    /// `CU_JIT_PREC_DIV`
    pub fn prec_div(self, on: bool) -> Self {
        self.set_number(CUjit_option::CU_JIT_PREC_DIV, on)
    }

    /// With LTO, whether square roots are exact.
    ///
    /// `CU_JIT_PREC_SQRT`
    pub fn prec_sqrt(self, on: bool) -> Self {
        self.set_number(CUjit_option::CU_JIT_PREC_SQRT, on)
    }

    /// With LTO, whether a multiply and an add may be fused.
    ///
    /// `CU_JIT_FMA`
    pub fn fma(self, on: bool) -> Self {
        self.set_number(CUjit_option::CU_JIT_FMA, on)
    }

    /// With LTO, whether variables that no device code uses may be dropped.
    ///
    /// `CU_JIT_OPTIMIZE_UNUSED_DEVICE_VARIABLES`
    pub fn optimize_unused_device_variables(self, on: bool) -> Self {
        self.set_number(CUjit_option::CU_JIT_OPTIMIZE_UNUSED_DEVICE_VARIABLES, on)
    }

    /// The arch to link for.
    ///
    /// `CU_JIT_TARGET`
    pub fn target(mut self, target: Target) -> Self {
        let value = match target {
            Target::Sm(number) => u32::from(number),
            Target::Specific(number) => u32::from(number) + sys::CU_COMPUTE_ACCELERATED_TARGET_BASE,
            Target::Family(number) => u32::from(number) + sys::CU_COMPUTE_FAMILY_TARGET_BASE,
        };
        self.unset(CUjit_option::CU_JIT_TARGET_FROM_CUCONTEXT);
        self.set_number(CUjit_option::CU_JIT_TARGET, value)
    }

    /// Links for the context's GPU, which is the default.
    ///
    /// `CU_JIT_TARGET_FROM_CUCONTEXT`
    pub fn target_from_context(mut self) -> Self {
        self.unset(CUjit_option::CU_JIT_TARGET);
        self.set_number(CUjit_option::CU_JIT_TARGET_FROM_CUCONTEXT, 0u32)
    }

    /// How global loads are cached.
    ///
    /// `CU_JIT_CACHE_MODE`
    pub fn cache_mode(self, mode: CacheMode) -> Self {
        let mode = match mode {
            CacheMode::Default => CUjit_cacheMode::CU_JIT_CACHE_OPTION_NONE,
            CacheMode::Global => CUjit_cacheMode::CU_JIT_CACHE_OPTION_CG,
            CacheMode::All => CUjit_cacheMode::CU_JIT_CACHE_OPTION_CA,
        };
        self.set_number(CUjit_option::CU_JIT_CACHE_MODE, mode.0)
    }

    /// With LTO, the kernels to keep.
    ///
    /// `CU_JIT_REFERENCED_KERNEL_NAMES`, `CU_JIT_REFERENCED_KERNEL_COUNT`
    pub fn referenced_kernels(self, names: &[&str]) -> Self {
        self.set_names(
            CUjit_option::CU_JIT_REFERENCED_KERNEL_NAMES,
            CUjit_option::CU_JIT_REFERENCED_KERNEL_COUNT,
            names,
        )
    }

    /// With LTO, the variables to keep.
    ///
    /// `CU_JIT_REFERENCED_VARIABLE_NAMES`, `CU_JIT_REFERENCED_VARIABLE_COUNT`
    pub fn referenced_variables(self, names: &[&str]) -> Self {
        self.set_names(
            CUjit_option::CU_JIT_REFERENCED_VARIABLE_NAMES,
            CUjit_option::CU_JIT_REFERENCED_VARIABLE_COUNT,
            names,
        )
    }

    /// The room for each of a link's two logs, 64 KiB by default. The driver cuts a log to fit.
    /// Inputs write to the link's logs, so this means nothing for one input.
    ///
    /// `CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES`, `CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES`
    pub fn log_size(self, bytes: u32) -> Self {
        Self {
            log_size: Some(bytes),
            ..self
        }
    }

    fn set_number(self, option: CUjit_option, number: impl Into<u32>) -> Self {
        self.set(option, Value::Number(number.into()))
    }

    fn set_names(self, option: CUjit_option, count_option: CUjit_option, names: &[&str]) -> Self {
        let names = names.iter().map(|&name| name.to_owned()).collect();
        self.set(
            option,
            Value::Names {
                names,
                count_option,
            },
        )
    }

    fn set(mut self, option: CUjit_option, value: Value) -> Self {
        self.unset(option);
        self.values.push((option, value));
        self
    }

    fn unset(&mut self, option: CUjit_option) {
        self.values.retain(|(other, _)| *other != option);
    }
}
