//! Links two PTX modules with the driver's linker, for the first GPU.

use rtc::InputKind;
use rtc::link::{Driver, JitOptions, Linker};
use rtc::nvrtc::{Nvrtc, Program};

const CALLER: &str = r#"
extern __device__ int answer();
extern "C" __global__ void ask(int* v) { *v = answer(); }
"#;
const CALLEE: &str = "__device__ int answer() { return 42; }";

fn main() -> rtc::Result<()> {
    let device = Driver::new()?.device(0)?;
    let mut linker = Linker::on_device(&device, &JitOptions::new().verbose(true))?;
    for (name, source) in [("caller", CALLER), ("callee", CALLEE)] {
        let ptx = Program::new(&Nvrtc::new()?, source, Some(name), &[])?
            .compile(&["-rdc=true"])?
            .ptx()?;
        linker.add_data(InputKind::Ptx, ptx, name, &JitOptions::new())?;
    }
    let cubin = linker.complete()?;
    println!(
        "{} bytes for {} in {:?}",
        cubin.len(),
        device.name()?,
        linker.wall_time()
    );
    println!("{}", linker.info_log());
    Ok(())
}
