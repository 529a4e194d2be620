//! What an image tells about each of its kernels.

use crate::util::demangle;
use crate::{Arch, Error, Result};

/// What an image tells about one kernel on one arch. It comes from [`inspect`](crate::inspect) or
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
    /// compiler found no bound for the stack, as with recursion.
    pub local_bytes: Option<u64>,
    /// The parameters, in order.
    pub parameters: Vec<KernelParameter>,
    /// The first argument of `__launch_bounds__`, if the kernel has one.
    pub max_threads_per_block: Option<u32>,
    /// The second argument of `__launch_bounds__`. Only PTX records it.
    pub min_blocks_per_sm: Option<u32>,
    /// The one block size that the kernel can be launched with, if it has PTX's `.reqntid`.
    pub required_block_size: Option<[u32; 3]>,
    /// The bytes that the kernel's own code stores to spill registers to local memory. It is 0 for a
    /// kernel with no local memory. For any other kernel, only an [`Output`](crate::Output) that was
    /// compiled with the option `-Xptxas=-v` tells it.
    pub spill_store_bytes: Option<u64>,
    /// The bytes that the kernel's own code loads to get spilled registers back. It is known whenever
    /// [`spill_store_bytes`](Self::spill_store_bytes) is.
    pub spill_load_bytes: Option<u64>,
}

/// One parameter of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelParameter {
    /// Where it starts among the kernel's parameters, in bytes.
    ///
    /// In PTX it is `None` from the first parameter that is aligned to more than 16 bytes, because the
    /// padding before that one depends on the GPU. It is also `None` for a texture reference.
    pub offset: Option<usize>,
    /// Its size in bytes.
    pub size: usize,
}

impl KernelFacts {
    /// A kernel with no parameters, of which nothing else is known yet.
    pub(crate) fn new(symbol: &str, arch: Arch) -> Self {
        Self {
            symbol: symbol.to_owned(),
            name: demangle::plain_name(symbol).unwrap_or_else(|| symbol.to_owned()),
            arch,
            registers: None,
            shared_bytes: None,
            local_bytes: None,
            parameters: Vec::new(),
            max_threads_per_block: None,
            min_blocks_per_sm: None,
            required_block_size: None,
            spill_store_bytes: None,
            spill_load_bytes: None,
        }
    }

    /// Checks the size of each argument of a launch against the kernel's parameters. The driver does
    /// not, so it reads half of an `f64` that is passed for a `float`.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Input`](crate::ErrorKind::Input) if the number of arguments or the size of one is
    /// wrong. The message names the kernel, the first such parameter and both sizes.
    ///
    /// # Limits
    ///
    /// A cubin records no types, so an `i32` passes for a `float`, and a `u64` for a pointer.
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

fn counted(count: usize, noun: &str) -> String {
    match count {
        1 => format!("1 {noun}"),
        _ => format!("{count} {noun}s"),
    }
}
