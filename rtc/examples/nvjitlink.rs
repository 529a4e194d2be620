//! Links two sources with link-time optimisation, and prints the PTX, in which the call is gone.

use rtc::InputKind;
use rtc::nvjitlink::{Linker, NvJitLink};
use rtc::nvrtc::{Nvrtc, Program};

const CALLER: &str = r#"
extern __device__ int answer();
extern "C" __global__ void ask(int* v) { *v = answer(); }
"#;
const CALLEE: &str = "__device__ int answer() { return 42; }";

fn main() -> rtc::Result<()> {
    let mut linker = Linker::new(&NvJitLink::new()?, &["-arch=sm_80", "-lto", "-ptx"])?;
    for (name, source) in [("caller", CALLER), ("callee", CALLEE)] {
        let program = Program::new(&Nvrtc::new()?, source, Some(name), &[])?;
        let ir = program
            .compile(&["-arch=compute_80", "-rdc=true", "-dlto"])?
            .lto_ir()?;
        linker.add_data(InputKind::LtoIr, ir, name)?;
    }
    println!("{}", linker.complete()?.ptx()?);
    Ok(())
}
