//! Refusing a program that nvcc's host compiler would have preprocessed differently, given its flags and its target.

use rtc_slicer::lexer::{Lexer, Token};
use rtc_slicer::splices::Joined;

use super::CudaTask;
use crate::backends::options::HostFlag;
use crate::includes::host_headers;
use crate::includes::roots::RootKind;
use crate::includes::tracker::Tracker;
use crate::model::finding::Place;
use crate::{Error, Result};

const WIDE_CHARACTER: &str = "wchar_t";

/// `tracker` has the files that the compile opened.
pub(super) fn check(task: &CudaTask, tracker: &mut Tracker<'_>) -> Result<()> {
    check_macros(task, tracker)?;
    check_system_dirs(tracker)
}

/// The macros of a flag such as `-march=native` follow from the host compiler and its machine, so they
/// cannot be defined here. Nor can NVRTC be told of another processor than the one that it runs on.
fn check_macros(task: &CudaTask, tracker: &Tracker<'_>) -> Result<()> {
    if task.host_flags.is_empty() && task.other_processor.is_none() {
        return Ok(());
    }
    if let Some(found) = first_use(task, &task.unit.macro_directives()) {
        return Err(found.error("a macro of the request's"));
    }
    for file in tracker.users_files() {
        if let Some(found) = first_use(task, file.text) {
            let Place { file, line } = file.place_at(found.offset);
            return Err(found.error(&format!("{file}:{line}")));
        }
    }
    Ok(())
}

/// A use of a name that may mean something else to the host compiler.
struct NameUse<'a> {
    name: String,
    offset: usize,
    cause: Cause<'a>,
}

enum Cause<'a> {
    Flag(&'a HostFlag),
    Processor(&'a str),
}

impl NameUse<'_> {
    fn error(&self, user: &str) -> Error {
        let name = &self.name;
        let define_it = format!("what the macro is with -D{name}=VALUE or -U{name}");
        Error::input(match self.cause {
            Cause::Flag(flag) => format!(
                "{user} uses {name}, which the host compiler's {} may change under nvcc. Leave that \
                 flag out, or say {define_it}.",
                flag.spelling
            ),
            Cause::Processor(processor) if name == WIDE_CHARACTER => format!(
                "{user} uses {name}, which may have another sign on the target's processor, {processor}, \
                 than on this machine. Write char32_t, or add the option -D{name}={name} if no kernel \
                 depends on that sign."
            ),
            Cause::Processor(processor) => format!(
                "{user} uses {name}, which may be different on the target's processor, {processor}, \
                 and on this machine. Say {define_it}, or build on a machine like the target."
            ),
        })
    }
}

/// A macro that the request itself defines or undefines does not count.
fn first_use<'a>(task: &'a CudaTask, text: &str) -> Option<NameUse<'a>> {
    let joined = Joined::new(text);
    let mut lexer = Lexer::new(joined.text());
    while let Some(token) = lexer.next() {
        if let Token::Word(name) = token
            && let Some(cause) = cause_of_difference(task, name)
            && !task.unit.macros.iter().any(|each| each.name() == name)
        {
            return Some(NameUse {
                name: name.to_owned(),
                offset: joined.original_offset(lexer.start()),
                cause,
            });
        }
    }
    None
}

fn cause_of_difference<'a>(task: &'a CudaTask, name: &str) -> Option<Cause<'a>> {
    if name.starts_with('_')
        && let Some(flag) = task.host_flags.iter().find(|flag| flag.may_change(name))
    {
        return Some(Cause::Flag(flag));
    }
    let processor = task.other_processor.as_deref()?;
    let differs = name == WIDE_CHARACTER || host_headers::depends_on_processor(name);
    differs.then_some(Cause::Processor(processor))
}

/// nvcc searches an `-isystem` folder after the toolkit's and before the standard headers. Ours come
/// before the toolkit's, since some of them wrap those, and so they would hide a header in that folder.
fn check_system_dirs(tracker: &mut Tracker<'_>) -> Result<()> {
    let roots = &tracker.dependencies.unit.roots;
    let mut last_roots = roots
        .iter()
        .skip_while(|root| root.kind != RootKind::Supplied);
    if !last_roots.any(|root| root.kind == RootKind::IncludeDir) {
        return Ok(());
    }
    let mut supplied = Vec::new();
    for header in tracker.opened_headers() {
        // A stand-in is meant to take the place of the real header.
        if roots[header.root].kind == RootKind::Supplied
            && !host_headers::is_only_for_host_code(&header.path)
        {
            supplied.push(header.clone());
        }
    }
    for header in supplied {
        for place in tracker.dependencies.finder.places(&header.path, None) {
            if place.root <= header.root || roots[place.root].is_host_compilers {
                continue;
            }
            tracker.note_searched(&place)?;
            if !tracker.dependencies.finder.has_file(&place) {
                continue;
            }
            if roots[place.root].kind == RootKind::Toolkit {
                break;
            }
            return Err(Error::input(format!(
                "nvcc would take <{}> from the -isystem folder {:?}, which is searched after the \
                 standard headers here. Give that folder with -I, or leave it out.",
                header.path,
                roots[place.root].folder()
            )));
        }
    }
    Ok(())
}
