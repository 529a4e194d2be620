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
    /// An array of names, and the option that gives its length.
    Names(Vec<String>, CUjit_option),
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

macro_rules! numbers {
    ($($(#[$doc:meta])+ $method:ident: $type:ty = $option:ident;)+) => {$(
        $(#[$doc])+
        #[doc = concat!("\n\n`", stringify!($option), "`")]
        pub fn $method(self, value: $type) -> Self {
            self.set(CUjit_option::$option, Value::Number(value.into()))
        }
    )+};
}

impl JitOptions {
    /// The driver's defaults.
    pub fn new() -> Self {
        Self::default()
    }

    numbers! {
        /// The most registers that a thread may use.
        max_registers: u32 = CU_JIT_MAX_REGISTERS;
        /// The block size that must be able to launch. It cannot go with [`target`](Self::target).
        threads_per_block: u32 = CU_JIT_THREADS_PER_BLOCK;
        /// From 0 to 4, the default.
        optimization_level: u32 = CU_JIT_OPTIMIZATION_LEVEL;
        /// Whether to write debug information.
        debug_info: bool = CU_JIT_GENERATE_DEBUG_INFO;
        /// Whether to write line numbers.
        line_info: bool = CU_JIT_GENERATE_LINE_INFO;
        /// Whether the info log tells more.
        verbose: bool = CU_JIT_LOG_VERBOSE;
        /// Whether to write position-independent code. New drivers ignore it.
        position_independent_code: bool = CU_JIT_POSITION_INDEPENDENT_CODE;
        /// How many blocks should fit on one multiprocessor.
        min_ctas_per_sm: u32 = CU_JIT_MIN_CTA_PER_SM;
        /// The largest block that will be launched.
        max_threads_per_block: u32 = CU_JIT_MAX_THREADS_PER_BLOCK;
        /// Whether these options beat the directives in the PTX.
        override_directive_values: bool = CU_JIT_OVERRIDE_DIRECTIVE_VALUES;
        /// How many threads optimise; 0 is one per core.
        split_compile: u32 = CU_JIT_SPLIT_COMPILE;
        /// How many threads compile; 0 is one per core.
        binary_loader_thread_count: u32 = CU_JIT_BINARY_LOADER_THREAD_COUNT;
        /// Whether to optimise at link time. Drivers can do so only for LTO-IR from CUDA 11.
        lto: bool = CU_JIT_LTO;
        /// With LTO, whether denormals are flushed to zero.
        ftz: bool = CU_JIT_FTZ;
        /// With LTO, whether division is exact.
        prec_div: bool = CU_JIT_PREC_DIV;
        /// With LTO, whether square roots are exact.
        prec_sqrt: bool = CU_JIT_PREC_SQRT;
        /// With LTO, whether a multiply and an add may be fused.
        fma: bool = CU_JIT_FMA;
        /// With LTO, whether variables that no device code uses may be dropped.
        optimize_unused_device_variables: bool = CU_JIT_OPTIMIZE_UNUSED_DEVICE_VARIABLES;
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
        self.values
            .retain(|(option, _)| *option != CUjit_option::CU_JIT_TARGET_FROM_CUCONTEXT);
        self.set(CUjit_option::CU_JIT_TARGET, Value::Number(value))
    }

    /// Links for the context's GPU, which is the default.
    ///
    /// `CU_JIT_TARGET_FROM_CUCONTEXT`
    pub fn target_from_context(mut self) -> Self {
        self.values
            .retain(|(option, _)| *option != CUjit_option::CU_JIT_TARGET);
        self.set(CUjit_option::CU_JIT_TARGET_FROM_CUCONTEXT, Value::Number(0))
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
        self.set(CUjit_option::CU_JIT_CACHE_MODE, Value::Number(mode.0))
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

    fn set_names(self, option: CUjit_option, count: CUjit_option, names: &[&str]) -> Self {
        self.set(
            option,
            Value::Names(names.iter().map(|&name| name.to_owned()).collect(), count),
        )
    }

    fn set(mut self, option: CUjit_option, value: Value) -> Self {
        self.values.retain(|(other, _)| *other != option);
        self.values.push((option, value));
        self
    }
}
