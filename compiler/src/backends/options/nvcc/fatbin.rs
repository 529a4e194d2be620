//! The packing of a fatbin that nvcc's flags ask for.

use super::{Given, refused};
use crate::Result;
use crate::backends::options::{Options, split};
use crate::model::packing::Packing;

#[derive(Debug, Default)]
pub(super) struct FatbinFlags {
    /// What `-Xfatbin` gives.
    passed_on: Vec<String>,
    /// What nvcc's own flags give. nvcc puts these last, so they win.
    own: Vec<String>,
}

impl FatbinFlags {
    /// Reads `-Xfatbin`.
    pub(super) fn pass_on(&mut self, mut given: Given<'_, '_>) -> Result<()> {
        self.passed_on.extend(given.words()?);
        Ok(())
    }

    /// Reads `--no-compress`, `--compress-mode` or `--concat`.
    pub(super) fn add(&mut self, mut given: Given<'_, '_>) -> Result<()> {
        let option = match split(given.option).name {
            "compress-mode" => format!("-compress-mode={}", given.value()?),
            name => {
                given.check_has_no_value()?;
                match name {
                    "no-compress" => "-compress=false".to_owned(),
                    _ => "-concat".to_owned(),
                }
            }
        };
        self.own.push(option);
        Ok(())
    }
}

impl Options {
    /// `is_debug` is the request's typed setting.
    pub(in crate::backends::options) fn packing(&self, is_debug: bool) -> Result<Packing> {
        let mut packing = Packing::default();
        packing.is_debug = is_debug || self.has(&["G", "g", "device-debug"]);
        packing.is_extensible = self.has(&["ewp", "extensible-whole-program"]);
        let FatbinFlags { passed_on, own } = &self.nvcc.fatbin;
        for option in passed_on.iter().chain(own) {
            if !packing.apply(option) {
                let remedy = "nvFatbin is given only -compress=true or false, -compress-all, \
                              -concat, and -compress-mode=default, size, speed, balance or none.";
                return Err(refused(option, remedy));
            }
        }
        Ok(packing)
    }
}
