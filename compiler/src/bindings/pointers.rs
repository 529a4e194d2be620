//! The two types for device pointers.

use super::Generator;

const DEFINITION: &str = "#[repr(transparent)]
pub struct NAME<T>(u64, ::core::marker::PhantomData<fn() -> T>);";

const METHODS: &str = "impl<T> NAME<T> {
    /// The null pointer.
    pub const NULL: Self = Self::new(0);

    /// The pointer with this address, such as `cuMemAlloc` gives.
    pub const fn new(address: u64) -> Self {
        Self(address, ::core::marker::PhantomData)
    }

    /// Its address on the device.
    pub const fn address(self) -> u64 {
        self.0
    }

    /// The same address, as that of another type.
    pub const fn cast<U>(self) -> NAME<U> {
        NAME::new(self.0)
    }
}";

/// Deriving these would demand them of `T` too.
const TRAITS: [&str; 3] = [
    "impl<T> ::core::clone::Clone for NAME<T> {
    fn clone(&self) -> Self {
        *self
    }
}",
    "impl<T> ::core::marker::Copy for NAME<T> {}",
    "impl<T> ::core::fmt::Debug for NAME<T> {
    fn fmt(&self, formatter: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
        ::core::write!(formatter, \"{:#x}\", self.0)
    }
}",
];

const CONVERSION: &str = "impl<T> ::core::convert::From<MutPtr<T>> for ConstPtr<T> {
    fn from(pointer: MutPtr<T>) -> Self {
        Self::new(pointer.0)
    }
}";

impl Generator<'_> {
    pub(super) fn add_pointer_types(&mut self) {
        for (name, cpp) in [("ConstPtr", "const T*"), ("MutPtr", "T*")] {
            let doc = format!("A `{cpp}` on the device.");
            self.code.item(&doc, &DEFINITION.replace("NAME", name));
            self.code.item("", &METHODS.replace("NAME", name));
            for text in TRAITS {
                self.code.bare_item(&text.replace("NAME", name));
            }
            self.add_cudarc_traits("<T>", &format!("{name}<T>"));
        }
        self.code.bare_item(CONVERSION);
    }
}
