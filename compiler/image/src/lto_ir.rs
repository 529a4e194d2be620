//! The options that LTO-IR needs when it is linked.
//!
//! NVIDIA's LTO-IR does not record how its arithmetic is to be compiled: with and without `-fmad=false` it
//! has the same bytes. So the options are added to the data of its header, which the linker steps over.

use crate::number_at;

/// Where the header says that its data starts, and where that ends and the code starts.
const DATA_START_FIELD: usize = 16;
const DATA_END_FIELD: usize = 20;

/// What precedes the options. Its number is the version of this record.
const MARK: &[u8] = b"gpu-rtc options 1\0";

/// `ir` with `options` recorded in it. It is `None` if `ir` has no such header.
pub fn with_options(ir: &[u8], options: &str) -> Option<Vec<u8>> {
    let end = data_of(ir)?.end;
    let mut recorded = [&ir[..end], MARK, options.as_bytes(), b"\0"].concat();
    recorded.resize(recorded.len().next_multiple_of(4), 0);
    let new_end = u32::try_from(recorded.len()).ok()?;
    recorded[DATA_END_FIELD..][..4].copy_from_slice(&new_end.to_le_bytes());
    recorded.extend(&ir[end..]);
    Some(recorded)
}

/// The options that [`with_options`] recorded, or none.
pub fn options(ir: &[u8]) -> &str {
    let data = &ir[data_of(ir).unwrap_or_default()];
    let Some(start) = memchr::memmem::find(data, MARK) else {
        return "";
    };
    let mut strings = data[start + MARK.len()..].split(|&byte| byte == 0);
    str::from_utf8(strings.next().unwrap_or_default()).unwrap_or_default()
}

fn data_of(ir: &[u8]) -> Option<std::ops::Range<usize>> {
    let start = number_at::<4>(ir, DATA_START_FIELD).ok()? as usize;
    let end = number_at::<4>(ir, DATA_END_FIELD).ok()? as usize;
    let is_sound = DATA_END_FIELD + 4 <= start && start <= end && end <= ir.len();
    is_sound.then_some(start..end)
}
