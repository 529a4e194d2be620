//! The facts about each kernel of a cubin, a fatbin or PTX.
//!
//! NVIDIA documents only PTX. The layouts of the other two were found by compiling known kernels, and
//! the tests compare what is read here with cuobjdump, with ptxas's log and with the driver.

mod attributes;
mod cubin;
mod cubin_arch;
mod fatbin;
mod output;
mod parameters;
mod ptx;
mod ptx_tokens;
mod refusal;
pub(crate) mod spills;
mod unpack;

use rtc::InputKind;

use self::refusal::Refusal;
use super::tile_ir;
use crate::{Error, KernelFacts, Result};

/// The bytes that an ELF file needs to say which processor it is for.
const ELF_IDENTITY_BYTES: usize = 20;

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
/// [`ErrorKind::Input`](crate::ErrorKind::Input) if the image is cut short, is damaged, or is of a
/// kind that tells nothing about its kernels. [`ErrorKind::Limit`](crate::ErrorKind::Limit) if a fatbin
/// would unpack to more than [`LINK_INPUT_BYTES`](crate::limits::LINK_INPUT_BYTES).
///
/// # Limits
///
/// Images have no checksum, so damage is found only where it breaks their structure. PTX that was cut
/// between two declarations is still valid PTX.
pub fn inspect(image: &[u8]) -> Result<Vec<KernelFacts>> {
    if ptx::has_byte_order_mark(image) {
        return ptx::kernels(image).map_err(|refusal| refusal.into_error(InputKind::Ptx));
    }
    if image.starts_with(tile_ir::MAGIC) {
        return Err(tells_nothing("Tile IR"));
    }
    let Some(kind) = InputKind::detect(image) else {
        return Err(unrecognised(image));
    };
    let kernels = match kind {
        InputKind::Cubin => cubin::kernels(image),
        InputKind::Fatbin => fatbin::kernels(image),
        InputKind::Ptx => ptx::kernels(image),
        // The two start with the same bytes.
        InputKind::LtoIr => return Err(tells_nothing("LTO-IR or OptiX IR")),
        _ if image.len() < ELF_IDENTITY_BYTES => return Err(unrecognised(image)),
        _ => return Err(tells_nothing(&kind.to_string())),
    };
    kernels.map_err(|refusal| refusal.into_error(kind))
}

fn tells_nothing(kind: &str) -> Error {
    Error::input(format!(
        "the image is {kind}, from which no facts about kernels can be read. They need a cubin, a \
         fatbin or PTX."
    ))
}

fn unrecognised(image: &[u8]) -> Error {
    if image.is_empty() {
        return Error::input("the image is empty");
    }
    Error::input("the image is not a cubin, a fatbin or PTX, or its start is cut short or damaged")
}

/// The little-endian number of `N` bytes at `offset` in a header or a record.
fn number_at<const N: usize>(bytes: &[u8], offset: usize) -> Result<u64, Refusal> {
    let Some(field) = bytes.get(offset..).and_then(<[u8]>::first_chunk::<N>) else {
        return Err(Refusal::damaged("a record ends before its last field"));
    };
    let mut number = [0; 8];
    number[..N].copy_from_slice(field);
    Ok(u64::from_le_bytes(number))
}

/// The most threads in a block whose largest extents are these.
fn threads_in([x, y, z]: [u32; 3]) -> u32 {
    x.saturating_mul(y).saturating_mul(z)
}
