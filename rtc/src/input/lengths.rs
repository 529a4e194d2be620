//! Whether an image is as long as its own headers say. NVIDIA's code trusts them, and reads past the
//! end of one that is cut short.
//!
//! Each `walk_` function gives `None` as soon as something lies outside the bytes.

pub(super) const ELF_MAGIC: &[u8] = b"\x7fELF";
pub(super) const ARCHIVE_MAGIC: &[u8] = b"!<arch>\n";

pub(super) fn elf_is_whole(bytes: &[u8]) -> bool {
    walk_elf(bytes).is_some()
}

pub(super) fn fatbin_is_whole(bytes: &[u8]) -> bool {
    walk_fatbin(bytes).is_some()
}

pub(super) fn archive_is_whole(bytes: &[u8]) -> bool {
    walk_archive(bytes).is_some()
}

fn walk_elf(bytes: &[u8]) -> Option<()> {
    const FILE_HEADER_BYTES: u64 = 64;
    const SECTION_HEADER_BYTES: u64 = 64;

    let header = slice(bytes, 0, FILE_HEADER_BYTES)?;
    let segment_table = number_at::<8>(header, 32)?;
    let section_table = number_at::<8>(header, 40)?;
    let segment_header_bytes = number_at::<2>(header, 54)?;
    let segment_count = number_at::<2>(header, 56)?;
    let mut section_count = number_at::<2>(header, 60)?;
    slice(bytes, segment_table, segment_header_bytes * segment_count)?;

    // With too many sections for the file's header, the first section's size holds the count.
    if section_count == 0 {
        let first_section = slice(bytes, section_table, SECTION_HEADER_BYTES)?;
        section_count = number_at::<8>(first_section, 32)?;
    }
    let table_bytes = section_count.checked_mul(SECTION_HEADER_BYTES)?;
    for section in slice(bytes, section_table, table_bytes)?.chunks(SECTION_HEADER_BYTES as usize) {
        walk_section(bytes, section)?;
    }
    Some(())
}

fn walk_section(bytes: &[u8], header: &[u8]) -> Option<()> {
    const SHT_NULL: u64 = 0;
    const SHT_NOBITS: u64 = 8;
    const SHT_CUDA_GLOBAL: u64 = 0x7000_0007;

    let section_type = number_at::<4>(header, 4)?;
    let offset = number_at::<8>(header, 24)?;
    let size = match section_type {
        SHT_NULL | SHT_NOBITS => return Some(()),
        // Some of CUDA's later types, shared memory for one, have a size but no bytes.
        SHT_CUDA_GLOBAL.. => 0,
        _ => number_at::<8>(header, 32)?,
    };
    slice(bytes, offset, size)?;
    Some(())
}

fn walk_fatbin(bytes: &[u8]) -> Option<()> {
    const SMALLEST_ENTRY_HEADER: u64 = 16;

    let header_bytes = number_at::<2>(bytes, 6)?;
    let body_bytes = number_at::<8>(bytes, 8)?;
    let mut entries = slice(bytes, header_bytes, body_bytes)?;
    while !entries.is_empty() {
        let header_bytes = number_at::<4>(entries, 4)?;
        let image_bytes = number_at::<8>(entries, 8)?;
        if header_bytes < SMALLEST_ENTRY_HEADER {
            return None;
        }
        let entry = slice(entries, 0, header_bytes.checked_add(image_bytes)?)?;
        entries = &entries[entry.len()..];
    }
    Some(())
}

fn walk_archive(bytes: &[u8]) -> Option<()> {
    const MEMBER_HEADER_BYTES: usize = 60;

    let mut members = bytes.strip_prefix(ARCHIVE_MAGIC)?;
    while !members.is_empty() {
        // The size is ten characters of decimal text.
        let size = str::from_utf8(members.get(48..58)?).ok()?;
        let size = size.trim_end().parse().ok()?;
        let member = slice(members, MEMBER_HEADER_BYTES as u64, size)?;
        if member.starts_with(ELF_MAGIC) {
            walk_elf(member)?;
        }
        // Members are padded to an even length, which the last one may omit.
        let next = MEMBER_HEADER_BYTES + member.len().next_multiple_of(2);
        members = members.get(next..).unwrap_or_default();
    }
    Some(())
}

/// The little-endian number of `N` bytes at `offset`.
pub(super) fn number_at<const N: usize>(bytes: &[u8], offset: usize) -> Option<u64> {
    let mut number = [0; 8];
    number[..N].copy_from_slice(bytes.get(offset..)?.get(..N)?);
    Some(u64::from_le_bytes(number))
}

fn slice(bytes: &[u8], offset: u64, length: u64) -> Option<&[u8]> {
    let offset = usize::try_from(offset).ok()?;
    let length = usize::try_from(length).ok()?;
    bytes.get(offset..)?.get(..length)
}
