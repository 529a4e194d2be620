//! Builds a program on every OpenCL device, then builds it again from its binary.

use rtc::opencl::{Context, OpenCl, Program};

const SOURCE: &str = "__kernel void clear(__global int* v) { v[get_global_id(0)] = 0; }";

fn main() -> rtc::Result<()> {
    for platform in OpenCl::new()?.platforms()? {
        for device in platform.devices()? {
            let name = device.name()?;
            let context = Context::new(&[device])?;
            let binaries = Program::from_sources(&context, &[SOURCE])?
                .build(&[], "")?
                .binaries()?;
            let again = Program::from_binaries(&context, &[], &binaries)?.build(&[], "")?;
            println!(
                "{name}: {:?} in {} bytes",
                again.kernel_names()?,
                binaries[0].as_bytes().len()
            );
        }
    }
    Ok(())
}
