//! What a library's function list expands to.
//!
//! An entry is `fn name [symbol, older_symbol] (arguments) -> result;`, and the symbols may be left
//! out where the only one is the name. Every version of the library must have the first entry.

/// Declares `Functions`, the table of a library that is opened at run time.
#[doc(hidden)]
#[macro_export]
macro_rules! function_table {
    (
        $component:ident;
        $(fn $name:ident $([$($symbol:ident),+])? ($($arg:ident: $type:ty),* $(,)?) -> $result:ty;)+
    ) => {
        /// One pointer per C function, `None` where this version of the library lacks it.
        #[derive(Clone, Copy, Debug)]
        #[allow(non_snake_case, clippy::type_complexity)]
        #[non_exhaustive]
        pub struct Functions {
            $(
                #[doc = concat!("`", stringify!($name), "`")]
                pub $name: Option<unsafe extern "C" fn($($arg: $type),*) -> $result>,
            )+
        }

        impl $crate::Table for Functions {
            const COMPONENT: $crate::Component = $crate::Component::$component;

            fn resolve(object: &$crate::SharedObject) -> Option<Self> {
                let table = Self {
                    $($name: {
                        let symbols = [$($(stringify!($symbol),)+)?].as_slice();
                        let symbols = if symbols.is_empty() { &[stringify!($name)] } else { symbols };
                        // SAFETY: the address is null, which is `None`, or that of the C function
                        // whose signature the list gives. The library is never closed.
                        unsafe {
                            ::core::mem::transmute::<
                                *const ::core::ffi::c_void,
                                Option<unsafe extern "C" fn($($type),*) -> $result>,
                            >(object.symbol(symbols))
                        }
                    },)+
                };
                [$(table.$name.is_some()),+][0].then_some(table)
            }
        }
    };
}

/// Declares a `-sys` module: the table, the default library, and a C-named function per entry.
#[doc(hidden)]
#[macro_export]
macro_rules! sys_library {
    (
        $component:ident from $stem:literal, unavailable: $status:ty = $unavailable:expr;
        $(fn $name:ident $([$symbol:ident $(, $older:ident)*])? ($($arg:ident: $type:ty),* $(,)?) -> $result:ty;)+
    ) => {
        $crate::function_table! {
            $component;
            $(fn $name $([$symbol $(, $older)*])? ($($arg: $type),*) -> $result;)+
        }

        /// bindgen's output for the toolkit's header, or for the newest known one if bindgen did
        /// not run. These declarations link only where the linkage is `static` or `shared`, and
        /// they follow the header from release to release.
        #[allow(missing_docs, non_camel_case_types, non_snake_case, unused_imports, clippy::all)]
        pub mod bindings {
            use super::*;
            include!(concat!(env!("OUT_DIR"), "/", $stem, "_bindings.rs"));
        }

        // `BUILD_INFO`, and the macros `declared` and `if_linked`.
        include!(concat!(env!("OUT_DIR"), "/", $stem, "_link.rs"));

        /// The library as a table of [`Functions`]. Open several to use several toolkits at once.
        pub type Library = $crate::Library<Functions>;

        /// The library that the C-named functions call: the linked one, or else the first found.
        pub fn library() -> Result<&'static Library, $crate::Error> {
            // Compiled in every mode, so that the list is always checked against the header.
            #[allow(dead_code, non_snake_case)]
            const DECLARED: Functions = Functions {
                $($name: declared!($($symbol)? $name ($($arg: $type),*) -> $result),)+
            };
            static DEFAULT: ::std::sync::OnceLock<Library> = ::std::sync::OnceLock::new();
            Library::default_in(&DEFAULT, Some(&BUILD_INFO), if_linked!(DECLARED))
        }

        /// What a C-named function returns when there is nothing to call.
        trait Unavailable {
            const VALUE: Self;
        }

        impl Unavailable for $status {
            const VALUE: Self = $unavailable;
        }

        impl Unavailable for *const ::core::ffi::c_char {
            const VALUE: Self = c"the library, or this function of it, was not found".as_ptr();
        }

        $(
            #[doc = concat!("Calls `", stringify!($name), "` in the default [`library`].")]
            ///
            /// If the library or this function of it is missing, the result is an error status or
            /// a message that says so, and [`library`] tells more.
            ///
            /// # Safety
            ///
            /// The arguments must be as NVIDIA's manual requires.
            #[allow(non_snake_case, clippy::too_many_arguments)]
            pub unsafe extern "C" fn $name($($arg: $type),*) -> $result {
                match library().map(|library| library.functions().$name) {
                    // SAFETY: the caller keeps the C function's contract.
                    Ok(Some(function)) => unsafe { function($($arg),*) },
                    _ => Unavailable::VALUE,
                }
            }
        )+
    };
}

/// A table entry for a function that the header declares. Calling it, rather than taking its
/// address, checks the types yet lets a later header add a `const`.
#[doc(hidden)]
#[macro_export]
macro_rules! forward_to {
    ($target:path, $($name:ident)? ($($arg:ident: $type:ty),*) -> $result:ty) => {{
        unsafe extern "C" fn forward($($arg: $type),*) -> $result {
            // SAFETY: the caller keeps the C function's contract.
            unsafe { $target($($arg),*) }
        }
        Some(forward)
    }};
}
