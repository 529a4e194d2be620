//! Refusing a program that nvcc's host compiler would have preprocessed differently, given its flags.

use rtc_slicer::lexer::{Lexer, Token};
use rtc_slicer::splices::Joined;

use super::CudaTask;
use crate::backends::options::HostFlag;
use crate::includes::host_headers;
use crate::includes::roots::RootKind;
use crate::includes::tracker::Tracker;
use crate::model::finding::Place;
use crate::{Error, Result};

/// `tracker` has the files that the compile opened.
pub(super) fn check(task: &CudaTask, tracker: &mut Tracker<'_>) -> Result<()> {
    check_macros(task, tracker)?;
    check_system_dirs(tracker)
}

/// The macros of a flag such as `-march=native` follow from the host compiler and its machine, so they
/// cannot be defined here.
fn check_macros(task: &CudaTask, tracker: &Tracker<'_>) -> Result<()> {
    if task.host_flags.is_empty() {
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

/// A use of a macro that a flag may change.
struct MacroUse<'a> {
    name: String,
    offset: usize,
    flag: &'a HostFlag,
}

impl MacroUse<'_> {
    fn error(&self, user: &str) -> Error {
        let name = &self.name;
        Error::input(format!(
            "{user} uses {name}, which the host compiler's {} may change under nvcc. Leave that \
             flag out, or say what the macro is with -D{name}=VALUE or -U{name}.",
            self.flag.spelling
        ))
    }
}

/// A macro that the request itself defines or undefines does not count.
fn first_use<'a>(task: &'a CudaTask, text: &str) -> Option<MacroUse<'a>> {
    let joined = Joined::new(text);
    let mut lexer = Lexer::new(joined.text());
    while let Some(token) = lexer.next() {
        if let Token::Word(name) = token
            && name.starts_with('_')
            && let Some(flag) = task.host_flags.iter().find(|flag| flag.may_change(name))
            && !task.unit.macros.iter().any(|each| each.name() == name)
        {
            return Some(MacroUse {
                name: name.to_owned(),
                offset: joined.original_offset(lexer.start()),
                flag,
            });
        }
    }
    None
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
