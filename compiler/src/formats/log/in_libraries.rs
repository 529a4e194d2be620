//! Messages that lie in the toolkit's headers or in this crate's, which the user cannot edit.
//!
//! An error moves to the user's line that led there. So does a warning that is likely the user's doing,
//! and any other warning is left out.

use super::headers::{Program, UsersLine};
use super::parse::{Message, NAME_EXPRESSION_FILE};
use super::places::{self, Place};
use crate::{Diagnostic, Severity};

/// Parts of the warnings that a template gets for the types and values that it was given. Others, such as
/// those about unused variables or shifts in branches that are not taken, also come with correct arguments.
const CAUSED_BY_ARGUMENTS: [&str; 7] = [
    "narrowing conversion",
    "integer conversion resulted in",
    "division by zero",
    "calling a __host__ function",
    "returning reference to local",
    "returning pointer to local",
    "dynamic initialization is not supported",
];

/// `message`, which lies in a library's header, as the user is to see it. `None` if it is left out.
pub(super) fn for_user(mut message: Message, program: &Program<'_>) -> Option<Message> {
    let main = &message.main;
    let declaration = users_declaration(&message, program);
    let chain = places::chain(main);
    if main.severity == Severity::Warning
        && declaration.is_none()
        && !is_for_user(main, &chain, program)
    {
        return None;
    }
    let line = first_of_user(&chain, program).or(declaration).or_else(|| {
        // Such a chain starts at an expression to instantiate, and not at an include.
        if !chain.is_empty() {
            return None;
        }
        program.headers.include_that_led_to(main.file.as_ref()?)
    });
    if let Some(line) = line {
        move_to(&mut message.main, line);
    }
    Some(message)
}

fn is_for_user(warning: &Diagnostic, chain: &[Place<'_>], program: &Program<'_>) -> bool {
    let text = &warning.message;
    if text.starts_with("#warning") {
        return true;
    }
    if let Some((_, rest)) = text.split_once("redefinition of macro \"")
        && let Some((name, _)) = rest.split_once('"')
    {
        return program.headers.is_macro_of_request(name);
    }
    let mut files = chain.iter().filter_map(|place| place.file);
    files.any(|file| program.provider_of(file).is_none())
        && CAUSED_BY_ARGUMENTS.iter().any(|part| text.contains(part))
}

/// Where the user declared what `message` is about, such as a deprecated constructor or a macro.
fn users_declaration(message: &Message, program: &Program<'_>) -> Option<UsersLine> {
    for note in &message.notes {
        if let (Some(file), Some(number)) = (&note.file, note.line)
            && !program.is_in_library(note)
        {
            return Some(program.users_line(file, number));
        }
    }
    first_of_user(&places::declarations(&message.main), program)
}

fn first_of_user(places: &[Place<'_>], program: &Program<'_>) -> Option<UsersLine> {
    for place in places {
        if let Some(file) = place.file
            && file != NAME_EXPRESSION_FILE
            && program.provider_of(file).is_none()
        {
            return Some(program.users_line(file, place.line));
        }
    }
    None
}

fn move_to(diagnostic: &mut Diagnostic, line: UsersLine) {
    let header = diagnostic.file.replace(line.file).unwrap_or_default();
    let number = diagnostic.line.replace(line.number).unwrap_or_default();
    let quote = std::mem::replace(&mut diagnostic.source_line, line.text);
    diagnostic.column = None;

    let mut notes = vec![format!("{header}:{number}: {}", diagnostic.message)];
    // A warning goes into bundles and into the remote cache, which hold no source text.
    if diagnostic.is_error()
        && let Some(quote) = quote
    {
        notes.push(format!("that line is `{}`", quote.trim()));
    }
    diagnostic.notes.splice(..0, notes);
}

#[cfg(test)]
mod tests {
    use crate::Diagnostic;
    use crate::formats::log::{Headers, Provider, UsersLine, diagnostics_for_user};

    struct Toolkit;

    impl Headers for Toolkit {
        fn provider_of(&self, file: &str) -> Option<Provider> {
            file.starts_with("/cuda/").then_some(Provider::Toolkit)
        }

        fn has_read(&self, _: &str) -> bool {
            false
        }

        fn is_macro_of_request(&self, _: &str) -> bool {
            false
        }

        fn as_host_header(&self, _: &str) -> Option<String> {
            None
        }

        fn include_that_led_to(&self, _: &str) -> Option<UsersLine> {
            None
        }
    }

    fn warning_from(message: &str, outermost_file: &str) -> Vec<Diagnostic> {
        let log = format!(
            "/cuda/a.h(9): warning #1-D: {message}\n\
             /cuda/b.h(1): note #2-D: because\n  \
             detected during:\n    \
             instantiation of \"f\" at line 8\n    \
             instantiation of \"g\" at line 7 of {outermost_file}\n"
        );
        diagnostics_for_user(&log, &[], &Toolkit)
    }

    #[test]
    fn a_narrowing_is_kept_only_if_the_user_instantiated_its_template() {
        let message = "invalid narrowing conversion from \"double\" to \"int\"";
        let kept = warning_from(message, "k.cu");
        assert_eq!(kept[0].file.as_deref(), Some("k.cu"));
        assert_eq!(kept[0].line, Some(7));
        assert_eq!(kept[0].notes[0], format!("/cuda/a.h:9: {message}"));
        assert_eq!(warning_from(message, "/cuda/c.h"), []);
    }

    #[test]
    fn a_librarys_own_untidiness_is_left_out_with_its_notes() {
        let message = "variable \"n\" was declared but never referenced";
        assert_eq!(warning_from(message, "k.cu"), []);
    }
}
