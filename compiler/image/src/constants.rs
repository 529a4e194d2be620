//! The initialised data of an image, which is where a string such as `__FILE__` ends up.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};
use rtc::InputKind;

use crate::ptx;

/// All of the image's data, one piece after another. `None` for an image that cannot be read.
pub fn constants(image: &[u8]) -> Option<Vec<u8>> {
    match InputKind::detect(image)? {
        InputKind::Cubin => of_cubin(image),
        InputKind::Ptx => ptx::constants(image).ok(),
        _ => None,
    }
}

fn of_cubin(image: &[u8]) -> Option<Vec<u8>> {
    let mut data = Vec::new();
    for section in ElfFile64::<Endianness>::parse(image).ok()?.sections() {
        let name = section.name().ok()?;
        if name.starts_with(".nv.global") || name.starts_with(".nv.constant") {
            data.extend_from_slice(section.data().ok()?);
        }
    }
    Some(data)
}
