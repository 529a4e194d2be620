//! Prints what the build scripts decided for each library. Cargo hides a dependency's warnings, so
//! this is how a program learns why a library was not linked statically.

fn main() {
    let libraries = [
        ("NVRTC", rtc::nvrtc::sys::BUILD_INFO),
        ("libNVVM", rtc::nvvm::sys::BUILD_INFO),
        ("the driver", rtc::link::sys::BUILD_INFO),
    ];
    for (name, build) in libraries {
        println!(
            "{name}: {}, ran bindgen: {}",
            build.linkage, build.ran_bindgen
        );
        if let Some(reason) = build.fallback_reason {
            println!("  {reason}");
        }
    }
}
