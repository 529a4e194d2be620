//! Prints what `build.rs` made. Nothing of CUDA is needed to run this.

mod kernels {
    include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
}

fn main() {
    println!("clear: {} bytes, with {:?}", kernels::clear::IMAGE.len(), kernels::clear::KERNELS);
    println!("clear is {:?}", kernels::clear::symbol("clear"));
    println!("scale<float> is {:?}", kernels::scale::symbol("scale<float>"));
}
