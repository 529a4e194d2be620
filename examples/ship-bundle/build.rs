#[path = "src/kernels.rs"]
mod kernels;

use std::error::Error;
use std::path::Path;

use rtc_compiler::{Bundle, Compiler};

/// The GPUs that the program is to run on.
const ARCHS: [&str; 5] = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90"];

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src/kernels.rs");
    let compiler = Compiler::builder().record_bundle().build()?;
    for result in compiler.compile_all(ARCHS.map(kernels::scale)) {
        result?;
    }
    let path = Path::new(&std::env::var("OUT_DIR")?).join("kernels.rtcb");
    // Saving adds to the file, so the entries of earlier builds go first.
    Bundle::default().write_to(&path)?;
    compiler.save_bundle(&path)?;
    Ok(())
}
