//! What the user may need to be told about a sliced text.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::context::Context;
use super::declaration::{Declaration, Kind, Template};
use super::launches::{self, Launch};
use super::tokens::Tokens;
use super::treatment::{Form, Need, Treatment};
use super::{KeptHostCode, SourceLine};

/// What a text holds. The names are from the user's files.
#[derive(Debug, Default)]
pub struct Summary {
    /// Whether it defines a plain kernel, or instantiates or specialises a kernel template.
    pub has_kernel: bool,
    /// Whether the user's files have a declaration that was not understood.
    pub has_unparsed_declarations: bool,
    /// The kernel templates that it defines, each with the file of a definition.
    pub kernel_templates: BTreeMap<String, String>,
    /// Whether code other than a kernel names one of those.
    pub uses_kernel_template: bool,
    /// The templates of device variables.
    pub variable_templates: BTreeSet<String>,
    /// The device-wide algorithms of CUB and Thrust that it calls, which launch kernels of their own.
    pub library_launches: Vec<Launch>,
    /// The first function or variable that is defined for the host.
    pub first_host_code: Option<SourceLine>,
    /// The host code that was kept, and why.
    pub kept_host_code: KeptHostCode,
    /// Each `#pragma pack`.
    pub packings: Vec<SourceLine>,
    /// The host functions that have no definition left, unless one could be taken for a device function.
    /// Each is under its name. If that alone does not show that it is a host function, it is `CLASS::NAME`.
    pub(super) host_functions: HashMap<String, SourceLine>,
}

impl Summary {
    /// Where the host function `name` is declared, if there is one. `scope` stands before its `::`.
    pub fn host_function(&self, scope: &str, name: &str) -> Option<&SourceLine> {
        let member = self.host_functions.get(&format!("{scope}::{name}"));
        member.or_else(|| self.host_functions.get(name))
    }

    pub(super) fn add(
        &mut self,
        declaration: &Declaration<'_>,
        treatment: &Treatment<'_>,
        tokens: &Tokens<'_>,
        context: &Context<'_>,
        all: &[Declaration<'_>],
    ) {
        self.has_kernel |= treatment.need == Need::Kernel;
        if treatment.is_users_host_code && self.first_host_code.is_none() {
            self.first_host_code = Some(tokens.source_line(declaration.tokens.start));
        }
        if declaration.is_doubtful() {
            self.has_kernel |= tokens.has_kernel_attribute(declaration.tokens.clone());
            self.has_unparsed_declarations |= declaration.is_users;
        }
        let Some(&name) = declaration.names.first() else {
            return;
        };
        if !declaration.is_users {
            return;
        }
        let is_template = declaration.template == Template::Generic;
        let line = || tokens.source_line(declaration.tokens.start);
        match (declaration.kind, treatment.form) {
            _ if launches::is_kernel_template(declaration) => {
                self.kernel_templates.insert(name.to_owned(), line().file);
            }
            (Kind::Variable { .. }, _) if is_template && declaration.specifiers.device => {
                self.variable_templates.insert(name.to_owned());
            }
            (_, Form::Prototype(_)) if !context.users_device_functions.contains(name) => {
                self.host_functions
                    .entry(name.to_owned())
                    .or_insert_with(line);
            }
            // A virtual table refers to members that nothing calls.
            (Kind::Function(_), _) if !declaration.specifiers.is_friend => {
                if let Some(class) = declaration.class_name(all)
                    && !context.is_device_member(class, name)
                {
                    let member = format!("{class}::{name}");
                    self.host_functions.entry(member).or_insert_with(line);
                }
            }
            _ => {}
        }
    }
}

pub(super) fn uses_kernel_template(tokens: &Tokens<'_>, declarations: &[Declaration<'_>]) -> bool {
    let names = launches::kernel_template_names(declarations);
    let mut others = declarations
        .iter()
        .filter(|each| each.is_users && !each.is_kernel());
    !names.is_empty() && others.any(|each| launches::mentions_any(each, tokens, &names))
}

pub(super) fn packings(tokens: &Tokens<'_>) -> Vec<SourceLine> {
    let mut lines = Vec::new();
    for pragma in &tokens.pragmas {
        if pragma.words().starts_with("pack") {
            let place = tokens.places.at(pragma.offset);
            lines.push(SourceLine {
                file: place.file.to_owned(),
                line: place.line,
            });
        }
    }
    lines
}
