//! What an image tells about each of its kernels and variables.

use rtc_image::{Kernel, KernelParameter, VariableMemory};

use crate::{Arch, Error, ErrorKind, Result};

/// Reads the facts about the kernels of a cubin, a fatbin or PTX. It needs no GPU and no toolkit.
///
/// There is one entry for each kernel and arch. The archs are in the fatbin's order, and the kernels of
/// each are sorted by symbol. A fatbin's LTO-IR and Tile IR are left out.
///
/// ```
/// let ptx = ".version 8.0
///     .target sm_80
///     .visible .entry scale(.param .f32 factor, .param .u64 values) { ret; }";
/// let kernels = rtc_compiler::inspect(ptx.as_bytes())?;
/// assert_eq!(kernels[0].name, "scale");
/// assert!(kernels[0].check_arguments(&[size_of::<f32>(), 8]).is_ok());
/// assert!(kernels[0].check_arguments(&[size_of::<f64>(), 8]).is_err());
/// # Ok::<(), rtc_compiler::Error>(())
/// ```
///
/// # Errors
///
/// [`ErrorKind::Input`] if the image is cut short, is damaged, or is of a
/// kind that tells nothing about its kernels. [`ErrorKind::Limit`] if a fatbin
/// would unpack to more than 1 GiB, if the image has more than 500,000 kernels, or if their names and
/// parameters take more than 256 MiB. [`ErrorKind::Unavailable`] if there is no memory to unpack a fatbin.
///
/// # Limits
///
/// Images have no checksum, so damage is found only where it breaks their structure. PTX that was cut
/// between two declarations is still valid PTX.
pub fn inspect(image: &[u8]) -> Result<Vec<KernelFacts>> {
    let kernels = rtc_image::inspect(image)?;
    Ok(kernels.into_iter().map(KernelFacts::new).collect())
}

/// Reads the variables that a cubin, a fatbin or PTX defines, in the order that [`inspect`] gives
/// kernels in. Those that the compiler made up, as for string literals, are left out.
///
/// ```
/// use rtc_compiler::{VariableMemory, inspect_variables};
///
/// let ptx = ".version 8.0 .target sm_80 .const .f32 weights[16];";
/// let variables = inspect_variables(ptx.as_bytes())?;
/// assert_eq!(variables[0].memory, VariableMemory::Constant);
/// assert_eq!(variables[0].bytes, 64);
/// # Ok::<(), rtc_compiler::Error>(())
/// ```
///
/// # Errors
///
/// Those of [`inspect`], whose limits count variables here.
pub fn inspect_variables(image: &[u8]) -> Result<Vec<VariableFacts>> {
    let mut variables = Vec::new();
    for variable in rtc_image::inspect_variables(image)? {
        variables.push(VariableFacts {
            symbol: variable.symbol,
            name: variable.name,
            arch: Arch::from_image(variable.arch),
            memory: variable.memory,
            bytes: variable.bytes,
        });
    }
    Ok(variables)
}

/// What an image tells about one variable on one arch. It comes from [`inspect_variables`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariableFacts {
    /// The name to give `cuModuleGetGlobal`.
    pub symbol: String,
    /// The name as C++ spells it: `geo::origin`. It is the symbol if that cannot be demangled.
    pub name: String,
    /// An `sm_` arch for machine code, and a `compute_` arch for PTX.
    pub arch: Arch,
    /// Where it lives.
    pub memory: VariableMemory,
    /// Its size.
    pub bytes: u64,
}

