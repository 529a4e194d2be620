//! Unpacking the compressed entries of a fatbin.

use std::io::Read;

use ruzstd::decoding::StreamingDecoder;

use crate::budget::UNPACKED_BYTES;
use crate::error::Refusal;

/// One byte of LZ4 can add at most this many to the length of a match.
const LZ4_MAX_RATIO: u64 = 255;

/// The window of zstd's strongest level. The decoder keeps a window's worth of memory beside its output.
const ZSTD_LARGEST_WINDOW: u64 = 128 << 20;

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
        let mut bytes = Vec::new();
        if bytes.try_reserve_exact(size as usize).is_err() {
            return Err(Refusal::OutOfMemory(size));
        }
        let length = match compression {
            Compression::Lz4 => unpack_lz4(packed, size, &mut bytes),
            Compression::Zstd => unpack_zstd(packed, size, &mut bytes),
        };
        if length != Some(size as usize) {
            return Err(Refusal::Damaged(format!(
                "the compressed data does not unpack to its {size} bytes"
            )));
        }
        Ok(bytes)
    }
}

fn unpack_lz4(packed: &[u8], size: u64, bytes: &mut Vec<u8>) -> Option<usize> {
    // The output is filled with zeros first, so a size that the input cannot reach is refused before that.
    if size > packed.len() as u64 * LZ4_MAX_RATIO {
        return None;
    }
    bytes.resize(size as usize, 0);
    lz4_flex::block::decompress_into(packed, bytes).ok()
}

fn unpack_zstd(packed: &[u8], size: u64, bytes: &mut Vec<u8>) -> Option<usize> {
    let mut decoder =
        StreamingDecoder::new_with_max_window_size(packed, ZSTD_LARGEST_WINDOW).ok()?;
    let length = decoder.by_ref().take(size).read_to_end(bytes).ok()?;
    // One byte more than `size` shows that the header understates it.
    let excess = decoder.read(&mut [0]).ok()?;
    Some(length + excess)
}
