//! Compiles a kernel to PTX, and that to a cubin with fewer registers than ptxas would choose.

use rtc::nvptxcompiler::{self, NvPtxCompiler};
use rtc::nvrtc::{self, Nvrtc};

const SOURCE: &str = r#"extern "C" __global__ void wave(double* v) { *v = tgamma(*v); }"#;

fn main() -> rtc::Result<()> {
    let program = nvrtc::Program::new(&Nvrtc::new()?, SOURCE, Some("wave.cu"), &[])?;
    let ptx = program.compile(&["-arch=compute_80"])?.ptx()?;

    let program = nvptxcompiler::Program::new(&NvPtxCompiler::new()?, ptx)?;
    let compiled = program.compile(&["--gpu-name=sm_80", "--maxrregcount=24", "--verbose"])?;
    println!("{}", compiled.info_log()?);
    println!("a cubin of {} bytes", compiled.cubin()?.len());
    Ok(())
}
