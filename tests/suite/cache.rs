//! The cache's folder: sharing, damage, limits and privacy. `staleness` has what makes a miss.

#[cfg(target_os = "linux")]
use std::process::Command;
use std::{fs, thread};

use rtc_compiler::{Compiler, Cuda, Link, Nvvm, Request, Sweep};

use crate::support::*;

#[test]
fn a_hit_is_what_the_compile_gave_for_every_kind_of_request() {
    let folder = Folder::new();
    let warns =
        storing("template <int> __global__ void t() { int unused; }", 1).instantiate("t<1>");
    let mut requests: Vec<Request> = vec![
        warns.clone().into(),
        Nvvm::new("sine.ll", sine()).arch(PTX_ARCH).into(),
    ];
    if since(12, 0) {
        requests.push(Link::new().source(warns).arch(ARCH).into());
    }
    for request in requests {
        let compiler = folder.cached();
        let fresh = compiler.compile(&request).unwrap();
        assert!(!fresh.is_cached());
        let fresh_symbols: Vec<_> = fresh.symbols().collect();

        let from_memory = compiler.compile(&request).unwrap();
        let later = folder.cached();
        let from_disk = later.compile(&request).unwrap();
        for hit in [from_memory, from_disk] {
            assert!(hit.is_cached());
            assert_eq!(hit.image(), fresh.image());
            assert_eq!(hit.diagnostics(), fresh.diagnostics());
            assert_eq!(hit.log(), fresh.log());
            assert_eq!(hit.kernels(), fresh.kernels());
            let symbols: Vec<_> = hit.symbols().collect();
            assert_eq!(symbols, fresh_symbols);
        }
        assert_eq!(later.stats().compiles, 0);
        assert_eq!(later.stats().workers_started, 0);
    }
}

#[cfg(target_os = "linux")]
fn shared_library_mappings() -> usize {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    maps.matches(".so").count()
}

#[cfg(target_os = "linux")]
#[test]
fn a_hit_does_not_load_nvrtc() {
    let folder = Folder::new();
    let fill_cache = |command: &mut Command| {
        folder.cached().compile(sample("half_scale.cu")).unwrap();
        command.env("RTC_CACHE_DIR", folder.path("cache"));
    };
    alone(fill_cache, || {
        let before = shared_library_mappings();
        let compiler = Compiler::builder().no_workers().build().unwrap();
        let output = compiler.compile(sample("half_scale.cu")).unwrap();
        assert!(output.is_cached());
        assert_eq!(shared_library_mappings(), before);
    });
}

#[test]
fn a_damaged_entry_is_a_miss_and_is_mended() {
    let folder = Folder::new();
    folder.cached().compile(storing("", 2)).unwrap();
    let other = fs::read(&folder.entries()[0]).unwrap();
    folder.cached().clear_cache().unwrap();
    folder.cached().compile(storing("", 1)).unwrap();
    let entry = folder.entries().remove(0);
    let whole = fs::read(&entry).unwrap();
    let mut flipped = whole.clone();
    flipped[whole.len() / 2] ^= 1;
    let cut_short = whole[..whole.len() - 1].to_vec();
    for damaged in [Vec::new(), cut_short, flipped, other] {
        fs::write(&entry, damaged).unwrap();
        let indexes = files_under(&folder.path("cache"), ".toolkit");
        // With a static NVRTC, this request reads none of the toolkit's files.
        if rtc::nvrtc::Nvrtc::BUILD_INFO.linkage != rtc::Linkage::Static {
            assert_eq!(indexes.len(), 1);
        }
        for index in indexes {
            fs::write(index, "junk").unwrap();
        }
        let output = folder.cached().compile(storing("", 1)).unwrap();
        assert!(!output.is_cached());
        assert_eq!(stored(&output), 1);
        assert_eq!(fs::read(&entry).unwrap(), whole);
    }
}

#[test]
fn one_request_made_many_times_at_once_compiles_once() {
    let folder = Folder::with_samples(&["half_scale.cu"]);
    let memory_only = with_workers().cache_size(0).build().unwrap();
    for compiler in [folder.cached(), memory_only] {
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| compiler.compile(sample("half_scale.cu")).unwrap());
            }
        });
        assert_eq!(compiler.stats().compiles, 1);
        assert_eq!(compiler.stats().hits, 7);
    }

    let mut hits = 0;
    thread::scope(|scope| {
        let mut processes = Vec::new();
        for _ in 0..8 {
            processes.push(scope.spawn(|| folder.rtc("compile half_scale.cu --arch 86", 0)));
        }
        for process in processes {
            let ran = process.join().unwrap();
            if ran.stderr.contains("cached") {
                hits += 1;
            }
        }
    });
    assert_eq!(hits, 7);
}

