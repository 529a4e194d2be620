//! What the user may need to be told about a sliced text.

use std::collections::BTreeSet;

use super::context::Context;
use super::declaration::{Declaration, Kind, Template};
use super::tokens::Tokens;
use super::treatment::{Form, Need, Treatment};

/// The names are from the user's files.
#[derive(Debug, Default)]
pub(crate) struct Summary {
    /// Whether it defines a plain kernel, or instantiates or specialises a kernel template.
    pub(crate) has_kernel: bool,
    pub(crate) has_unparsed_declarations: bool,
    pub(crate) kernel_templates: BTreeSet<String>,
    pub(crate) variable_templates: BTreeSet<String>,
    /// Such as `fill<float>`.
    pub(crate) launches: BTreeSet<String>,
    /// The functions that have lost their definitions, unless a device function has the same name.
    pub(crate) host_functions: Vec<HostFunction>,
}

#[derive(Debug)]
pub(crate) struct HostFunction {
    pub(crate) name: String,
    pub(crate) file: String,
    pub(crate) line: u32,
}

impl Summary {
    /// Adds what the same file gave for another arch.
    pub(crate) fn merge(&mut self, other: Self) {
        self.has_kernel |= other.has_kernel;
        self.has_unparsed_declarations |= other.has_unparsed_declarations;
        self.kernel_templates.extend(other.kernel_templates);
        self.variable_templates.extend(other.variable_templates);
        self.launches.extend(other.launches);
        self.host_functions.extend(other.host_functions);
    }

    pub(super) fn add(
        &mut self,
        declaration: &Declaration<'_>,
        treatment: &Treatment<'_>,
        tokens: &Tokens<'_>,
        context: &Context<'_>,
    ) {
        self.has_kernel |= treatment.need == Need::Kernel;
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
        match (declaration.kind, treatment.form) {
            _ if is_template && declaration.is_kernel() && declaration.is_function_definition() => {
                self.kernel_templates.insert(name.to_owned());
            }
            (Kind::Variable { .. }, _) if is_template && declaration.specifiers.device => {
                self.variable_templates.insert(name.to_owned());
            }
            (_, Form::Prototype(_)) if !context.users_device_functions.contains(name) => {
                let place = tokens.place(declaration.tokens.start);
                self.host_functions.push(HostFunction {
                    name: name.to_owned(),
                    file: place.file.to_owned(),
                    line: place.line,
                });
            }
            _ => {}
        }
    }
}
