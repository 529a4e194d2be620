//! The facts of an `Output`. These methods are here because `model` may not read images.

use super::spills::add_spills;
use super::{inspect, tells_nothing};
use crate::{Emit, Error, KernelFacts, Output, Result};

impl Output {
    /// The facts about each of the [`kernels`](Self::kernels) on each arch, as [`inspect`] gives them,
    /// and with the spills that the log reports. The image is read at the first call, and clones share
    /// the answer.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Input`](crate::ErrorKind::Input) for LTO-IR, OptiX IR, Tile IR and OpenCL's
    /// binaries, which tell nothing about their kernels. The errors of [`inspect`] apply too.
    pub fn facts(&self) -> Result<&[KernelFacts]> {
        match self.facts.get_or_init(|| self.read_facts()) {
            Ok(kernels) => Ok(kernels),
            Err(error) => Err(error.clone()),
        }
    }

    /// The facts about one kernel, which is named by its symbol or as for [`symbol`](Self::symbol). In a
    /// fatbin they are those of the first arch with machine code, or else of the first PTX.
    ///
    /// # Errors
    ///
    /// Those of [`facts`](Self::facts) and of [`symbol`](Self::symbol), and
    /// [`ErrorKind::Input`](crate::ErrorKind::Input) if the name is a variable's.
    pub fn facts_of(&self, kernel: &str) -> Result<&KernelFacts> {
        let kernels = self.facts()?;
        // Looking for a symbol first saves demangling every kernel's name.
        if let Some(facts) = with_symbol(kernels, kernel) {
            return Ok(facts);
        }
        with_symbol(kernels, self.symbol(kernel)?)
            .ok_or_else(|| Error::input(format!("`{kernel}` is not one of the image's kernels")))
    }

    fn read_facts(&self) -> Result<Vec<KernelFacts>> {
        let mut kernels = match self.emit() {
            Emit::Cubin | Emit::Fatbin | Emit::Ptx => inspect(self.image())?,
            Emit::LtoIr => return Err(tells_nothing("LTO-IR")),
            Emit::OptixIr => return Err(tells_nothing("OptiX IR")),
            Emit::TileIr => return Err(tells_nothing("Tile IR")),
            Emit::OpenClBinary => return Err(tells_nothing("an OpenCL binary")),
        };
        // A link's image can also hold the device runtime's own kernels, which `kernels` leaves out.
        kernels.retain(|kernel| self.kernels().binary_search(&kernel.symbol).is_ok());
        add_spills(self.log(), &mut kernels);
        Ok(kernels)
    }
}

fn with_symbol<'a>(kernels: &'a [KernelFacts], symbol: &str) -> Option<&'a KernelFacts> {
    // `min_by_key` gives the first of equals, and `false` sorts before `true`.
    let on_each_arch = kernels.iter().filter(|kernel| kernel.symbol == symbol);
    on_each_arch.min_by_key(|kernel| kernel.arch.is_virtual())
}
