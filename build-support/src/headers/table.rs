//! The table of a linked library, whose entries call the declarations in the toolkit's own header.

use quote::format_ident;
use syn::{
    Expr, Field, ForeignItemFn, GenericArgument, Item, PathArguments, Type, TypeFnPtr, parse_quote,
};

use super::c_name;

/// The constant `DECLARED`, a value of the struct `Functions` that is among `committed`. An entry is
/// `None` if the header does not declare its function.
pub(super) fn declared(committed: &[Item], declarations: &[ForeignItemFn]) -> Item {
    let mut names = Vec::new();
    let mut entries = Vec::new();
    for item in committed {
        if let Item::Struct(functions) = item {
            for field in &functions.fields {
                names.push(&field.ident);
                entries.push(entry(field, declarations).unwrap_or_else(|| parse_quote!(None)));
            }
        }
    }
    parse_quote! {
        const DECLARED: Functions = Functions { #(#names: #entries),* };
    }
}

/// A function with the committed signature that calls the header's declaration. The call makes rustc
/// check one against the other and, unlike taking the address, lets a later header add a `const`.
fn entry(field: &Field, declarations: &[ForeignItemFn]) -> Option<Expr> {
    let name = field.ident.as_ref()?;
    let mut symbols = declarations.iter().map(|function| &function.sig.ident);
    let symbol = symbols.find(|symbol| name == c_name(&symbol.to_string()))?;

    let signature = pointer_in_option(&field.ty)?;
    let types = signature.inputs.iter().map(|parameter| &parameter.ty);
    let arguments: Vec<_> = (0..signature.inputs.len())
        .map(|index| format_ident!("argument_{index}"))
        .collect();
    let result = &signature.output;
    Some(parse_quote!({
        unsafe extern "C" fn forward(#(#arguments: #types),*) #result {
            unsafe { bindings::#symbol(#(#arguments),*) }
        }
        Some(forward)
    }))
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
