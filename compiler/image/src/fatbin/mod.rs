//! The images in a fatbin, and their facts.
//!
//! A fatbin is a header and then entries, each of which is a header and an image. With the option
//! `-concat`, one entry is a group of images that were compressed together, and its header goes on with a
//! header for each member.

mod unpack;

use rtc::InputKind;

use self::unpack::{Compression, Unpacker};
use crate::budget::Budget;
use crate::error::Refusal;
use crate::inspect::Readers;
use crate::number_at;

const FATBIN_HEADER_BYTES: u64 = 16;
const FATBIN_HEADER_SIZE_FIELD: usize = 6;
const FATBIN_BODY_SIZE_FIELD: usize = 8;

/// The part of an entry's header that comes before its name and its options.
const ENTRY_HEADER_BYTES: u64 = 64;
const KIND_FIELD: usize = 0;
const HEADER_SIZE_FIELD: usize = 4;
const IMAGE_SIZE_FIELD: usize = 8;
const PACKED_SIZE_FIELD: usize = 16;
/// Where in the header the offset and the length of the options are, or 0 if it has none.
pub(crate) const OPTIONS_FIELD: usize = 20;
/// The offset and the length of the name.
const NAME_FIELD: usize = 32;
const FLAGS_FIELD: usize = 40;
const UNPACKED_SIZE_FIELD: usize = 56;

const GROUP_COUNT_FIELD: usize = 64;
const GROUP_MEMBERS_START: usize = 72;
/// A member has its offset in the group's image where an entry has the size of its header.
const MEMBER_OFFSET_FIELD: usize = HEADER_SIZE_FIELD;

pub(crate) const KIND_PTX: u64 = 0x1;
pub(crate) const KIND_CUBIN: u64 = 0x2;
const KIND_GROUP: u64 = 0x100;
/// LTO-IR, an index, the PTX that `nvFatbinAddReloc` keeps for a later link, and Tile IR.
const KINDS_WITHOUT_FACTS: [u64; 4] = [0x8, 0x20, 0x40, 0x80];

const FLAG_LZ4: u64 = 0x2000;
const FLAG_ZSTD: u64 = 0x8000;

/// One image in a fatbin. It is unpacked, unless it is of a kind that has no facts.
pub(crate) struct Image<'a> {
    pub(crate) kind: u64,
    pub(crate) header: &'a [u8],
    pub(crate) bytes: &'a [u8],
}

struct Reader<Visit> {
    unpacker: Unpacker,
    visit: Visit,
}

pub(crate) fn facts<Fact>(
    fatbin: &[u8],
    readers: &Readers<Fact>,
    budget: &mut Budget,
) -> Result<Vec<Fact>, Refusal> {
    let mut facts = Vec::new();
    let mut has_code = false;
    let mut has_ir = false;
    for_each_image(fatbin, |image| {
        if KINDS_WITHOUT_FACTS.contains(&image.kind) {
            has_ir = true;
            return Ok(());
        }
        has_code = true;
        facts.extend(match image.kind {
            KIND_PTX => (readers.ptx)(image.bytes, budget)?,
            KIND_CUBIN => (readers.cubin)(image.bytes, budget)?,
            unknown => return Err(Refusal::UnknownEntry(unknown)),
        });
        Ok(())
    })?;
    if has_ir && !has_code {
        return Err(Refusal::OnlyIr);
    }
    Ok(facts)
}

/// Calls `visit` with each image in turn, so that only one entry is unpacked at a time.
pub(crate) fn for_each_image(
    fatbin: &[u8],
    visit: impl FnMut(Image<'_>) -> Result<(), Refusal>,
) -> Result<(), Refusal> {
    let mut reader = Reader {
        unpacker: Unpacker::new(),
        visit,
    };
    let mut entry_number = 0;
    let mut rest = fatbin;
    while !rest.is_empty() {
        let mut entries = take_body(&mut rest)?;
        while !entries.is_empty() {
            entry_number += 1;
            if let Err(refusal) = reader.read_entry(&mut entries) {
                return Err(refusal.within(&format!("entry {entry_number}")));
            }
        }
    }
    Ok(())
}

/// Each of the `fatbins`, which follow one another. If one is damaged, it comes with all that follows it.
pub(crate) fn split(fatbins: &[u8]) -> Vec<&[u8]> {
    let mut each = Vec::new();
    let mut rest = fatbins;
    while !rest.is_empty() {
        let start = rest;
        if take_body(&mut rest).is_err() {
            rest = &[];
        }
        each.push(&start[..start.len() - rest.len()]);
    }
    each
}

/// Removes the first fatbin from `bytes`, and returns its entries. A program's `.nv_fatbin` section has one
/// fatbin for each of its source files, with zeros between them.
fn take_body<'a>(bytes: &mut &'a [u8]) -> Result<&'a [u8], Refusal> {
    if InputKind::detect(bytes) != Some(InputKind::Fatbin) {
        return Err(Refusal::damaged("other bytes follow its last entry"));
    }
    let header_bytes = number_at::<2>(bytes, FATBIN_HEADER_SIZE_FIELD)?;
    let body_bytes = number_at::<8>(bytes, FATBIN_BODY_SIZE_FIELD)?;
    take_header(bytes, header_bytes, FATBIN_HEADER_BYTES)?;
    let body = take(bytes, body_bytes)?;
    while let [0, after_padding @ ..] = *bytes {
        *bytes = after_padding;
    }
    Ok(body)
}

