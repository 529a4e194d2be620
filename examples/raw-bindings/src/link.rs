//! Relocatable cubins to one that can be loaded, with nvJitLink.

use std::ffi::CString;
use std::ptr;

use cuda_link_sys::nvjitlink::*;

use crate::{Result, check};

pub fn link(parts: &[Vec<u8>], arch: i32) -> Result<Vec<u8>> {
    let arch = CString::new(format!("-arch=sm_{arch}")).expect("a number has no NUL");
    let mut options = [arch.as_ptr()];
    let mut link = ptr::null_mut();
    let mut size = 0;
    // SAFETY: the strings end in NUL, the inputs outlive the link, the buffer has the size that
    // nvJitLink gave, and the link is live until it is destroyed.
    unsafe {
        check!(nvJitLinkCreate(&mut link, 1, options.as_mut_ptr()));
        for part in parts {
            let kind = nvJitLinkInputType::NVJITLINK_INPUT_CUBIN;
            check!(nvJitLinkAddData(
                link,
                kind,
                part.as_ptr().cast(),
                part.len(),
                c"part".as_ptr()
            ));
        }
        check!(nvJitLinkComplete(link));
        check!(nvJitLinkGetLinkedCubinSize(link, &mut size));
        let mut cubin = vec![0u8; size];
        check!(nvJitLinkGetLinkedCubin(link, cubin.as_mut_ptr().cast()));
        check!(nvJitLinkDestroy(&mut link));
        Ok(cubin)
    }
}
