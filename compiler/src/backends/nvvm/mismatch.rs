//! Errors for IR whose version or data layout is not libNVVM's. Its own words name neither the module nor
//! the way out.

use rtc::nvvm::{IrVersion, Nvvm};
use rtc_image::ir::{DATA_LAYOUT, declared_versions};

use super::NvvmTask;
use crate::backends::Input;
use crate::{Error, ErrorKind};

const AS_TEXT: &str = "Give it as text, with `rustc --emit=llvm-ir`, `clang -S -emit-llvm` or llvm-dis, \
    and that is supplied.";

pub(super) fn explain(error: rtc::Error, task: &NvvmTask, nvvm: &Nvvm) -> Error {
    let log = error.log();
    let message = if log.contains("incompatible with current version") {
        let supported = nvvm.ir_version().ok();
        supported.and_then(|supported| wrong_version(&task.modules, supported))
    } else if log.contains("DataLayout") || log.contains("data layout") {
        Some(wrong_layout(&task.modules))
    } else if log.contains("(Producer: ") {
        Some(format!(
            "the bitcode is from a newer LLVM than libNVVM has for this arch: {}. Compile for sm_100 or later \
             with the newest toolkit, or build it with an older LLVM.",
            log.trim()
        ))
    } else {
        None
    };
    match message {
        // The log may advise a version, which would be wrong for what the module was written against.
        Some(message) => Error::new(ErrorKind::Input, message).with_source(error),
        None => error.into(),
    }
}

fn wrong_version(modules: &[Input], supported: IrVersion) -> Option<String> {
    for module in modules {
        let name = &module.name;
        let Some(declared) = module.text().and_then(declared_versions) else {
            continue;
        };
        if declared.ir.major != supported.ir.major || declared.ir > supported.ir {
            return Some(format!(
                "this toolkit reads NVVM IR {}, but {name} is NVVM IR {}. IR 1 needs CUDA 11, and IR 2 \
                 needs CUDA 12 or later.",
                supported.ir, declared.ir
            ));
        }
        if let Some(debug) = declared.debug
            && (debug.major != supported.debug.major || debug > supported.debug)
        {
            return Some(format!(
                "this toolkit reads debug metadata {}, but {name} declares {debug}. Build it without debug \
                 information and leave the last two numbers out of `!nvvmir.version`, or build it for this toolkit.",
                supported.debug
            ));
        }
    }
    let bitcode = modules.iter().find(|module| module.text().is_none())?;
    Some(format!(
        "this toolkit reads NVVM IR {} with debug metadata {}, but bitcode such as {} declares another version \
         or none. {AS_TEXT}",
        supported.ir, supported.debug, bitcode.name
    ))
}

fn wrong_layout(modules: &[Input]) -> String {
    match modules.iter().find(|module| module.text().is_none()) {
        Some(bitcode) => format!(
            "libNVVM needs the data layout {DATA_LAYOUT:?}, and bitcode such as {} has another. {AS_TEXT}",
            bitcode.name
        ),
        None => format!(
            "libNVVM needs the data layout {DATA_LAYOUT:?}, which would lay out a type of the IR in another \
             way than its own does. Build the IR with that layout."
        ),
    }
}
