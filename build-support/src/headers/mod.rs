//! From a C header to Rust, through bindgen.

mod committed;
mod parsed;
mod table;

use rtc_loader::Toolkit;
use syn::{Item, parse_quote};

use self::committed::CommittedTypes;
pub use self::parsed::{Header, c_name};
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
    let header = Header::read(library, &path)?;

    let committed_types = CommittedTypes::new(&parse_committed(library, "types.rs")?);
    if let Some(name) = committed_types.first_difference(&header.types) {
        return Err(format!(
            "{} defines `{name}` differently from the releases that this crate knows. \
             Update the crate, or use an older toolkit.",
            path.display()
        ));
    }
    let table = table::declared(&parse_committed(library, "table.rs")?, &header.functions);

    let mut declarations = header.types;
    declarations.retain(|item| committed_types.lacks(item));
    let functions = header.functions;
    declarations.push(parse_quote!(unsafe extern "C" { #(#functions)* }));
    Ok(Bindings {
        declarations: source_text(declarations),
        table: source_text(vec![table]),
    })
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