#[test]
fn the_least_used_entries_are_evicted() {
    const LIMIT: u64 = 40 << 10;
    let folder = Folder::new();
    // Each step has a new compiler, because one that is kept would answer from its memory.
    let new_compiler = || {
        Compiler::builder()
            .no_workers()
            .cache_dir(folder.path("cache"))
            .cache_size(LIMIT)
            .build()
            .unwrap()
    };
    for number in 0..25 {
        new_compiler().compile(storing("", number)).unwrap();
        let often_used = new_compiler().compile(storing("", 0)).unwrap();
        assert!(often_used.is_cached(), "after {number}");
        let usage = new_compiler().cache_usage().unwrap();
        assert!(usage.bytes <= LIMIT, "{} bytes", usage.bytes);
    }
    let newest = new_compiler().compile(storing("", 24)).unwrap();
    assert!(newest.is_cached());
    let least_used = new_compiler().compile(storing("", 1)).unwrap();
    assert!(!least_used.is_cached());
}

#[test]
fn clearing_deletes_only_what_the_cache_wrote() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.rtc("compile saxpy.cu --arch 80", 0);
    let stats = folder.rtc("cache stats --json", 0).json_lines();
    assert_eq!(stats[0]["entries"], 1);

    let beside_the_entry = folder.entries()[0].with_file_name("notes.result");
    fs::write(&beside_the_entry, "").unwrap();
    let mut others = vec![
        folder.write("cache/notes.txt", ""),
        folder.write("cache/rtc-v3/notes.result", ""),
        folder.write("cache/rtc-headers/my.cuh", ""),
        folder.write("cache/rtc-headers/nvrtc-notes/my.cuh", ""),
        beside_the_entry,
    ];
    others.sort();
    let cleared = folder.rtc("cache clear", 0);
    assert_has(cleared.stdout, &["removed 1 "]);
    assert_eq!(files_under(&folder.path("cache"), ""), others);

    folder.rtc("compile saxpy.cu --arch 80 --no-cache", 0);
    let stats = folder.rtc("cache stats", 0);
    assert_has(stats.stdout, &["entries  0"]);
}

#[test]
fn a_sweeps_variants_share_one_file() {
    let folder = Folder::new();
    let request = Cuda::new("k.cu", "template <int N> __global__ void k() {}").arch(PTX_ARCH);
    let sweep = Sweep::new(request)
        .instantiate("k<{N}>")
        .parameter("N", 1..=100);
    folder.cached().sweep(&sweep).unwrap();
    assert_eq!(files_under(&folder.path("cache"), ".variant").len(), 1);

    let later = folder.cached();
    later.sweep(&sweep).unwrap();
    assert_eq!(later.stats().hits, 100);
}

#[test]
fn a_folder_that_cannot_be_made_costs_only_speed() {
    let folder = Folder::new();
    folder.write("cache", "a file is in the way");
    let output = folder.cached().compile(storing("", 3)).unwrap();
    assert_eq!(stored(&output), 3);
    assert_has(output.not_cached().unwrap(), &["only in memory", "cache"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_filled_cache_serves_from_a_read_only_copy() {
    let folder = Folder::new();
    folder.cached().compile(sample("half_scale.cu")).unwrap();
    let shell = |script| {
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(folder.root());
        run(&mut command, 0);
    };
    shell("cp -R cache shipped && chmod -R a-w shipped");
    let before = files_under(&folder.path("shipped"), "");
    obey_permissions();
    let shipped = with_workers()
        .cache_dir(folder.path("shipped"))
        .build()
        .unwrap();
    let output = shipped.compile(sample("half_scale.cu")).unwrap();
    assert!(output.is_cached());
    assert_eq!(value_of(&shipped, storing("", 3)), 3);
    assert_eq!(files_under(&folder.path("shipped"), ""), before);
    shell("chmod -R u+w shipped");
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_folder_is_private_and_an_open_one_is_ignored() {
    use std::os::unix::fs::PermissionsExt;

    let folder = Folder::with_samples(&["saxpy.cu"]);
    let mut compile = folder.command("compile saxpy.cu --arch 80");
    compile.env_remove("RTC_CACHE_DIR");
    compile.env("XDG_CACHE_HOME", folder.root());
    run(&mut compile, 0);
    let metadata = fs::metadata(folder.path("gpu-rtc")).unwrap();
    assert_eq!(metadata.permissions().mode() & 0o777, 0o700);
    let while_private = run(&mut compile, 0);
    assert_has(while_private.stderr, &["cached"]);

    let open_to_all = fs::Permissions::from_mode(0o777);
    fs::set_permissions(folder.path("gpu-rtc/rtc-v3"), open_to_all).unwrap();
    let while_open = run(&mut compile, 0);
    assert_lacks(while_open.stderr, "cached");
}
