fn main() -> rtc_compiler::Result<()> {
    rtc_compiler::build::Kernels::new("kernels")
        // A cubin needs no compiler in the driver, so it also loads on one older than the toolkit.
        .arch("sm_75")
        .arch("sm_80")
        .arch("sm_90")
        // The PTX is for GPUs that are newer than all of those.
        .arch("compute_90")
        .configure(|file, request| match file {
            "scale.cu" => request.instantiate("scale<float>"),
            _ => request,
        })
        .build()
}
