//! Packs cubins for two archs into one fatbin.

use rtc::nvfatbin::{Fatbin, NvFatbin};
use rtc::nvrtc::{Nvrtc, Program};

const SOURCE: &str = r#"extern "C" __global__ void clear(int* v) { v[threadIdx.x] = 0; }"#;

fn main() -> rtc::Result<()> {
    let mut fatbin = Fatbin::new(&NvFatbin::new()?, &[])?;
    for arch in ["80", "90"] {
        let program = Program::new(&Nvrtc::new()?, SOURCE, None, &[])?;
        fatbin.add_cubin(
            program.compile(&[&format!("-arch=sm_{arch}")])?.cubin()?,
            arch,
            "clear",
        )?;
    }
    println!("a fatbin of {} bytes", fatbin.finish()?.len());
    Ok(())
}
