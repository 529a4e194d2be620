//! The items for classes and enums.

use super::Generator;
use super::code::{block, quoted};
use super::layout::rust_alignment;
use super::names::{Wish, grant};
use crate::model::signature::{Class, Enum};

impl Generator<'_> {
    pub(super) fn add_enum(&mut self, cpp_name: &str, definition: &Enum) {
        let name = self.names.types[cpp_name].clone();
        let underlying = definition.underlying.rust_name();
        self.code.item(
            &format!(
                "The enum {}, which may hold any value of its type.",
                quoted(cpp_name)
            ),
            &format!(
                "#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]\n\
                 #[repr(transparent)]\n\
                 pub struct {name}(pub {underlying});"
            ),
        );
        let enumerators = &definition.enumerators;
        let names = grant(
            enumerators
                .iter()
                .map(|(name, _)| Wish::new(name))
                .collect(),
        );
        let mut constants = Vec::new();
        for (constant, (own_name, value)) in names.iter().zip(enumerators) {
            constants.push(format!("/// {}.", quoted(own_name)));
            constants.push(format!("pub const {constant}: Self = Self({value});"));
        }
        if !constants.is_empty() {
            self.code
                .item("", &block(&format!("impl {name}"), &constants));
        }
        self.add_cudarc_traits("", &name);
    }

    pub(super) fn add_class(&mut self, cpp_name: &str, class: &Class) {
        if self.half_type(cpp_name).is_some() {
            return;
        }
        let name = self.names.types[cpp_name].clone();
        let Some(size) = class.size else {
            let doc = format!(
                "{} is only declared, so it can only be pointed to.",
                quoted(cpp_name)
            );
            let text = format!("#[derive(Clone, Copy, Debug)]\npub enum {name} {{}}");
            self.code.item(&doc, &text);
            return;
        };
        let layout = self.layout_of(class);
        let mut wishes = Vec::new();
        let mut members = Vec::new();
        for member in layout.members {
            wishes.push(member.name);
            members.push((member.doc, member.ty, member.offset));
        }
        let mut lines = Vec::new();
        let mut assertions = vec![format!(
            "assert!(::core::mem::size_of::<{name}>() == {size});"
        )];
        if let Some(alignment) = rust_alignment(class) {
            assertions.push(format!(
                "assert!(::core::mem::align_of::<{name}>() == {alignment});"
            ));
        }
        for (field, (doc, ty, offset)) in grant(wishes).iter().zip(members) {
            lines.push(format!("/// {doc}"));
            lines.push(format!("pub {field}: {ty},"));
            assertions.push(format!(
                "assert!(::core::mem::offset_of!({name}, {field}) == {offset});"
            ));
        }

        let (derived, keyword) = if class.is_union {
            ("Clone, Copy", "union")
        } else {
            ("Clone, Copy, Debug", "struct")
        };
        let head = format!(
            "#[derive({derived})]\n#[repr({})]\npub {keyword} {name}",
            layout.repr
        );
        self.code.item(
            &format!("The C++ type {}.", quoted(cpp_name)),
            &block(&head, &lines),
        );
        self.code
            .bare_item(&(block("const _: () =", &assertions) + ";"));
        self.code.bare_item(&format!(
            "impl ::core::default::Default for {name} {{
    /// All zeros, whatever initialisers the C++ type has.
    fn default() -> Self {{
        // SAFETY: zeros are a value of every field.
        unsafe {{ ::core::mem::zeroed() }}
    }}
}}"
        ));
        if class.is_union {
            self.code.bare_item(&format!(
                "impl ::core::fmt::Debug for {name} {{
    fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {{
        formatter.write_str(\"union\")
    }}
}}"
            ));
        }
        self.add_cudarc_traits("", &name);
    }

    /// `generics` are those of the `impl`.
    pub(super) fn add_cudarc_traits(&mut self, generics: &str, ty: &str) {
        if !self.options.cudarc {
            return;
        }
        for (name, reason) in [
            (
                "DeviceRepr",
                "it has the layout that the device's code was compiled with",
            ),
            ("ValidAsZeroBits", "zeros are a value of every field"),
        ] {
            self.code.bare_item(&format!(
                "// SAFETY: {reason}.\nunsafe impl{generics} ::cudarc::driver::{name} for {ty} {{}}"
            ));
        }
    }
}
