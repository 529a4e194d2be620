//! The cache's folder: sharing, damage, limits and privacy. `staleness` has what makes a miss.

use std::fs;

use rtc_compiler::{Compiler, Link, Nvvm, Request};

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
    requests.extend(since(12, 0).then(|| Link::new().source(warns).arch(ARCH).into()));
    for request in requests {
        let compiler = folder.cached();
        let (fresh, from_memory, later) = (
            compiler.compile(&request).unwrap(),
            compiler.compile(&request).unwrap(),
            folder.cached(),
        );
        for hit in [from_memory, later.compile(&request).unwrap()] {
            assert!(hit.is_cached() && !fresh.is_cached() && hit.image() == fresh.image());
            assert_eq!(
                (hit.diagnostics(), hit.log(), hit.kernels()),
                (fresh.diagnostics(), fresh.log(), fresh.kernels())
            );
            assert_eq!(
                Vec::from_iter(hit.symbols()),
                Vec::from_iter(fresh.symbols())
            );
        }
        assert_eq!(
            (later.stats().compiles, later.stats().workers_started),
            (0, 0)
        );
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_hit_does_not_load_nvrtc() {
    let folder = Folder::new();
    let fill = |command: &mut std::process::Command| {
        folder.cached().compile(sample("half_scale.cu")).unwrap();
        command.env("RTC_CACHE_DIR", folder.path("cache"));
    };
    alone(fill, || {
        let loaded = || {
            fs::read_to_string("/proc/self/maps")
                .unwrap()
                .matches(".so")
                .count()
        };
        let (before, compiler) = (loaded(), Compiler::builder().no_workers().build().unwrap());
        assert!(
            compiler
                .compile(sample("half_scale.cu"))
                .unwrap()
                .is_cached()
        );
        assert_eq!(loaded(), before);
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
    for damaged in [
        Vec::new(),
        whole[..whole.len() - 1].to_vec(),
        flipped,
        other,
    ] {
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
        assert!(!output.is_cached() && stored(&output) == 1 && fs::read(&entry).unwrap() == whole);
    }
}

#[test]
fn one_request_made_many_times_at_once_compiles_once() {
    let folder = Folder::with_samples(&["half_scale.cu"]);
    for compiler in [
        folder.cached(),
        with_workers().cache_size(0).build().unwrap(),
    ] {
        std::thread::scope(|scope| {
            (0..8).for_each(|_| {
                _ = scope.spawn(|| compiler.compile(sample("half_scale.cu")).unwrap())
            })
        });
        assert_eq!((compiler.stats().compiles, compiler.stats().hits), (1, 7));
    }
    let cached = std::thread::scope(|scope| {
        let processes = [(); 8]
            .map(|()| scope.spawn(|| folder.rtc("compile half_scale.cu --arch 86", 0).stderr));
        processes.map(|process| process.join().unwrap().contains("cached"))
    });
    assert_eq!(cached.iter().filter(|&&cached| cached).count(), 7);
}

#[test]
fn the_least_used_entries_are_evicted() {
    let folder = Folder::new();
    let limited = || {
        Compiler::builder()
            .no_workers()
            .cache_dir(folder.path("cache"))
            .cache_size(40 << 10)
            .build()
            .unwrap()
    };
    for number in 0..25 {
        limited().compile(storing("", number)).unwrap();
        assert!(
            limited().compile(storing("", 0)).unwrap().is_cached(),
            "after {number}"
        );
        assert!(limited().cache_usage().unwrap().bytes <= 40 << 10);
    }
    assert!(
        limited().compile(storing("", 24)).unwrap().is_cached()
            && !limited().compile(storing("", 1)).unwrap().is_cached()
    );
}

#[test]
fn clearing_deletes_only_what_the_cache_wrote() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.rtc("compile saxpy.cu --arch 80", 0);
    assert_eq!(
        folder.rtc("cache stats --json", 0).json_lines()[0]["entries"],
        1
    );
    let shard = folder.entries()[0].parent().unwrap().to_owned();
    let mut others = vec![
        folder.write("cache/notes.txt", ""),
        folder.write("cache/rtc-v1/notes.result", ""),
        shard.join("notes.result"),
    ];
    fs::write(&others[2], "").unwrap();
    assert_has(folder.rtc("cache clear", 0).stdout, &["removed 1 "]);
    others.sort();
    assert_eq!(files_under(&folder.path("cache"), ""), others);
    folder.rtc("compile saxpy.cu --arch 80 --no-cache", 0);
    assert_has(folder.rtc("cache stats", 0).stdout, &["entries  0"]);
}

#[test]
fn a_folder_that_cannot_be_made_costs_only_speed() {
    let folder = Folder::new();
    folder.write("cache", "a file is in the way");
    assert_eq!(stored(&folder.cached().compile(storing("", 3)).unwrap()), 3);
}

#[cfg(target_os = "linux")]
#[test]
fn a_filled_cache_serves_from_a_read_only_copy() {
    let folder = Folder::new();
    folder.cached().compile(sample("half_scale.cu")).unwrap();
    let shell = |script| {
        run(
            std::process::Command::new("sh")
                .args(["-c", script])
                .current_dir(folder.root()),
            0,
        )
    };
    shell("cp -R cache shipped && chmod -R a-w shipped");
    let before = files_under(&folder.path("shipped"), "");
    obey_permissions();
    let shipped = with_workers()
        .cache_dir(folder.path("shipped"))
        .build()
        .unwrap();
    assert!(
        shipped
            .compile(sample("half_scale.cu"))
            .unwrap()
            .is_cached()
    );
    assert_eq!(stored(&shipped.compile(storing("", 3)).unwrap()), 3);
    assert_eq!(files_under(&folder.path("shipped"), ""), before);
    shell("chmod -R u+w shipped");
}

#[cfg(target_os = "linux")]
#[test]
fn the_default_folder_is_private_and_an_open_one_is_ignored() {
    use std::os::unix::fs::PermissionsExt;
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let compile = || {
        run(
            folder
                .command("compile saxpy.cu --arch 80")
                .env_remove("RTC_CACHE_DIR")
                .env("XDG_CACHE_HOME", folder.root()),
            0,
        )
        .stderr
    };
    compile();
    assert_eq!(
        fs::metadata(folder.path("gpu-rtc"))
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o700
    );
    assert!(compile().contains("cached"));
    fs::set_permissions(
        folder.path("gpu-rtc/rtc-v1"),
        fs::Permissions::from_mode(0o777),
    )
    .unwrap();
    assert!(!compile().contains("cached"));
}
