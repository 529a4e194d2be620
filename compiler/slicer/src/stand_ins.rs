//! Dropping the supplied declarations that the toolkit's headers turn out to have too.
//!
//! From CUDA 13.2 on, libcu++ defines `std::tuple_size<const T>` and its kin with no guard. The prelude comes
//! first and cannot know whether libcu++ will follow, so it marks its own.

use std::collections::HashMap;

use super::declaration::Declaration;
use super::edits::Edits;
use super::tokens::Tokens;

/// The base class of a marked declaration is named through this alias.
const MARK: &str = "__rtc_until_the_toolkits";

/// Drops each marked class that libcu++ defines again, in its folder `__tuple_dir`.
pub(super) fn drop_superseded(
    tokens: &Tokens<'_>,
    declarations: &[Declaration<'_>],
    edits: &mut Edits,
) {
    let mut marked = HashMap::new();
    for declaration in declarations {
        let Some(name) = declaration.class.as_ref().and_then(|class| class.name) else {
            continue;
        };
        if declaration.is_users {
            continue;
        }
        let mut words = declaration.own_tokens().map(|index| tokens.text(index));
        if words.any(|word| word == MARK) {
            marked.insert(name, declaration.tokens.clone());
        } else if marked.contains_key(name)
            && tokens
                .place(declaration.tokens.start)
                .file
                .contains("__tuple_dir")
            && let Some(range) = marked.remove(name)
        {
            edits.is_dropped[range].fill(true);
        }
    }
}
