//! A cache that the released command filled is left intact, and never serves other code than a
//! fresh compile gives.

use std::fs;

use super::released;
use crate::support::*;

const REQUESTS: [&str; 4] = [
    "compile saxpy.cu --arch 80 -o out",
    "compile half_scale.cu --arch compute_80 -o out",
    "compile host_code.cu --arch 80 -o out",
    "link caller.cu callee.cu --arch 80 -o out",
];

fn filled_by_the_release() -> Folder {
    let folder = Folder::with_samples(&[
        "saxpy.cu",
        "half_scale.cu",
        "host_code.cu",
        "caller.cu",
        "callee.cu",
    ]);
    for request in REQUESTS {
        let record = output_record(released(&folder.command(request)));
        assert_eq!(record["cached"], false, "{request}");
    }
    folder
}

#[test]
#[ignore = "needs the last release"]
fn two_releases_can_share_a_folder() {
    let folder = filled_by_the_release();
    for request in REQUESTS {
        folder.rtc(request, 0);
        let through_the_cache = fs::read(folder.path("out")).unwrap();
        folder.rtc(&format!("{request} --no-cache"), 0);
        assert!(
            fs::read(folder.path("out")).unwrap() == through_the_cache,
            "{request}"
        );

        let record = output_record(released(&folder.command(request)));
        assert_eq!(record["cached"], true, "{request}");
    }
}

#[test]
#[ignore = "needs the last release"]
fn its_entries_are_counted_evicted_and_cleared() {
    let folder = filled_by_the_release();
    let old_entries = folder.entries();
    let stats = folder.rtc("cache stats --json", 0).json_lines().remove(0);
    assert_eq!(stats["entries"], old_entries.len());

    let mut into_a_full_cache = folder.command("compile saxpy.cu --arch 86");
    into_a_full_cache.env("RTC_CACHE_SIZE", stats["bytes"].to_string());
    assert!(output_record(into_a_full_cache)["not_cached"].is_null());
    assert!(old_entries.iter().any(|entry| !entry.exists()));

    folder.rtc("cache clear", 0);
    assert_eq!(folder.path("cache").read_dir().unwrap().count(), 0);
}
