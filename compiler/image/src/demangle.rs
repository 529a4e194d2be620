//! C++ symbols as people write them.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};

/// A symbol can refer to its own earlier parts, so a few hundred bytes of it can spell gigabytes.
const MAX_DEMANGLED_BYTES: usize = 64 << 10;

/// The demangler's tree takes dozens of bytes for each byte of a symbol.
const MAX_SYMBOL_BYTES: usize = 1 << 20;

/// `geo::fill` for `_ZN3geo4fillEPi`.
pub fn plain_name(symbol: &str) -> Option<String> {
    demangle(symbol, &DemangleOptions::new().no_params().no_return_type())
}

/// `message` with each mangled symbol in it replaced by its signature.
pub fn demangle_all(message: &str) -> String {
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
    if !symbol.starts_with("_Z") || symbol.len() > MAX_SYMBOL_BYTES {
        return None;
    }
    let mut text = LimitedText(String::new());
    let parsed = Symbol::new(symbol).ok()?;
    parsed.structured_demangle(&mut text, options).ok()?;
    Some(text.0)
}

/// Text that refuses to grow past `MAX_DEMANGLED_BYTES`.
struct LimitedText(String);

impl fmt::Write for LimitedText {
    fn write_str(&mut self, part: &str) -> fmt::Result {
        if self.0.len() + part.len() > MAX_DEMANGLED_BYTES {
            return Err(fmt::Error);
        }
        self.0.push_str(part);
        Ok(())
    }
}
