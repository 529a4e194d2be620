use rtc_compiler::Bindings;
use rtc_compiler::build::Kernels;

fn main() -> rtc_compiler::Result<()> {
    Kernels::new("kernels")
        // Each of these gets machine code, and the PTX is for newer GPUs.
        .arch("7.5;8.0;9.0+PTX")
        .configure(|file, request| match file {
            "affine.cu" => request.instantiate("apply<float>").evaluate("BLOCK"),
            _ => request,
        })
        .bindings(Bindings::new().cudarc(true))
        .build()
}
