//! Depfiles, as the real Make and Ninja read them, and as GCC writes them.

use std::fs::{self, File};
use std::process::Command;
use std::time::{Duration, SystemTime};

use crate::support::*;

const ODD_FOLDERS: [&str; 5] = ["v[1]", "os=linux", "a b", "a#b", "a(b)"];

/// `k.cu` includes `h.h`, which is in the folder `odd`.
fn project(odd: &str) -> Folder {
    let folder = Folder::new();
    folder.write(&format!("{odd}/h.h"), "#define VALUE 1\n");
    folder.write("k.cu", storing_source("#include <h.h>", "VALUE"));
    folder
}

fn tool(folder: &Folder, name: &str) -> Command {
    let mut command = Command::new(name);
    command
        .current_dir(folder.root())
        .env("RTC", rtc_program())
        .env("RTC_CACHE_DIR", folder.path("cache"))
        .env_remove("MAKELEVEL")
        .env_remove("MAKEFLAGS");
    command
}

/// Makes a file newer than any output.
fn touch(folder: &Folder, name: &str) {
    let file = File::options().write(true).open(folder.path(name));
    let later = SystemTime::now() + Duration::from_secs(3600);
    file.unwrap().set_modified(later).unwrap();
}

mod against_gcc {
    use super::*;

    #[test]
    #[ignore = "needs g++"]
    fn a_depfile_is_spelt_as_gccs() {
        for odd in ODD_FOLDERS {
            let folder = project(odd);
            let mut gcc = tool(&folder, "g++");
            gcc.args("-x c++ -E -MMD -MP -MT k.cubin -MF gcc.d k.cu -I".split(' '));
            run(gcc.arg(odd), 0);
            let mut rtc = folder.command("compile k.cu --arch 80 --depfile k.d -I");
            run(rtc.arg(odd).env_remove("MAKELEVEL"), 0);
            assert_eq!(folder.read("k.d"), folder.read("gcc.d"));
        }
    }
}

mod make {
    use super::*;

    const UP_TO_DATE: i32 = 0;
    const OUT_OF_DATE: i32 = 1;

    /// Builds `output`, whose prerequisites only the depfile names.
    fn build(folder: &Folder, output: &str, arguments: &str) {
        let recipe = format!("\"$$RTC\" compile --arch 80 --depfile k.d -o '$@' {arguments}");
        let makefile = format!("OUTPUT = {output}\n$(OUTPUT):\n\t{recipe}\n-include k.d\n");
        folder.write("Makefile", makefile);
        run(&mut tool(folder, "make"), 0);
        assert_is(folder, UP_TO_DATE);
    }

    #[track_caller]
    fn assert_is(folder: &Folder, status: i32) {
        run(tool(folder, "make").arg("--question"), status);
    }

    #[test]
    #[ignore = "needs make"]
    fn a_header_that_is_changed_or_deleted_is_noticed() {
        for odd in ODD_FOLDERS.into_iter().chain(["a%b", "a:b", "a*b"]) {
            let folder = project(odd);
            build(&folder, "k.cubin", &format!("k.cu -I '{odd}'"));
            let header = format!("{odd}/h.h");
            touch(&folder, &header);
            assert_is(&folder, OUT_OF_DATE);
            fs::remove_file(folder.path(&header)).unwrap();
            assert_is(&folder, OUT_OF_DATE);
        }
    }

    #[test]
    #[ignore = "needs make"]
    fn brackets_are_not_taken_for_a_pattern() {
        let folder = project("v[1]");
        folder.write("v1/h.h", "");
        build(&folder, "k.cubin", "k.cu -I 'v[1]'");
        touch(&folder, "v[1]/h.h");
        assert_is(&folder, OUT_OF_DATE);
    }

    #[test]
    #[ignore = "needs make"]
    fn an_equals_sign_is_not_taken_for_an_assignment() {
        let folder = Folder::new();
        folder.write("os=linux/k.cu", storing_source("", 1));
        build(&folder, "os=linux/k.cubin", "os=linux/k.cu");
        touch(&folder, "os=linux/k.cu");
        assert_is(&folder, OUT_OF_DATE);
    }
}

mod ninja {
    use super::*;

    #[test]
    #[ignore = "needs ninja"]
    fn only_a_changed_header_makes_work() {
        for odd in ODD_FOLDERS {
            for is_run_by_make in [false, true] {
                let folder = project(odd);
                let rules = format!(
                    "rule rtc\n  \
                     command = \"$$RTC\" compile --arch 80 --depfile k.d -I '{odd}' $in\n  \
                     depfile = k.d\n\
                     build k.cubin: rtc k.cu\n"
                );
                folder.write("build.ninja", rules);
                let mut ninja = tool(&folder, "ninja");
                if is_run_by_make {
                    ninja.env("MAKELEVEL", "1");
                }
                run(&mut ninja, 0);
                assert_has(run(ninja.arg("-n"), 0).stdout, &["no work to do"]);
                touch(&folder, &format!("{odd}/h.h"));
                assert_has(run(&mut ninja, 0).stdout, &["[1/1]"]);
            }
        }
    }
}
