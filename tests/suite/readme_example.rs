use cudarc::{driver::CudaContext, nvrtc::Ptx};
use rtc_compiler::{Compiler, Cuda};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let source = "template <int N> __global__ void scale(float* v) { v[threadIdx.x] *= N; }";
    let output = Compiler::new()?.compile(Cuda::new("scale.cu", source).instantiate("scale<3>"))?;
    let module = CudaContext::new(0)?.load_module(Ptx::from_binary(output.image().to_vec()))?;
    let kernel = module.load_function(output.symbol("scale<3>")?)?;
    println!("{kernel:?} is ready to launch");
    Ok(())
}
