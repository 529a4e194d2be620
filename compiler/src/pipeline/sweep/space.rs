//! A sweep's variants, as expressions and macros.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::pasting::check_value;
use crate::{Cuda, Error, ErrorKind, Result, Sweep, limits};

/// A sweep that has been checked.
pub(super) struct Space<'a> {
    pub(super) sweep: &'a Sweep,
    /// The parts of the expression, if there is one.
    parts: Option<Vec<Part<'a>>>,
}

#[derive(Debug, PartialEq)]
enum Part<'a> {
    Text(&'a str),
    Parameter(&'a str),
}

/// The variants that have the same macros, and so can share a program.
pub(super) struct Group {
    /// The sweep's request with those macros.
    pub(super) request: Cuda,
    pub(super) positions: Vec<usize>,
}

impl<'a> Space<'a> {
    pub(super) fn new(sweep: &'a Sweep) -> Result<Self> {
        for axis in &sweep.grid {
            if axis.values.is_empty() {
                let message = format!("the parameter {} has no value. Give it one.", axis.name);
                return Err(Error::input(message));
            }
        }
        if sweep.variant_count() > limits::VARIANTS {
            let message = format!(
                "the sweep is past the limit of {} variants. Split it up.",
                limits::VARIANTS
            );
            return Err(Error::new(ErrorKind::Limit, message));
        }
        let space = Self {
            sweep,
            parts: sweep.expression.as_deref().map(parts_of),
        };
        for position in space.first_of_each_grid() {
            space.check_names(position)?;
        }
        Ok(space)
    }

    /// The groups, in the order of their first variants.
    pub(super) fn groups(&self) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        let mut index_by_macros = HashMap::new();
        for position in 0..self.sweep.variant_count() {
            let mut macros = self.sweep.parameters_at(position);
            macros.retain(|(name, _)| !self.is_in_expression(name));
            let index = *index_by_macros.entry(macros).or_insert_with_key(|macros| {
                let mut request = self.sweep.request.clone();
                for (name, value) in macros {
                    request = request.define(*name, value);
                }
                groups.push(Group {
                    request,
                    positions: Vec::new(),
                });
                groups.len() - 1
            });
            groups[index].positions.push(position);
        }
        groups
    }

    /// The expression of the variant at `position`, or `None` if the sweep has none.
    pub(super) fn expression_at(&self, position: usize) -> Result<Option<String>> {
        let Some(parts) = &self.parts else {
            return Ok(None);
        };
        let values: HashMap<_, _> = self.sweep.parameters_at(position).into_iter().collect();
        let text_of = |part: &Part<'a>| match *part {
            Part::Text(text) => text,
            Part::Parameter(name) => values[name],
        };
        let expression: String = parts.iter().map(text_of).collect();
        let mut start = 0;
        for part in parts {
            let end = start + text_of(part).len();
            if let Part::Parameter(name) = part {
                let (before, after) = (&expression[..start], &expression[end..]);
                check_value(name, &expression[start..end], before, after)?;
            }
            start = end;
        }
        Ok(Some(expression))
    }

    /// The names of the parameters that are macros.
    pub(super) fn macro_names(&self) -> BTreeSet<&'a str> {
        let mut names = BTreeSet::new();
        for position in self.first_of_each_grid() {
            for (name, _) in self.sweep.parameters_at(position) {
                if !self.is_in_expression(name) {
                    names.insert(name);
                }
            }
        }
        names
    }

    /// The variants of the grid all have the same names, so these positions show every name.
    fn first_of_each_grid(&self) -> impl Iterator<Item = usize> {
        let grid_size = self.sweep.variant_count() / self.sweep.list.len().max(1);
        (0..self.sweep.variant_count()).step_by(grid_size)
    }

    fn is_in_expression(&self, name: &str) -> bool {
        let mut parts = self.parts.iter().flatten();
        parts.any(|part| *part == Part::Parameter(name))
    }

    fn check_names(&self, position: usize) -> Result<()> {
        let mut names = HashSet::new();
        for (name, _) in self.sweep.parameters_at(position) {
            if !is_identifier(name) {
                return Err(Error::input(format!(
                    "{name:?} is not a parameter's name. Use letters, digits and underscores."
                )));
            }
            if !names.insert(name) {
                return Err(Error::input(format!(
                    "the parameter {name} is given twice. Give all its values at once."
                )));
            }
        }
        for part in self.parts.iter().flatten() {
            if let Part::Parameter(name) = part
                && !names.contains(name)
            {
                return Err(Error::input(format!(
                    "the expression has {{{name}}}, but a variant has no parameter {name}. Add it or, \
                     if the braces are C++'s, write {{ {name} }}."
                )));
            }
        }
        Ok(())
    }
}

/// Braces around anything but one name are C++'s own.
fn parts_of(expression: &str) -> Vec<Part<'_>> {
    let mut parts = Vec::new();
    let mut text_start = 0;
    for (opening, _) in expression.match_indices('{') {
        if let Some((name, _)) = expression[opening + 1..].split_once('}')
            && is_identifier(name)
        {
            parts.push(Part::Text(&expression[text_start..opening]));
            parts.push(Part::Parameter(name));
            text_start = opening + name.len() + "{}".len();
        }
    }
    parts.push(Part::Text(&expression[text_start..]));
    parts
}

fn is_identifier(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

#[cfg(test)]
mod tests {
    use super::Part::{Parameter, Text};
    use super::parts_of;

    #[test]
    fn only_a_name_in_braces_is_a_parameter() {
        assert_eq!(
            parts_of("k<S{}, S{1, {N}}, S{ M }>{"),
            [Text("k<S{}, S{1, "), Parameter("N"), Text("}, S{ M }>{")]
        );
    }
}