impl<Visit: FnMut(Image<'_>) -> Result<(), Refusal>> Reader<Visit> {
    /// Reads the first of `entries`, and moves past it.
    fn read_entry(&mut self, entries: &mut &[u8]) -> Result<(), Refusal> {
        let header_bytes = number_at::<4>(entries, HEADER_SIZE_FIELD)?;
        let header = take_header(entries, header_bytes, ENTRY_HEADER_BYTES)?;
        let stored = take(entries, number_at::<8>(header, IMAGE_SIZE_FIELD)?)?;
        let kind = number_at::<2>(header, KIND_FIELD)?;
        let unpacked = self.unpack(header, kind, stored)?;
        let image = Image {
            kind,
            header,
            bytes: unpacked.as_deref().unwrap_or(stored),
        };
        match kind {
            KIND_GROUP => self.read_group(header, &image),
            _ => (self.visit)(image),
        }
    }

    /// Gives `None` for an entry that is read as it is stored.
    fn unpack(
        &mut self,
        header: &[u8],
        kind: u64,
        mut stored: &[u8],
    ) -> Result<Option<Vec<u8>>, Refusal> {
        // LTO-IR is scrambled as well as compressed, so it cannot even be unpacked.
        if KINDS_WITHOUT_FACTS.contains(&kind) {
            return Ok(None);
        }
        let flags = number_at::<8>(header, FLAGS_FIELD)?;
        let compression = if flags & FLAG_LZ4 != 0 {
            Compression::Lz4
        } else if flags & FLAG_ZSTD != 0 {
            Compression::Zstd
        } else {
            return Ok(None);
        };
        let packed = take(&mut stored, number_at::<4>(header, PACKED_SIZE_FIELD)?)?;
        let size = number_at::<8>(header, UNPACKED_SIZE_FIELD)?;
        Ok(Some(self.unpacker.unpack(compression, packed, size)?))
    }

    fn read_group(&mut self, header: &[u8], group: &Image<'_>) -> Result<(), Refusal> {
        let count = number_at::<4>(header, GROUP_COUNT_FIELD)?;
        let mut members = header.get(GROUP_MEMBERS_START..).unwrap_or_default();
        let mut unread = group.bytes;
        for _ in 0..count {
            let header_bytes = member_header_bytes(members)?;
            let member = take(&mut members, header_bytes)?;
            let position = (group.bytes.len() - unread.len()) as u64;
            let offset = number_at::<4>(member, MEMBER_OFFSET_FIELD)?;
            let Some(padding) = offset.checked_sub(position) else {
                return Err(Refusal::damaged("two images overlap"));
            };
            take(&mut unread, padding)?;
            (self.visit)(Image {
                kind: number_at::<2>(member, KIND_FIELD)?,
                header: member,
                bytes: take(&mut unread, number_at::<4>(member, IMAGE_SIZE_FIELD)?)?,
            })?;
        }
        if unread.iter().any(|&byte| byte != 0) {
            return Err(Refusal::damaged("an image has no header"));
        }
        Ok(())
    }
}

/// A member's header does not state its own size. It ends after its name and its options, each of which
/// has a NUL and is padded to eight bytes.
fn member_header_bytes(member: &[u8]) -> Result<u64, Refusal> {
    let options_field = number_at::<4>(member, OPTIONS_FIELD)? as usize;
    let mut end = ENTRY_HEADER_BYTES;
    for field in [NAME_FIELD, options_field] {
        if field == 0 {
            continue;
        }
        let start = number_at::<4>(member, field)?;
        let length = number_at::<4>(member, field + 4)?;
        end = end.max((start + length + 1).next_multiple_of(8));
    }
    Ok(end)
}

fn take_header<'a>(bytes: &mut &'a [u8], length: u64, least: u64) -> Result<&'a [u8], Refusal> {
    if length < least {
        return Err(Refusal::damaged("a header is too short"));
    }
    take(bytes, length)
}

/// Removes the first `length` bytes from `bytes`, and returns them.
fn take<'a>(bytes: &mut &'a [u8], length: u64) -> Result<&'a [u8], Refusal> {
    let available = bytes.len();
    let end = usize::try_from(length).unwrap_or(usize::MAX);
    bytes.split_off(..end).ok_or_else(|| {
        Refusal::Damaged(format!(
            "a header describes {length} bytes where {available} are left"
        ))
    })
}
