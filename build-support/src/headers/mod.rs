//! From a C header to Rust, through bindgen.

mod committed;
mod parsed;
mod signatures;

use rtc_loader::Toolkit;
use syn::{ForeignItemFn, Item, parse_quote};

use self::committed::CommittedTypes;
pub use self::parsed::{Header, Selection, c_name, exported_name};
use crate::libraries::NativeLibrary;
use crate::out_dir::read_committed;
use crate::plan::Bindings;
use crate::{Result, cargo};

/// Binds the toolkit's own header. The declarations use the committed types, so that a crate's types
/// are the same in every build, and the header's own are checked against those first.
pub(crate) fn bind(library: &NativeLibrary, toolkit: &Toolkit) -> Result<Bindings> {
    let path = toolkit
        .header(library.header)
        .map_err(|error| error.to_string())?;
    cargo::rerun_if_changed(&path);
    let header = Header::read(library, &path, Selection::WholeFile)?;

    let committed_types = CommittedTypes::new(&parse_committed(library, "types.rs")?);
    if let Some(name) = committed_types.first_difference(&header.types) {
        return Err(format!(
            "{} defines `{name}` differently from the releases that this crate knows. \
             Update the crate, or use an older toolkit.",
            path.display()
        ));
    }
    let checks = signatures::checks(
        &parse_committed(library, "table.rs")?,
        &Header::from_items(parse_committed(library, "declarations.rs")?).functions,
        &header.functions,
    );

    let functions = header.functions;
    let mut declarations = committed_types.not_among_these(header.types);
    declarations.push(parse_quote!(unsafe extern "C" { #(#functions)* }));
    Ok(Bindings {
        declarations: source_text(declarations),
        signature_checks: source_text(checks),
        address_of: address_of(&functions),
    })
}

/// The function `address_of`, which looks `functions` up by name. It is inline, so that only a
/// program that calls it refers to the library.
fn address_of(functions: &[ForeignItemFn]) -> String {
    let mut arms = String::new();
    for function in functions {
        let symbol = function.sig.ident.to_string();
        let mut names = format!("{symbol:?}");
        if exported_name(&symbol) != symbol {
            names += &format!(" | {:?}", exported_name(&symbol));
        }
        arms += &format!("        {names} => bindings::{symbol} as *const c_void,\n");
    }
    format!(
        "#[inline]
fn address_of(name: &str) -> *const c_void {{
    match name {{
{arms}        _ => core::ptr::null(),
    }}
}}
"
    )
}

/// The items as a file of Rust.
pub fn source_text(items: Vec<Item>) -> String {
    prettyplease::unparse(&parse_quote!(#(#items)*))
}

fn parse_committed(library: &NativeLibrary, file: &str) -> Result<Vec<Item>> {
    match syn::parse_file(&read_committed(library, file)?) {
        Ok(parsed) => Ok(parsed.items),
        Err(error) => Err(format!("the generated {file} is damaged: {error}")),
    }
}