/// What an image tells about one kernel on one arch. It comes from [`inspect`] or
/// from [`Output::facts`](crate::Output::facts), and needs no GPU.
///
/// A fact that the image does not tell is `None`. PTX has no registers or memory sizes until it is
/// assembled, and a link may still change those of relocatable code.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelFacts {
    /// The name to give the driver.
    pub symbol: String,
    /// The name as C++ spells it, without the parameters: `saxpy`, `geo::fill<double, 3>`. It is the
    /// symbol if that cannot be demangled.
    pub name: String,
    /// An `sm_` arch for machine code, and a `compute_` arch for PTX.
    pub arch: Arch,
    /// The registers that each thread uses.
    pub registers: Option<u32>,
    /// The static shared memory of each block. Like the driver's figure, it leaves out dynamic shared
    /// memory and the 1 KiB that the system reserves.
    pub shared_bytes: Option<u64>,
    /// The local memory of each thread, which holds its stack and its spills. It is also `None` if the
    /// stack has no known bound, as with recursion or a call through a pointer. It may be `None` in a cubin
    /// that the driver still has to link (`-ewp`), and in one from CUDA 12.5 to 13.4 whose calls cannot all
    /// be followed. Before `sm_70`, optimised code does not show a call through a pointer, and the figure
    /// covers only the cubin's own functions.
    pub local_bytes: Option<u64>,
    /// The parameters, in order.
    pub parameters: Vec<KernelParameter>,
    /// The first argument of `__launch_bounds__`, if the kernel has one.
    pub max_threads_per_block: Option<u32>,
    /// The second argument of `__launch_bounds__`. Only PTX records it.
    pub min_blocks_per_sm: Option<u32>,
    /// The one block size that the kernel can be launched with, if it has PTX's `.reqntid`.
    pub required_block_size: Option<[u32; 3]>,
    /// The blocks in x, y and z of each cluster, if the kernel has `__cluster_dims__`.
    pub required_cluster_size: Option<[u32; 3]>,
    /// The third argument of `__launch_bounds__`, if the kernel has one.
    pub max_blocks_per_cluster: Option<u32>,
    /// The bytes that the kernel's own code stores to spill registers to local memory. It is 0 for a
    /// kernel with no local memory. For any other kernel, only an [`Output`](crate::Output) that was
    /// compiled with the option `-Xptxas=-v` tells it.
    pub spill_store_bytes: Option<u64>,
    /// The bytes that the kernel's own code loads to get spilled registers back. It is known whenever
    /// [`spill_store_bytes`](Self::spill_store_bytes) is.
    pub spill_load_bytes: Option<u64>,
}

impl KernelFacts {
    pub(super) fn new(kernel: Kernel) -> Self {
        Self {
            symbol: kernel.symbol,
            name: kernel.name,
            arch: Arch::from_image(kernel.arch),
            registers: kernel.registers,
            shared_bytes: kernel.shared_bytes,
            local_bytes: kernel.local_bytes,
            parameters: kernel.parameters,
            max_threads_per_block: kernel.max_threads_per_block,
            min_blocks_per_sm: kernel.min_blocks_per_sm,
            required_block_size: kernel.required_block_size,
            required_cluster_size: kernel.required_cluster_size,
            max_blocks_per_cluster: kernel.max_blocks_per_cluster,
            spill_store_bytes: kernel.spill_store_bytes,
            spill_load_bytes: kernel.spill_load_bytes,
        }
    }

    /// Checks the size of each argument of a launch against the kernel's parameters. The driver does
    /// not, so it reads half of an `f64` that is passed for a `float`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Input`] if the number of arguments or the size of one is
    /// wrong. The message names the kernel, the first such parameter and both sizes.
    ///
    /// # Limits
    ///
    /// A cubin records no types, so an `i32` passes for a `float`, and a `u64` for a pointer.
    /// [`Output::check_arguments`](crate::Output::check_arguments) compares the types too.
    pub fn check_arguments(&self, sizes: &[usize]) -> Result<()> {
        let name = &self.name;
        let count = self.parameters.len();
        if sizes.len() != count {
            let expected: Vec<_> = self.parameters.iter().map(|each| each.size).collect();
            return Err(Error::input(format!(
                "the kernel `{name}` takes {}, but was given {}. The parameters' sizes are \
                 {expected:?}, and the arguments' are {sizes:?}.",
                counted(count, "argument"),
                sizes.len()
            )));
        }
        for (index, (parameter, &size)) in self.parameters.iter().zip(sizes).enumerate() {
            if size != parameter.size {
                return Err(Error::input(format!(
                    "the kernel `{name}` takes {} for parameter {} of {count}, but was given {}",
                    counted(parameter.size, "byte"),
                    index + 1,
                    counted(size, "byte")
                )));
            }
        }
        Ok(())
    }
}

impl From<rtc_image::Error> for Error {
    fn from(error: rtc_image::Error) -> Self {
        match error {
            rtc_image::Error::Input(message) => Self::input(message),
            rtc_image::Error::Limit(message) => Self::new(ErrorKind::Limit, message),
            rtc_image::Error::OutOfMemory(_) => {
                Self::new(ErrorKind::Unavailable, error.to_string())
            }
        }
    }
}

pub(super) fn counted(count: usize, noun: &str) -> String {
    match count {
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}
