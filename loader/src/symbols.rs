//! Looking a library's symbols up by name, however the library is reached.

use std::ffi::c_void;
use std::mem;
use std::ptr::NonNull;
use std::sync::Arc;

use crate::shared_object::SharedObject;

/// Gives the address of a function that a linked library's header declares, or null for any other name.
pub type LinkedSymbols = fn(&str) -> *const c_void;

/// The symbols of one library.
#[derive(Clone, Debug)]
pub struct Symbols(Source);

#[derive(Clone, Debug)]
enum Source {
    Linked(LinkedSymbols),
    Opened(Arc<SharedObject>),
}

impl Symbols {
    pub(crate) fn linked(symbols: LinkedSymbols) -> Self {
        Self(Source::Linked(symbols))
    }

    pub(crate) fn opened(object: SharedObject) -> Self {
        Self(Source::Opened(Arc::new(object)))
    }

    /// The first of `names` that the library has.
    ///
    /// # Safety
    ///
    /// `T` must be a pointer, and fit each of the symbols.
    pub unsafe fn first_of<T: Copy>(&self, names: &[&str]) -> Option<T> {
        const { assert!(size_of::<T>() == size_of::<*const c_void>()) };
        let address = names.iter().find_map(|name| self.address(name))?;
        // SAFETY: the caller vouches for the type, and its size is an address's.
        Some(unsafe { mem::transmute_copy(&address) })
    }

    pub(crate) fn address(&self, name: &str) -> Option<NonNull<c_void>> {
        match &self.0 {
            Source::Linked(symbols) => NonNull::new(symbols(name).cast_mut()),
            Source::Opened(object) => object.address(name),
        }
    }
}
