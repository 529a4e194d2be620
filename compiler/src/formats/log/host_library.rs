//! The hints for device code that needs a part of the C++ library which only a host has.

use super::headers::Headers;
use super::missing_include::{libcudacxx_header_of, undeclared_names};
use crate::Diagnostic;

const LAST_RESORTS: &str = "If no kernel needs this code, put it under `#ifndef __CUDACC_RTC__`. \
    Otherwise compile this file with nvcc";

/// The slicer keeps a class with all its data, even for the sake of a type that is declared in it.
const NESTED_TYPES: &str = "If a kernel needs only a nested type, an enum or a constant of the \
    class that has this member, move that out of the class";

/// The hint for the assertion that the stand-in for a host type has in place of its members.
pub(super) fn hint_for_host_type(message: &str) -> Option<String> {
    let (_, rest) = message.split_once("the members of the host type ")?;
    let name = rest.split('"').next()?;
    let replacement = match name {
        "_Float16" => "use `__half` from `<cuda_fp16.h>`",
        _ => "give the kernel plain data, such as a pointer and a size",
    };
    Some(format!("{replacement}. {NESTED_TYPES}. {LAST_RESORTS}"))
}

/// The hint for an error inside what may be a host library's header.
pub(super) fn hint_for_host_header(error: &Diagnostic, headers: &dyn Headers) -> Option<String> {
    let name = headers.as_host_header(error.file.as_ref()?)?;
    Some(format!(
        "if only host code uses this header, leave it out with `host_header` (`--host-header {name}`)"
    ))
}

/// The hint for a name that `std` lacks.
pub(super) fn hint_for_missing_name(error: &Diagnostic, headers: &dyn Headers) -> Option<String> {
    for name in undeclared_names(error) {
        let ["std", member, ..] = name[..] else {
            continue;
        };
        let advice = match libcudacxx_header_of(member) {
            Some(header) if !headers.has_read(header) => {
                format!(
                    "add `#include <{header}>` before this, or {}",
                    equivalent(member)?
                )
            }
            Some(_) => equivalent(member)?,
            None => format!(
                "if the header of `std::{member}` is included, this is a part of it that only nvcc has"
            ),
        };
        return Some(format!("{advice}. {LAST_RESORTS}"));
    }
    None
}

fn equivalent(name: &str) -> Option<String> {
    let header = libcudacxx_header_of(name)?;
    Some(format!(
        "use `cuda::std::{name}` from `<cuda/std/{header}>`, if this toolkit's libcu++ has it"
    ))
}
