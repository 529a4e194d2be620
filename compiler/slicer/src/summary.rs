//! What the user may need to be told about a sliced text.

use std::collections::BTreeSet;

use super::context::Context;
use super::declaration::{Declaration, Kind, Template};
use super::places::Place;
use super::tokens::Tokens;
use super::treatment::{Form, Need, Treatment};

/// What a text holds. The names are from the user's files.
#[derive(Debug, Default)]
pub struct Summary {
    /// Whether it defines a plain kernel, or instantiates or specialises a kernel template.
    pub has_kernel: bool,
    /// Whether the user's files have a declaration that was not understood.
    pub has_unparsed_declarations: bool,
    /// The kernel templates that it defines.
    pub kernel_templates: BTreeSet<String>,
    /// The templates of device variables.
    pub variable_templates: BTreeSet<String>,
    /// The kernels that it launches, such as `fill<float>`.
    pub launches: BTreeSet<String>,
    /// The host functions that have no definition left, unless one could be taken for a device function.
    pub host_functions: Vec<HostFunction>,
}

/// A function that device code cannot call.
#[derive(Debug)]
pub struct HostFunction {
    /// The class of a member, if the name alone does not show that it is a host function.
    pub class: Option<String>,
    /// Its name, with no qualifier.
    pub name: String,
    /// The file that declares it.
    pub file: String,
    /// The line in that file.
    pub line: u32,
}

impl Summary {
    /// Adds what the same file gave for another arch.
    pub fn merge(&mut self, other: Self) {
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
        all: &[Declaration<'_>],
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
                self.add_host_function(None, name, tokens.place(declaration.tokens.start));
            }
            // A virtual table refers to members that nothing calls.
            (Kind::Function(_), _) if !declaration.specifiers.is_friend => {
                if let Some(class) = declaration.class_name(all)
                    && !context.is_device_member(class, name)
                {
                    self.add_host_function(
                        Some(class),
                        name,
                        tokens.place(declaration.tokens.start),
                    );
                }
            }
            _ => {}
        }
    }

    fn add_host_function(&mut self, class: Option<&str>, name: &str, place: Place<'_>) {
        self.host_functions.push(HostFunction {
            class: class.map(str::to_owned),
            name: name.to_owned(),
            file: place.file.to_owned(),
            line: place.line,
        });
    }
}
