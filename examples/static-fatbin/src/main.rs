//! Assembles a kernel's PTX for two archs, and packs both cubins into one fatbin.

use rtc::InputKind;
use rtc::nvfatbin::{Fatbin, NvFatbin};
use rtc::nvjitlink::{Linker, NvJitLink};

const PTX: &str = "
.version 8.0
.target sm_80
.address_size 64
.visible .entry nothing() { ret; }
";

fn main() -> rtc::Result<()> {
    let nvjitlink = NvJitLink::new()?;
    let nvfatbin = NvFatbin::new()?;
    let mut fatbin = Fatbin::new(&nvfatbin, &[])?;
    for arch in ["80", "90"] {
        let mut linker = Linker::new(&nvjitlink, &[&format!("-arch=sm_{arch}")])?;
        linker.add_data(InputKind::Ptx, PTX, "nothing.ptx")?;
        fatbin.add_cubin(linker.complete()?.cubin()?, arch, "nothing")?;
    }
    let image = fatbin.finish()?;
    let kind = InputKind::Any.check(&image, "the result")?;
    println!(
        "{kind} from the {} nvFatbin, {} bytes",
        nvfatbin.linkage(),
        image.len()
    );
    Ok(())
}
