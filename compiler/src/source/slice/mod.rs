//! The slicer, which cuts preprocessed CUDA C++ down to what its kernels reach.
//!
//! It is text in and text out, in four steps:
//!
//! 1. [`tokens`] splits the text, and matches its brackets.
//! 2. [`outline`] splits it into declarations. It goes into namespaces and classes, but never into the
//!    body of a function.
//! 3. [`treatment`] says what each declaration waits for and what becomes of it, and [`reach`] keeps
//!    those whose names the kept text mentions, in whatever scope.
//! 4. [`edits`] and [`write`] give the kept text, on its original lines.
//!
//! Keeping too much costs an error from the compiler. Keeping too little could give another program
//! in silence, for instance by losing an overload. So whatever is not understood is kept.

mod context;
mod declaration;
mod declarator;
mod edits;
mod extent;
mod launches;
mod names;
mod outline;
mod parse;
mod places;
mod reach;
mod specifiers;
#[cfg(test)]
mod tests;
mod tokens;
mod treatment;
mod write;

use self::outline::Outline;
use self::tokens::Tokens;
use self::treatment::{Form, Need};

/// How deeply namespaces, classes and declarators may nest.
pub(crate) const NESTING_LIMIT: usize = 200;

/// The bytes of text that can be sliced. Each token takes 16 bytes of memory.
pub(crate) const SIZE_LIMIT: usize = 64 << 20;

/// What the slicer must know besides the text.
pub(crate) struct Settings<'a> {
    /// The expressions to instantiate, preprocessed.
    pub(crate) expressions: &'a [String],
    /// Whether another input of a link may call the device functions.
    pub(crate) is_relocatable: bool,
    /// Whether code with no annotation is device code.
    pub(crate) default_device: bool,
    /// Whether `int64_t` is `long`, as it is under nvcc everywhere but on Windows.
    pub(crate) has_long_int64: bool,
    /// Whether a file that a `#line` names is the toolkit's or a supplied one.
    pub(crate) is_system_file: &'a dyn Fn(&str) -> bool,
}

#[derive(Debug)]
pub(crate) struct Slice {
    pub(crate) text: String,
    /// Whether the text defines a plain kernel, or instantiates or specialises a kernel template.
    pub(crate) has_kernel: bool,
    /// Whether one of the declarations in the user's files was not understood.
    pub(crate) has_doubts: bool,
    /// The kernel templates that the user's files define, each once.
    pub(crate) kernel_templates: Vec<String>,
    /// What the user's files launch, such as `fill<float>`, each once.
    pub(crate) launches: Vec<String>,
    /// The host functions whose names the kept text mentions, and whose definitions it lacks.
    pub(crate) host_functions: Vec<HostFunction>,
}

#[derive(Debug)]
pub(crate) struct HostFunction {
    pub(crate) name: String,
    pub(crate) file: String,
    pub(crate) line: u32,
}

/// Why a text cannot be sliced safely.
#[derive(Debug, PartialEq)]
pub(crate) struct Refusal {
    pub(crate) cause: Cause,
    pub(crate) file: String,
    pub(crate) line: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Cause {
    TooLarge,
    TooDeep,
    UnbalancedBracket,
    NamespaceInDeclaration,
    MisplacedKernelAttribute,
}

pub(crate) fn slice(text: &str, settings: &Settings<'_>) -> Result<Slice, Refusal> {
    let tokens = Tokens::new(text)?;
    let declarations = Outline::read(&tokens)?;
    let treatments = treatment::of_all(&tokens, &declarations, settings);
    let is_kept = reach::kept(&tokens, &declarations, &treatments, settings.expressions);
    let edits = edits::of(&tokens, &declarations, &treatments, &is_kept, settings);

    let mut slice = Slice {
        text: write::text(&tokens, &edits),
        has_kernel: false,
        has_doubts: false,
        kernel_templates: Vec::new(),
        launches: launches::in_users_files(&tokens, settings),
        host_functions: Vec::new(),
    };
    for (position, declaration) in declarations.iter().enumerate() {
        let treatment = &treatments[position];
        let place = tokens.place(declaration.tokens.start);
        if declaration.is_doubtful() {
            slice.has_kernel |= tokens.has_kernel_attribute(declaration.tokens.clone());
            slice.has_doubts |= !(settings.is_system_file)(place.file);
        }
        let Some(&name) = declaration.names.first() else {
            continue;
        };
        if declaration.is_kernel_template() {
            if declaration.is_function_definition() && !(settings.is_system_file)(place.file) {
                slice.kernel_templates.push(name.to_owned());
            }
        } else if treatment.need == Need::Kernel {
            slice.has_kernel = true;
        } else if let Form::Prototype(_) = treatment.form
            && (is_kept[position] || treatment.need == Need::Never)
        {
            slice.host_functions.push(HostFunction {
                name: name.to_owned(),
                file: place.file.to_owned(),
                line: place.line,
            });
        }
    }
    for names in [&mut slice.kernel_templates, &mut slice.launches] {
        names.sort_unstable();
        names.dedup();
    }
    Ok(slice)
}
