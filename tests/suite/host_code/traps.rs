//! Programs that are written to fool the slicer. Each stores 4 under nvcc.

use rtc_compiler::{Cuda, Dialect};

use crate::support::*;

/// The traps that may fail. From CUDA 12.8 on, each of the others must compile.
const REFUSED: &str = "\
    concepts_header dollar_name empty_ns_const_typedef empty_ns_default_argument \
    empty_ns_member_initialiser empty_ns_sizeof empty_ns_using_declaration host_auto_same_name \
    host_class_named_like_local host_const_dynamic host_const_from_variable host_const_string \
    host_constexpr_throw host_conversion_auto_pointer host_exception_class \
    host_function_pointer_const host_lambda_constant host_operator_unknown_type \
    host_static_inline_member host_struct_variable host_vector_paren host_virtual \
    lost_var_attribute_after macro_counter macro_twice numbers_header qualified_default_argument \
    raw_both_breaks raw_pasted sfinae_incomplete spaceship_default string_keyword universal_name";

/// The traps that give another program, for a reason that the manual states.
const STATED: &str = "\
    int128_traits int64_format kernel_line_macro macro_rtc pow_float_int pragma_pack_macro rdc_extern_c_unnamed_namespace \
    standin_mangling standin_map_pattern standin_pair_trivial standin_pow_type \
    standin_tuple_order std_pow_float_int trait_cached_by_assertion";

fn is_among(names: &str, name: &str) -> bool {
    names.split(' ').any(|listed| listed == name)
}

pub struct Trap {
    pub name: String,
    pub source: String,
    pub is_cpp20: bool,
    pub is_relocatable: bool,
}

impl Trap {
    pub fn request(&self) -> Cuda {
        let mut request = Cuda::new("t.cu", self.source.clone()).arch(PTX_ARCH);
        if self.is_cpp20 {
            request = request.dialect(Dialect::Cpp20);
        }
        request.relocatable(self.is_relocatable)
    }

    pub fn is_stated_to_differ(&self) -> bool {
        is_among(STATED, &self.name)
    }
}

/// In the file, a line `== NAME` starts each trap, with `c++20` or `rdc` after it if need be.
pub fn all() -> Vec<Trap> {
    let text = format!("\n{}", source("programs/traps.txt"));
    let mut traps = Vec::new();
    for part in text.split("\n== ").skip(1) {
        let (heading, code) = part.split_once('\n').unwrap();
        let name = heading.split(' ').next().unwrap();
        traps.push(Trap {
            name: name.to_owned(),
            source: format!(
                "#include <type_traits>\n#include <utility>\n{code}\nint main() {{ return 0; }}\n"
            ),
            is_cpp20: is_among(heading, "c++20"),
            is_relocatable: is_among(heading, "rdc"),
        });
    }
    traps
}

/// The constant that the kernel `get` stores.
pub fn stored_by_get(ptx: &str) -> Option<i64> {
    let mut entries = ptx.split(".entry ").skip(1);
    let entry = entries.find(|entry| entry.lines().next().unwrap().contains("get"))?;
    let mut lines = entry.lines();
    let store = lines.find(|line| line.contains("st.global") || line.contains("st.u32"))?;
    let operand = store.rsplit(' ').next()?.trim_end_matches(';');
    if let Ok(number) = operand.parse() {
        return Some(number);
    }
    let (_, rest) = entry.split_once(&format!("\t{operand}, "))?;
    rest.split(';').next()?.parse().ok()
}

#[test]
fn each_trap_stores_4_or_says_why_not() {
    let mut traps = all();
    traps.retain(|trap| !trap.is_cpp20 || since(12, 4));
    let requests = traps.iter().map(Trap::request);
    let mut faults = Vec::new();
    for (trap, result) in traps.iter().zip(uncached().compile_all(requests)) {
        let name = trap.name.as_str();
        let output = match result {
            Ok(output) => output,
            Err(error) => {
                if since(12, 8) && !is_among(REFUSED, name) {
                    faults.push(format!("{name} fails: {error}"));
                }
                continue;
            }
        };
        let value = stored_by_get(output.ptx().unwrap());
        let mut diagnostics = output.diagnostics().iter();
        let has_warning = diagnostics.any(|each| each.message.contains("another branch"));
        if value != Some(4) && !has_warning && !trap.is_stated_to_differ() {
            faults.push(format!("{name} silently stores {value:?}"));
        }
    }
    assert!(traps.len() >= 70);
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
