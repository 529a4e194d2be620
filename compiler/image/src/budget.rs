//! The limits on what is read from one image. A few kilobytes of a fatbin can describe gigabytes.

use crate::error::Refusal;
use crate::{Arch, Kernel, KernelParameter, plain_name};

/// The bytes that all the entries of a fatbin may unpack to.
pub(crate) const UNPACKED_BYTES: u64 = 1 << 30;

/// The kernels of an image, on all its archs together. Its variables have the same limit.
pub(crate) const KERNELS: usize = 500_000;

/// The bytes that the symbols, the names and the parameters of those kernels may take.
pub(crate) const FACT_BYTES: usize = 256 << 20;

/// How much of the limits on facts an image has used.
#[derive(Default)]
pub(crate) struct Budget {
    symbols: usize,
    bytes: usize,
}

impl Budget {
    pub(crate) fn new_kernel(&mut self, symbol: &str, arch: Arch) -> Result<Kernel, Refusal> {
        Ok(Kernel::new(symbol, self.admit(symbol)?, arch))
    }

    /// Counts one more kernel or variable, and gives its name as C++ spells it.
    pub(crate) fn admit(&mut self, symbol: &str) -> Result<String, Refusal> {
        self.symbols += 1;
        // The name is a second copy of a symbol that cannot be demangled, so both must fit beforehand.
        if self.symbols > KERNELS || symbol.len() > (FACT_BYTES - self.bytes) / 2 {
            return Err(Refusal::TooManyFacts);
        }
        let name = plain_name(symbol).unwrap_or_else(|| symbol.to_owned());
        self.spend(symbol.len() + name.capacity())?;
        Ok(name)
    }

    pub(crate) fn count_parameters(&mut self, kernel: &Kernel) -> Result<(), Refusal> {
        self.spend(kernel.parameters.capacity() * size_of::<KernelParameter>())
    }

    fn spend(&mut self, bytes: usize) -> Result<(), Refusal> {
        if bytes > FACT_BYTES - self.bytes {
            return Err(Refusal::TooManyFacts);
        }
        self.bytes += bytes;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::{Budget, FACT_BYTES};
    use crate::error::Refusal;
    use crate::ptx;

    fn fits_in_100_bytes(kernel: &str) -> bool {
        let mut budget = Budget {
            symbols: 0,
            bytes: FACT_BYTES - 100,
        };
        let text = format!(".version 8.0 .target sm_80 .entry {kernel} {{}}");
        match ptx::kernels(text.as_bytes(), &mut budget) {
            Ok(_) => true,
            Err(Refusal::TooManyFacts) => false,
            Err(other) => panic!("{other:?}"),
        }
    }

    #[test]
    fn symbols_names_and_parameters_all_count() {
        assert!(fits_in_100_bytes("k()"));
        assert!(!fits_in_100_bytes(&"k".repeat(51)));
        assert!(!fits_in_100_bytes(
            "_Z1fI1A1BIS0_S0_ES1_IS2_S2_ES1_IS3_S3_EEvv"
        ));
        let parameters = [".param .u8 a"; 5].join(",");
        assert!(!fits_in_100_bytes(&format!("k({parameters})")));
    }
}
