//! A toolkit with no headers, whose NVRTC carries its own. `scripts/outside` tries embedded headers.

use std::process::Command;
use std::{fs, thread};

use crate::support::*;

const COMPILE: &str = "compile half_scale.cu --arch 80 -o out --toolkit bare";

fn machine() -> Folder {
    let folder =
        Folder::with_samples(&["half_scale.cu", "block_sum.cu", "wmma.cu", "host_code.cu"]);
    folder.copy_toolkit("bare");
    folder
}

fn unpacked(folder: &Folder, under: &str) -> usize {
    files_under(&folder.path(under), "cuda_fp16.h").len()
}

fn with_temp_dir(folder: &Folder, arguments: &str) -> Command {
    let mut command = folder.command(arguments);
    fs::create_dir_all(folder.path("tmp")).unwrap();
    command
        .env("TMPDIR", folder.path("tmp"))
        .env("TMP", folder.path("tmp"));
    command
}

#[test]
fn an_nvrtc_uses_its_own_headers_or_the_missing_package_is_named() {
    let folder = machine();
    let info = folder.rtc("info --toolkit bare", 0).stdout;
    assert_eq!(info.contains("carried (nvrtc)"), since(13, 3));
    if since(13, 3) {
        folder.rtc(COMPILE, 0);
    } else {
        assert_has(folder.rtc(COMPILE, 1).stderr, &["cuda_bf16.h", "install"]);
    }
}

mod since_13_3 {
    use super::*;

    #[test]
    #[ignore = "needs CUDA 13.3 or later"]
    fn they_give_the_code_that_the_toolkits_own_give() {
        let folder = machine();
        for arguments in [
            "half_scale.cu",
            "wmma.cu",
            "host_code.cu",
            "block_sum.cu --instantiate block_sum<128,4>",
        ] {
            let compile = format!("compile {arguments} --arch 80 -o out");
            let record = output_record(folder.command(&compile));
            let kernel = record["kernels"][0].as_str().unwrap();
            let code = || machine_code_of(&fs::read(folder.path("out")).unwrap(), kernel);
            let expected = code();
            let record = output_record(folder.command(&format!("{compile} --toolkit bare")));
            assert_eq!(record["cached"], false);
            assert!(code() == expected, "{arguments}");
        }
    }

    #[test]
    #[ignore = "needs CUDA 13.3 or later"]
    fn results_are_cached_and_clearing_the_cache_removes_the_headers() {
        let folder = machine();
        for is_hit in [false, true] {
            assert_eq!(output_record(folder.command(COMPILE))["cached"], is_hit);
        }
        assert_eq!(unpacked(&folder, "cache"), 1);
        folder.rtc("cache clear", 0);
        assert_eq!(unpacked(&folder, "cache"), 0);
    }

    #[test]
    #[ignore = "needs CUDA 13.3 or later"]
    fn they_are_unpacked_once() {
        let folder = machine();
        let times = [1, 2].map(|_| {
            folder.rtc(COMPILE, 0);
            let header = &files_under(&folder.path("cache"), "cuda_fp16.h")[0];
            fs::metadata(header).unwrap().modified().unwrap()
        });
        assert_eq!(times[0], times[1]);
    }

    #[test]
    #[ignore = "needs CUDA 13.3 or later"]
    fn a_running_compiler_unpacks_them_again_after_the_cache_is_cleared() {
        let folder = machine();
        let builder = with_workers().toolkit(folder.path("bare"));
        let compiler = builder.cache_dir(folder.path("cache")).build().unwrap();
        for value in [1, 2] {
            assert_eq!(
                value_of(&compiler, storing("#include <cuda_fp16.h>", value)),
                value
            );
            folder.rtc("cache clear", 0);
        }
    }

    #[test]
    #[ignore = "needs CUDA 13.3 or later"]
    fn a_header_that_a_cleaner_removed_is_unpacked_again() {
        let folder = machine();
        folder.rtc(COMPILE, 0);
        fs::remove_file(&files_under(&folder.path("cache"), "cuda_bf16.h")[0]).unwrap();
        folder.rtc(COMPILE, 0);
    }

    #[test]
    #[ignore = "needs CUDA 13.3 or later"]
    fn a_damaged_header_is_unpacked_again() {
        let folder = machine();
        folder.rtc(COMPILE, 0);
        let header = &files_under(&folder.path("cache"), "cuda_bf16.h")[0];
        let sound = fs::read(header).unwrap();
        fs::write(header, vec![b' '; sound.len()]).unwrap();
        folder.rtc(COMPILE, 0);
        assert!(fs::read(header).unwrap() == sound);
    }

    #[cfg(target_os = "linux")]
    #[test]
    #[ignore = "needs CUDA 13.3 or later"]
    fn a_later_run_removes_what_a_killed_one_had_unpacked() {
        let folder = machine();
        folder.kill_rtc_at_rename(COMPILE, "rtc-headers/nvrtc-");
        assert_eq!(unpacked(&folder, "cache"), 1);
        folder.rtc(COMPILE, 0);
        assert_eq!(unpacked(&folder, "cache"), 1);
    }

    #[cfg(target_os = "linux")]
    #[test]
    #[ignore = "needs CUDA 13.3 or later"]
    fn clearing_the_cache_leaves_them_to_a_running_compile() {
        use rustix::process::Signal;

        let folder = machine();
        let asks =
            "#if __has_include(<cuda_bf16.h>)\n#define V 1111\n#else\n#define V 2222\n#endif";
        folder.write("k.cu", slow_source(asks, "V"));
        let mut command = folder.command("compile k.cu -q --arch compute_80 --toolkit bare");
        let mut rtc = command.spawn().unwrap();
        let worker = busy_worker(rtc.id());
        assert!(signal(worker, Signal::STOP));
        folder.rtc("cache clear", 0);
        let during_the_compile = unpacked(&folder, "cache");
        assert!(signal(worker, Signal::CONT));
        assert!(rtc.wait().unwrap().success());
        assert_eq!(during_the_compile, 1);
        assert_has(folder.read("k.ptx"), &[" 1111;"]);

        folder.rtc("cache clear", 0);
        let left = files_under(&folder.path("cache"), "");
        assert!(left.is_empty(), "{left:?}");
    }

    #[test]
    #[ignore = "needs CUDA 13.3 or later"]
    fn processes_may_unpack_them_side_by_side() {
        let folder = machine();
        thread::scope(|scope| {
            for number in 0..4 {
                let mut command = folder.command(&format!("{COMPILE} -D UNUSED={number}"));
                scope.spawn(move || assert_lacks(run(&mut command, 0).stderr, "again next time"));
            }
        });
        assert_eq!(unpacked(&folder, "cache"), 1);
    }

    #[test]
    #[ignore = "needs CUDA 13.3 or later"]
    fn with_no_usable_cache_nothing_is_left_behind() {
        let folder = machine();
        run(with_temp_dir(&folder, COMPILE).arg("--no-cache"), 0);
        let not_a_folder = folder.write("file", "");
        run(
            with_temp_dir(&folder, COMPILE).env("RTC_CACHE_DIR", not_a_folder),
            0,
        );
        assert_eq!(unpacked(&folder, ""), 0);
    }
}
