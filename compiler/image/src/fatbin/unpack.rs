//! Unpacking the compressed entries of a fatbin.

use std::io::Read;

use ruzstd::decoding::StreamingDecoder;

use super::UNPACKED_BYTES;
use crate::error::Refusal;

/// One byte of LZ4 can add at most this many to the length of a match.
const LZ4_MAX_RATIO: u64 = 255;

/// The window of zstd's strongest level, which a frame may name however little it holds.
const ZSTD_LARGEST_USUAL_WINDOW: u64 = 128 << 20;

/// CUDA 12 compresses with LZ4 by default, and CUDA 13 with zstd.
#[derive(Clone, Copy)]
pub(super) enum Compression {
    Lz4,
    Zstd,
}

/// Unpacks the entries of one image, and keeps their total within the limit.
pub(super) struct Unpacker {
    bytes_left: u64,
}

impl Unpacker {
    pub(super) fn new() -> Self {
        Self {
            bytes_left: UNPACKED_BYTES,
        }
    }

    /// `size` is what the entry's header says that `packed` unpacks to.
    pub(super) fn unpack(
        &mut self,
        compression: Compression,
        packed: &[u8],
        size: u64,
    ) -> Result<Vec<u8>, Refusal> {
        self.bytes_left = self.bytes_left.checked_sub(size).ok_or(Refusal::TooLarge)?;
        let unpacked = match compression {
            Compression::Lz4 => unpack_lz4(packed, size),
            Compression::Zstd => unpack_zstd(packed, size),
        };
        match unpacked {
            Some(bytes) if bytes.len() as u64 == size => Ok(bytes),
            _ => Err(Refusal::Damaged(format!(
                "the compressed data does not unpack to its {size} bytes"
            ))),
        }
    }
}

fn unpack_lz4(packed: &[u8], size: u64) -> Option<Vec<u8>> {
    // The output is allocated first, so a size that the input cannot reach is refused before that.
    if size > packed.len() as u64 * LZ4_MAX_RATIO {
        return None;
    }
    let mut bytes = vec![0; size as usize];
    let length = lz4_flex::block::decompress_into(packed, &mut bytes).ok()?;
    bytes.truncate(length);
    Some(bytes)
}

fn unpack_zstd(packed: &[u8], size: u64) -> Option<Vec<u8>> {
    let largest_window = size.max(ZSTD_LARGEST_USUAL_WINDOW);
    let decoder = StreamingDecoder::new_with_max_window_size(packed, largest_window).ok()?;
    let mut bytes = Vec::new();
    // One byte more than `size` shows that the header understates it.
    decoder.take(size + 1).read_to_end(&mut bytes).ok()?;
    Some(bytes)
}
