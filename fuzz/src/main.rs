//! One fuzz target for each parser, picked by `RTC_FUZZ_TARGET`.

#![no_main]

use std::sync::LazyLock;

use rtc_compiler::fuzz;

static TARGET: LazyLock<fn(&[u8])> = LazyLock::new(|| {
    match std::env::var("RTC_FUZZ_TARGET")
        .unwrap_or_default()
        .as_str()
    {
        "log" => fuzz::log,
        "includes" => fuzz::includes,
        "slicer" => fuzz::slicer,
        "arch" => fuzz::arch,
        "image" => fuzz::image,
        "cache_entry" => fuzz::cache_entry,
        "bundle" => fuzz::bundle,
        "remote_object" => fuzz::remote_object,
        "worker_message" => fuzz::worker_message,
        other => panic!("RTC_FUZZ_TARGET is {other:?}, which is no target"),
    }
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));
