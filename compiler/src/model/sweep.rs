//! One source, and the variants to compile of it.

use crate::Cuda;

/// Variants of one kernel, for [`Compiler::sweep`](crate::Compiler::sweep). Like a request, it is plain
/// data, and is checked only when it is compiled.
///
/// ```
/// use rtc_compiler::{Cuda, Sweep};
///
/// let sweep = Sweep::new(Cuda::file("block_sum.cu").arch("sm_90"))
///     .instantiate("block_sum<{B}, {I}>")
///     .parameter("B", [32, 64, 128])
///     .parameter("I", [1, 2])
///     .parameter("UNROLL", [0, 1]);
/// ```
///
/// A parameter that the expression names in braces is put there. Any other is a macro, and acts as a
/// [`define`](Cuda::define) does. Template arguments are much cheaper, since their variants share compiles.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sweep {
    pub(crate) request: Cuda,
    pub(crate) expression: Option<String>,
    pub(crate) grid: Vec<Axis>,
    pub(crate) list: Vec<Vec<(String, String)>>,
}

/// One parameter of the grid.
#[derive(Clone, Debug)]
pub(crate) struct Axis {
    pub(crate) name: String,
    pub(crate) values: Vec<String>,
}

impl Sweep {
    /// A sweep whose variants all have the source and the options of `request`.
    pub fn new(request: Cuda) -> Self {
        Self {
            request,
            expression: None,
            grid: Vec::new(),
            list: Vec::new(),
        }
    }

    /// Sets each variant's kernel, with `{NAME}` for the value of a parameter. It can be left out if the
    /// source has only one kernel, and that is no template.
    pub fn instantiate(mut self, expression: impl Into<String>) -> Self {
        self.expression = Some(expression.into());
        self
    }

    /// Adds a parameter to the grid, which has a variant for each combination of values. The last
    /// parameter varies fastest.
    pub fn parameter(
        mut self,
        name: impl Into<String>,
        values: impl IntoIterator<Item = impl ToString>,
    ) -> Self {
        self.grid.push(Axis {
            name: name.into(),
            values: values.into_iter().map(|value| value.to_string()).collect(),
        });
        self
    }

    /// Adds a variant to the list, by its parameters' names and values. If there is a grid too, each
    /// listed variant is combined with all of it.
    pub fn variant(
        mut self,
        parameters: impl IntoIterator<Item = (impl Into<String>, impl ToString)>,
    ) -> Self {
        let mut listed = Vec::new();
        for (name, value) in parameters {
            listed.push((name.into(), value.to_string()));
        }
        self.list.push(listed);
        self
    }

    /// How many variants it has, or `usize::MAX` if that is too many to count.
    pub fn variant_count(&self) -> usize {
        let mut count = self.list.len().max(1);
        for axis in &self.grid {
            count = count.saturating_mul(axis.values.len());
        }
        count
    }

    /// Every value of every parameter.
    pub(crate) fn values(&self) -> impl Iterator<Item = &String> {
        let listed = self.list.iter().flatten().map(|(_, value)| value);
        self.grid.iter().flat_map(|axis| &axis.values).chain(listed)
    }

    /// The names and values of the variant at `position`: the listed ones, and then the grid's.
    pub(crate) fn parameters_at(&self, position: usize) -> Vec<(&str, &str)> {
        let mut parameters = Vec::new();
        let mut rest = position;
        for axis in self.grid.iter().rev() {
            let value = &axis.values[rest % axis.values.len()];
            parameters.push((axis.name.as_str(), value.as_str()));
            rest /= axis.values.len();
        }
        if let Some(listed) = self.list.get(rest) {
            for (name, value) in listed.iter().rev() {
                parameters.push((name.as_str(), value.as_str()));
            }
        }
        parameters.reverse();
        parameters
    }
}
