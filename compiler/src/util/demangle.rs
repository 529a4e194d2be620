//! C++ symbols as people write them.

use cpp_demangle::{DemangleOptions, Symbol};

/// `geo::fill` for `_ZN3geo4fillEPi`.
pub(crate) fn plain_name(symbol: &str) -> Option<String> {
    demangle(symbol, &DemangleOptions::new().no_params().no_return_type())
}

/// `message` with each mangled symbol in it replaced by its signature.
pub(crate) fn demangle_all(message: &str) -> String {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && c != '_';
    let mut demangled = String::new();
    for part in message.split_inclusive(is_separator) {
        let word = part.trim_end_matches(is_separator);
        match demangle(word, &DemangleOptions::new()) {
            Some(signature) => demangled += &signature,
            None => demangled += word,
        }
        demangled += &part[word.len()..];
    }
    demangled
}

fn demangle(symbol: &str, options: &DemangleOptions) -> Option<String> {
    // The demangler would also read `f` as the type `float`.
    if !symbol.starts_with("_Z") {
        return None;
    }
    Symbol::new(symbol)
        .ok()?
        .demangle_with_options(options)
        .ok()
}
