//! Comparing the types in a toolkit's header with those that a `-sys` crate has committed.

use std::collections::{BTreeMap, BTreeSet};

use quote::ToTokens;
use syn::{Expr, Fields, ImplItem, Item, UseTree};

/// The definitions that differ from header to header.
const VARYING: &[&str] = &[
    // It has 64 bits everywhere, under another name on Windows.
    "cuuint64_t",
    // CUDA 12.0 renumbered these.
    "CU_DEVICE_ATTRIBUTE_CAN_USE_64_BIT_STREAM_MEM_OPS",
    "CU_DEVICE_ATTRIBUTE_CAN_USE_STREAM_WAIT_VALUE_NOR",
    // These count the values of their enums.
    "CU_DEVICE_ATTRIBUTE_MAX",
    "CU_FUNCTION_LOADING_STATE_MAX",
    "CU_FUNC_ATTRIBUTE_MAX",
    "CU_JIT_NUM_INPUT_TYPES",
    "CU_JIT_NUM_OPTIONS",
    "CU_LIBRARY_NUM_OPTIONS",
];

pub(super) struct CommittedTypes {
    names: BTreeSet<String>,
    definitions: BTreeMap<String, String>,
}

impl CommittedTypes {
    pub(super) fn new(items: &[Item]) -> Self {
        Self {
            names: items.iter().filter_map(name_of).collect(),
            definitions: definitions(items),
        }
    }

    /// The types and values among `items` that are not committed.
    pub(super) fn not_among_these(&self, items: Vec<Item>) -> Vec<Item> {
        let mut others = Vec::new();
        for mut item in items {
            if name_of(&item).is_none_or(|name| !self.names.contains(&name)) {
                others.push(item);
            } else if let Item::Impl(values) = &mut item {
                values.items.retain(|value| self.lacks_value(value));
                if !values.items.is_empty() {
                    others.push(item);
                }
            }
        }
        others
    }

    fn lacks_value(&self, value: &ImplItem) -> bool {
        match value {
            ImplItem::Const(constant) => !self.definitions.contains_key(&text(&constant.ident)),
            _ => false,
        }
    }

    /// The first name that `items` define otherwise. Either side may have names of its own.
    pub(super) fn first_difference(&self, items: &[Item]) -> Option<String> {
        for (name, definition) in definitions(items) {
            if let Some(committed) = self.definitions.get(&name)
                && *committed != definition
                && !VARYING.contains(&name.as_str())
            {
                return Some(name);
            }
        }
        None
    }
}

/// The name that an item defines. For the `impl` that holds an enum's values, it is the enum's.
fn name_of(item: &Item) -> Option<String> {
    match item {
        Item::Const(constant) => Some(text(&constant.ident)),
        Item::Struct(structure) => Some(text(&structure.ident)),
        Item::Union(union) => Some(text(&union.ident)),
        Item::Type(alias) => Some(text(&alias.ident)),
        Item::Impl(values) => Some(text(&values.self_ty)),
        Item::Use(alias) => new_name_in(&alias.tree),
        _ => None,
    }
}

/// bindgen writes the typedef of an enum as `use self::old as new`.
fn new_name_in(tree: &UseTree) -> Option<String> {
    match tree {
        UseTree::Path(path) => new_name_in(&path.tree),
        UseTree::Rename(rename) => Some(text(&rename.rename)),
        _ => None,
    }
}

/// What the ABI depends on, by name: each value, each alias's type, and each struct's field types.
/// An enum's integer type is left out, because it is signed on Windows and unsigned elsewhere.
fn definitions(items: &[Item]) -> BTreeMap<String, String> {
    let mut definitions = BTreeMap::new();
    for item in items {
        match item {
            Item::Const(constant) => {
                definitions.insert(text(&constant.ident), text(&constant.expr));
            }
            Item::Type(alias) => {
                definitions.insert(text(&alias.ident), text(&alias.ty));
            }
            // bindgen numbers the unnamed structs of a union, and later headers add to the middle.
            Item::Struct(structure) if text(&structure.ident).contains("__bindgen_ty_") => {}
            Item::Struct(structure) if matches!(structure.fields, Fields::Named(_)) => {
                let fields = structure.fields.iter();
                let types: Vec<_> = fields.map(|field| text(&field.ty)).collect();
                definitions.insert(text(&structure.ident), types.join(", "));
            }
            Item::Impl(values) => {
                for value in &values.items {
                    if let ImplItem::Const(constant) = value
                        && let Expr::Call(newtype) = &constant.expr
                    {
                        definitions.insert(text(&constant.ident), text(&newtype.args.first()));
                    }
                }
            }
            _ => {}
        }
    }
    definitions
}

fn text(syntax: &impl ToTokens) -> String {
    syntax.to_token_stream().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn items(rust: &str) -> Vec<Item> {
        syn::parse_file(rust).unwrap().items
    }

    fn committed() -> CommittedTypes {
        CommittedTypes::new(&items(
            "impl Status { pub const OK: Status = Status(0); pub const BUSY: Status = Status(1,); }
             pub struct Status(pub c_uint);
             pub use self::Status as Outcome;
             pub struct Info { pub size: usize }",
        ))
    }

    fn difference(rust: &str) -> Option<String> {
        committed().first_difference(&items(rust))
    }

    #[test]
    fn a_header_may_have_fewer_values_or_more() {
        let header =
            "impl Status { const BUSY: Status = Status(1); const NEW: Status = Status(2); }
                      pub struct Status(pub c_int);";
        assert_eq!(difference(header), None);
    }

    #[test]
    fn a_renumbered_value_is_a_difference() {
        let header = "impl Status { const BUSY: Status = Status(7); }";
        assert_eq!(difference(header).unwrap(), "BUSY");
    }

    #[test]
    fn a_struct_that_grew_is_a_difference() {
        let header = "pub struct Info { pub size: usize, pub files: c_int }";
        assert_eq!(difference(header).unwrap(), "Info");
    }

    #[test]
    fn only_new_types_and_values_are_kept_from_a_header() {
        let header = items(
            "impl Status { const BUSY: Status = Status(1); const NEW: Status = Status(2); }
             pub use self::Status as Outcome;
             pub struct Extra { pub flags: c_uint }",
        );
        let new = items(
            "impl Status { const NEW: Status = Status(2); }
             pub struct Extra { pub flags: c_uint }",
        );
        assert_eq!(committed().not_among_these(header), new);
    }
}
