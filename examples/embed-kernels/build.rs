fn main() -> rtc_compiler::Result<()> {
    rtc_compiler::init_workers();
    rtc_compiler::build::Kernels::new("kernels")
        .arch("compute_80")
        .configure(|file, request| match file {
            "scale.cu" => request.instantiate("scale<float>"),
            _ => request,
        })
        .build()
}
