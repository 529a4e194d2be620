//! Compiles NVVM IR that calls libdevice, and prints the PTX.

use rtc::nvvm::{Nvvm, Program};

const IR: &str = r#"
target datalayout = "e-i64:64-i128:128-v16:16-v32:32-n16:32:64"
target triple = "nvptx64-nvidia-cuda"

declare float @__nv_expf(float)

define void @exponential(float* %v) {
  %x = load float, float* %v
  %y = call float @__nv_expf(float %x)
  store float %y, float* %v
  ret void
}

!nvvm.annotations = !{!0}
!0 = !{void (float*)* @exponential, !"kernel", i32 1}
!nvvmir.version = !{!1}
"#;

fn main() -> rtc::Result<()> {
    let nvvm = Nvvm::new()?;
    let version = nvvm.ir_version()?.ir;
    let ir = format!(
        "{IR}!1 = !{{i32 {}, i32 {}}}\n",
        version.major, version.minor
    );
    let mut program = Program::new(&nvvm)?;
    program.add_module(ir, "exponential.ll")?;
    program.add_libdevice(nvvm.libdevice()?)?;
    println!("{}", program.compile(&["-arch=compute_80"])?.ptx()?);
    Ok(())
}
