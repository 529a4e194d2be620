//! The initialised data of an image, which is where a string such as `__FILE__` ends up.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};
use rtc::InputKind;

/// All of the image's data, one piece after another. `None` for a kind that cannot be read.
pub fn constants(image: &[u8]) -> Option<Vec<u8>> {
    match InputKind::detect(image)? {
        InputKind::Cubin => of_cubin(image),
        InputKind::Ptx => Some(of_ptx(str::from_utf8(image).ok()?)),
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

/// PTX writes a string as an array of numbers: `.b8 $str[3] = {104, 105};`.
fn of_ptx(text: &str) -> Vec<u8> {
    let mut data = Vec::new();
    for initialiser in text.split("= {").skip(1) {
        let numbers = initialiser.split('}').next().unwrap_or_default();
        for number in numbers.split(',') {
            // A struct that holds a string and a pointer is written in words of eight bytes.
            match number.trim().parse::<u64>() {
                Ok(byte @ 0..=255) => data.push(byte as u8),
                Ok(word) => data.extend(word.to_le_bytes()),
                Err(_) => data.push(0),
            }
        }
        data.push(0);
    }
    data
}
