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
    let mut uses = Vec::new();
    let from_request = task.unit.macro_directives();
    add_uses(
        task,
        &from_request,
        |_| "a macro of the request's".to_owned(),
        &mut uses,
    );
    for file in tracker.users_files() {
        let place_at = |offset| {
            let Place { file, line } = file.place_at(offset);
            format!("{file}:{line}")
        };
        add_uses(task, file.text, place_at, &mut uses);
    }
    let Some((first, others)) = uses.split_first() else {
        return Ok(());
    };
    let mut message = first.message();
    if !others.is_empty() {
        let names = Vec::from_iter(others.iter().map(|each| each.to_define.as_str()));
        message += &format!(" These need an option too: {}.", names.join(", "));
    }
    Err(Error::input(message))
}

/// A use of a name that may mean something else to the host compiler.
struct NameUse<'a> {
    /// Where the use is, in words.
    place: String,
    name: String,
    /// The macro that the request must define or undefine. It is `name`, unless a header derives that from another.
    to_define: String,
    cause: Cause<'a>,
}

enum Cause<'a> {
    Flag(&'a HostFlag),
    Processor(&'a str),
}

impl NameUse<'_> {
    fn message(&self) -> String {
        let Self {
            place,
            name,
            to_define,
            cause,
        } = self;
        let define_it = format!("what the macro is with -D{to_define}=VALUE or -U{to_define}");
        match cause {
            Cause::Flag(flag) => format!(
                "{place} uses {name}, which the host compiler's {} may change under nvcc. Leave that \
                 flag out, or say {define_it}.",
                flag.spelling
            ),
            Cause::Processor(processor) if name == WIDE_CHARACTER => format!(
                "{place} uses {name}, which may have another sign on the target's processor, {processor}, \
                 than on this machine. Write char32_t, or add the option -D{name}={name} if no kernel \
                 depends on that sign."
            ),
            Cause::Processor(processor) => format!(
                "{place} uses {name}, which may be different on the target's processor, {processor}, \
                 and on this machine. Say {define_it}, or build on a machine like the target."
            ),
        }
    }
}

/// Adds the first use of each name in `text`. A macro that the request itself defines or undefines does not count.
fn add_uses<'a>(
    task: &'a CudaTask,
    text: &str,
    place_at: impl Fn(usize) -> String,
    uses: &mut Vec<NameUse<'a>>,
) {
    let joined = Joined::new(text);
    let mut lexer = Lexer::new(joined.text());
    while let Some(token) = lexer.next() {
        if let Token::Word(name) = token
            && let Some((cause, to_define)) = difference(task, name)
            && !task.unit.macros.iter().any(|each| each.name() == to_define)
            && !uses.iter().any(|each| each.to_define == to_define)
        {
            uses.push(NameUse {
                place: place_at(joined.original_offset(lexer.start())),
                name: name.to_owned(),
                to_define: to_define.to_owned(),
                cause,
            });
        }
    }
}

/// Why `name` may differ, and the macro that settles it.
fn difference<'a, 'n>(task: &'a CudaTask, name: &'n str) -> Option<(Cause<'a>, &'n str)> {
    if name.starts_with('_')
        && let Some(flag) = task.host_flags.iter().find(|flag| flag.may_change(name))
    {
        return Some((Cause::Flag(flag), name));
    }
    let processor = task.other_processor.as_deref()?;
    let to_define = match name {
        WIDE_CHARACTER => name,
        _ => host_headers::processors_macro(name, processor)?,
    };
    Some((Cause::Processor(processor), to_define))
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
