//! What came of one variant of a sweep.

use crate::{KernelFacts, Output, Result};

/// One variant of a [`Sweep`](crate::Sweep): its kernel, or else its own error.
#[derive(Clone, Debug)]
pub struct Variant {
    pub(crate) position: usize,
    pub(crate) parameters: Vec<(String, String)>,
    pub(crate) result: Result<CompiledVariant>,
}

#[derive(Clone, Debug)]
pub(crate) struct CompiledVariant {
    pub(crate) output: Output,
    pub(crate) symbol: String,
}

impl Variant {
    /// Its place in the sweep's order, from 0.
    pub fn position(&self) -> usize {
        self.position
    }

    /// The name and the value of each parameter.
    pub fn parameters(&self) -> impl Iterator<Item = (&str, &str)> {
        let parameters = self.parameters.iter();
        parameters.map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// The value of the parameter `name`, if it has that.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        let (_, value) = self.parameters().find(|(own, _)| *own == name)?;
        Some(value)
    }

    /// The output that holds its kernel. Other variants may share that, with its warnings and its
    /// device variables.
    ///
    /// # Errors
    ///
    /// The reason why this variant did not compile.
    pub fn output(&self) -> Result<&Output> {
        Ok(&self.compiled()?.output)
    }

    /// The name to give the driver for its kernel.
    ///
    /// # Errors
    ///
    /// As for [`output`](Self::output).
    pub fn symbol(&self) -> Result<&str> {
        Ok(&self.compiled()?.symbol)
    }

    /// Its kernel's registers, memory and parameters. For a fatbin they are those of the first arch
    /// with machine code.
    ///
    /// # Errors
    ///
    /// As for [`output`](Self::output) and [`Output::facts_of`].
    pub fn facts(&self) -> Result<&KernelFacts> {
        let compiled = self.compiled()?;
        compiled.output.facts_of(&compiled.symbol)
    }

    fn compiled(&self) -> Result<&CompiledVariant> {
        self.result.as_ref().map_err(Clone::clone)
    }
}
