//! Having rustc check a crate's committed signatures against the toolkit's own header.

use quote::format_ident;
use syn::{
    Field, ForeignItemFn, GenericArgument, Item, PathArguments, Type, TypeFnPtr, parse_quote,
};

use super::{c_name, exported_name};

/// For each entry of the struct `Functions` in `table`, a function that is never called. It has the
/// entry's signature and calls the header's declaration, which, unlike taking its address, lets a
/// later header add a `const`.
pub(super) fn checks(
    table: &[Item],
    committed: &[ForeignItemFn],
    declared: &[ForeignItemFn],
) -> Vec<Item> {
    let mut checks = Vec::new();
    for item in table {
        if let Item::Struct(functions) = item {
            for entry in &functions.fields {
                checks.extend(check(entry, committed, declared));
            }
        }
    }
    checks
}

/// `None` if the header does not declare the entry's symbol.
fn check(entry: &Field, committed: &[ForeignItemFn], declared: &[ForeignItemFn]) -> Option<Item> {
    let name = entry.ident.as_ref()?;
    // One C name can stand for several symbols: `cuGetProcAddress` is `_v2` only from CUDA 12 on.
    let wanted = symbols(committed).find(|symbol| name == c_name(symbol))?;
    let symbol =
        symbols(declared).find(|symbol| exported_name(symbol) == exported_name(&wanted))?;
    let symbol = format_ident!("{symbol}");

    let signature = pointer_in_option(&entry.ty)?;
    let types = signature.inputs.iter().map(|parameter| &parameter.ty);
    let arguments: Vec<_> = (0..signature.inputs.len())
        .map(|index| format_ident!("argument_{index}"))
        .collect();
    let result = &signature.output;
    Some(parse_quote! {
        unsafe fn #name(#(#arguments: #types),*) #result {
            unsafe { bindings::#symbol(#(#arguments),*) }
        }
    })
}

fn symbols(functions: &[ForeignItemFn]) -> impl Iterator<Item = String> {
    functions
        .iter()
        .map(|function| function.sig.ident.to_string())
}

/// The `fn` type inside `Option<unsafe extern "C" fn(…)>`.
fn pointer_in_option(option: &Type) -> Option<&TypeFnPtr> {
    if let Type::Path(option) = option
        && let PathArguments::AngleBracketed(generics) = &option.path.segments.last()?.arguments
        && let GenericArgument::Type(Type::FnPtr(pointer)) = generics.args.first()?
    {
        Some(pointer)
    } else {
        None
    }
}
