//! A link's raw options, as nvJitLink spells them.
//!
//! Only those that its header lists are passed on. It mistakes some others for those: CUDA 13 reads `-rdc`
//! as `-r`, and then leaves undefined symbols for a later link.

use crate::backends::options::{is_among, name_and_value};
use crate::{Error, Result};

const WITHOUT_VALUE: &str = "\
    time verbose g lineinfo optimize-unused-variables nvvm-latest no-cache r O0 O1 O2 O3";

const WITH_VALUE: &str = "\
    maxrregcount Ofc kernels-used variables-used Xptxas split-compile split-compile-extended \
    jump-table-density";

/// Its value may be left out.
const STACK_PROTECTOR: &str = "device-stack-protector";

/// `options` have none about the target, the arithmetic or warnings.
pub(super) fn for_nvjitlink(options: &[String]) -> Result<Vec<String>> {
    let mut passed = Vec::new();
    let mut words = options.iter();
    while let Some(option) = words.next() {
        let (name, attached) = name_and_value(option);
        let mut value = || match attached.or_else(|| words.next().map(String::as_str)) {
            Some(value) => Ok(value),
            None => Err(Error::input(format!("the option {option} needs a value"))),
        };
        match nvjitlinks_name(name) {
            // A link's inputs are relocatable, whatever these say.
            "rdc" | "relocatable-device-code" => drop(value()?),
            "dc" | "device-c" => {}
            name if is_among(name, WITH_VALUE) => passed.push(format!("-{name}={}", value()?)),
            name if is_among(name, WITHOUT_VALUE) && attached.is_none() => {
                passed.push(format!("-{name}"));
            }
            STACK_PROTECTOR if attached == Some("false") => {}
            STACK_PROTECTOR => passed.push(format!("-{STACK_PROTECTOR}")),
            _ => {
                return Err(Error::input(format!(
                    "nvJitLink has no option {option}. If it is for a source, give it to that source's own \
                     request, or to `rtc compile --rdc` and link the result."
                )));
            }
        }
    }
    Ok(passed)
}

fn nvjitlinks_name(nvcc_name: &str) -> &str {
    match nvcc_name {
        "G" | "device-debug" => "g",
        "generate-line-info" => "lineinfo",
        "v" => "verbose",
        "Ofast-compile" => "Ofc",
        "jtd" => "jump-table-density",
        "relocatable-link" => "r",
        name => name,
    }
}
