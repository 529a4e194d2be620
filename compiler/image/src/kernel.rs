//! What an image tells about each of its kernels.

use crate::Arch;

/// What an image tells about one kernel on one arch. A fact that it does not tell is `None`.
#[derive(Debug)]
pub struct Kernel {
    /// The name to give the driver.
    pub symbol: String,
    /// The name as C++ spells it, without the parameters.
    pub name: String,
    /// The arch of the image that holds it.
    pub arch: Arch,
    /// The registers that each thread uses.
    pub registers: Option<u32>,
    /// The static shared memory of each block, without the system's part.
    pub shared_bytes: Option<u64>,
    /// The local memory of each thread.
    pub local_bytes: Option<u64>,
    /// The parameters, in order.
    pub parameters: Vec<KernelParameter>,
    /// The first argument of `__launch_bounds__`.
    pub max_threads_per_block: Option<u32>,
    /// The second argument of `__launch_bounds__`.
    pub min_blocks_per_sm: Option<u32>,
    /// The extents of PTX's `.reqntid`.
    pub required_block_size: Option<[u32; 3]>,
    /// The arguments of `__cluster_dims__`.
    pub required_cluster_size: Option<[u32; 3]>,
    /// The third argument of `__launch_bounds__`.
    pub max_blocks_per_cluster: Option<u32>,
    /// The bytes that it stores to spill registers.
    pub spill_store_bytes: Option<u64>,
    /// The bytes that it loads to get spilled registers back.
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

impl Kernel {
    /// A kernel with no parameters, of which nothing else is known yet.
    pub(crate) fn new(symbol: &str, name: String, arch: Arch) -> Self {
        Self {
            symbol: symbol.to_owned(),
            name,
            arch,
            registers: None,
            shared_bytes: None,
            local_bytes: None,
            parameters: Vec::new(),
            max_threads_per_block: None,
            min_blocks_per_sm: None,
            required_block_size: None,
            required_cluster_size: None,
            max_blocks_per_cluster: None,
            spill_store_bytes: None,
            spill_load_bytes: None,
        }
    }
}

/// The most threads in a block whose largest extents are these.
pub(crate) fn threads_in([x, y, z]: [u32; 3]) -> u32 {
    x.saturating_mul(y).saturating_mul(z)
}
