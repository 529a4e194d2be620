//! `rtc::link`, against a made-up driver that records its calls. `gpu` has the runs on a real one.

use std::ffi::{CStr, c_char, c_int};
use std::process::Command;
use std::time::Duration;
use std::{io, panic, thread};

use rtc::link::{CacheMode, Driver, JitOptions, Linker, Target};
use rtc::{Error, InputKind};

use crate::support::*;

const PTX: &str = ".version 7.0";
/// The options that every link gets: both logs with their sizes, and the wall time.
const DEFAULT_OPTIONS: &str = "3=buffer 4=65536 5=buffer 6=65536 2=0";

/// Each has a copy of the library, and so a record, of its own.
pub struct RecordingDriver {
    driver: Driver,
    library: libloading::Library,
    folder: Folder,
}

impl RecordingDriver {
    pub fn new() -> Self {
        Self::built_with(&[])
    }

    fn built_with(defines: &[&str]) -> Self {
        let folder = Folder::new();
        let path = folder.path("libcuda.so.1");
        let mut cc = Command::new("cc");
        // In a `shared` build the real driver's symbols must not stand in for this one's.
        cc.args(["-shared", "-fPIC", "-Wl,-Bsymbolic"])
            .args(defines);
        run(cc.arg(input("recording_driver.c")).arg("-o").arg(&path), 0);
        Self {
            driver: Driver::open(&path).unwrap(),
            // SAFETY: the library has no initialiser, and is open already.
            library: unsafe { libloading::Library::new(&path) }.unwrap(),
            folder,
        }
    }

    /// Calls one of the library's own functions, none of which has a parameter.
    fn call<T>(&self, function: &str) -> T {
        // SAFETY: each caller names the function's result type.
        unsafe {
            self.library
                .get::<unsafe extern "C" fn() -> T>(function)
                .unwrap()()
        }
    }

    fn record(&self) -> Vec<String> {
        // SAFETY: the record is a static C string, and no call is under way.
        let record = unsafe { CStr::from_ptr(self.call::<*const c_char>("recorded")) };
        record
            .to_str()
            .unwrap()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    fn primary_references(&self) -> c_int {
        self.call("count_primary_references")
    }

    pub fn linker(&self, options: &JitOptions) -> Linker {
        Linker::on_device(&self.driver.device(0).unwrap(), options).unwrap()
    }

    fn linker_in_current_context(&self) -> Linker {
        Linker::new(&self.driver, &JitOptions::new()).unwrap()
    }
}

fn add_ptx(linker: &mut Linker) -> rtc::Result<()> {
    linker.add_data(InputKind::Ptx, PTX, "input", &JitOptions::new())
}

#[test]
fn each_option_is_the_word_that_the_driver_expects() {
    let new = JitOptions::new;
    let cases = [
        (new().max_registers(32), "0=32"),
        (new().threads_per_block(64), "1=64"),
        (new().optimization_level(3), "7=3"),
        (new().target(Target::Sm(80)).target_from_context(), "8=0"),
        (new().target_from_context().target(Target::Sm(80)), "9=80"),
        (new().target(Target::Specific(90)), "9=65626"),
        (new().target(Target::Family(100)), "9=131172"),
        (new().debug_info(true), "11=1"),
        (new().verbose(true), "12=1"),
        (new().line_info(true).line_info(false), "13=0"),
        (new().cache_mode(CacheMode::Default), "14=0"),
        (new().cache_mode(CacheMode::Global), "14=1"),
        (new().cache_mode(CacheMode::All), "14=2"),
        (new().lto(true), "20=1"),
        (new().ftz(true), "21=1"),
        (new().prec_div(true), "22=1"),
        (new().prec_sqrt(true), "23=1"),
        (new().fma(true), "24=1"),
        (new().referenced_kernels(&["a", "b"]), "25=<a><b> 26=2"),
        (new().referenced_variables(&["c"]), "27=<c> 28=1"),
        (new().optimize_unused_device_variables(true), "29=1"),
        (new().position_independent_code(true), "30=1"),
        (new().min_ctas_per_sm(2), "31=2"),
        (new().max_threads_per_block(128), "32=128"),
        (new().override_directive_values(true), "33=1"),
        (new().split_compile(4), "34=4"),
        (new().binary_loader_thread_count(5), "35=5"),
    ];
    let fake = RecordingDriver::new();
    for (options, words) in cases {
        let _linker = fake.linker(&options);
        assert_eq!(
            fake.record().pop().unwrap(),
            format!("create in primary: {words} {DEFAULT_OPTIONS}")
        );
    }
}

#[test]
fn a_whole_link_keeps_its_buffers_until_it_is_destroyed() {
    link_and_read_back(&RecordingDriver::new());
}

/// Every argument is a temporary, so valgrind sees it if the driver is left with the caller's own.
pub fn link_and_read_back(fake: &RecordingDriver) {
    let kernels = JitOptions::new().referenced_kernels(&[&String::from("kernel")]);
    let mut linker = fake.linker(&kernels.threads_per_block(64));
    let per_input = JitOptions::new().threads_per_block(96);
    linker
        .add_data(
            InputKind::Ptx,
            String::from(PTX),
            &String::from("first"),
            &per_input,
        )
        .unwrap();
    drop(per_input);
    let terminated = format!("{PTX}\0");
    linker
        .add_reader(
            InputKind::Any,
            terminated.as_bytes(),
            "second",
            &JitOptions::new(),
        )
        .unwrap();
    let file = fake.folder.write("third.ptx", PTX).display().to_string();
    linker
        .add_file(InputKind::Any, file.clone(), &JitOptions::new())
        .unwrap();

    let finish = move || (linker.complete().unwrap(), linker);
    let (image, linker) = thread::spawn(finish).join().unwrap();
    assert_eq!(linker.info_log(), "all is linked");
    assert_eq!(linker.error_log(), "");
    assert_eq!(linker.wall_time(), Duration::from_millis(250));
    assert_eq!(linker.threads_per_block(), Some(192));
    drop(linker);

    assert_eq!(image, PTX.repeat(2).as_bytes(), "the image is a copy");
    let wall_time = 250f32.to_bits();
    assert_eq!(
        fake.record(),
        [
            format!("create in primary: 25=<kernel> 26=1 1=64 {DEFAULT_OPTIONS}"),
            "add data of 13 bytes, 12 before a NUL, type 1, first: 1=96".to_owned(),
            "add data of 13 bytes, 12 before a NUL, type 1, second:".to_owned(),
            format!("add file type 1, {file}:"),
            "complete".to_owned(),
            format!(
                "destroy, still holding: 25=<kernel> 26=1 1=128 3=buffer 4=13 5=buffer 6=65536 \
                 2={wall_time} 'a' '' [first {PTX} 1=192] [second {PTX}] [{file} ]"
            ),
        ]
    );
    assert_eq!(fake.primary_references(), 0);
}

#[test]
fn a_refused_input_ends_the_link_with_its_log() {
    refuse_an_input(&RecordingDriver::new());
}

pub fn refuse_an_input(fake: &RecordingDriver) {
    let mut linker = fake.linker(&JitOptions::new().log_size(9));
    let refused = format!("{PTX} refuse me");
    let error = linker
        .add_data(InputKind::Ptx, refused, "bad", &JitOptions::new())
        .unwrap_err();
    assert_eq!(error.code(), Some(218));
    assert_eq!(
        error.log(),
        "the input",
        "the log is cut to fit, with no NUL"
    );
    assert!(matches!(add_ptx(&mut linker), Err(Error::Finished)));
    assert!(matches!(linker.complete(), Err(Error::Finished)));
    assert_eq!(linker.threads_per_block(), None);
    drop(linker);
    assert!(fake.record().pop().unwrap().starts_with("destroy, still"));
}

#[test]
fn a_reader_that_fails_ends_the_link() {
    struct Broken;
    impl io::Read for Broken {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other("unplugged"))
        }
    }
    let fake = RecordingDriver::new();
    let mut linker = fake.linker(&JitOptions::new());
    add_ptx(&mut linker).unwrap();
    let added = linker.add_reader(InputKind::Ptx, Broken, "disk", &JitOptions::new());
    fails_with(added, &["disk", "unplugged"]);
    assert!(matches!(linker.complete(), Err(Error::Finished)));
}

#[test]
fn a_new_context_at_the_old_address_is_not_the_links() {
    let fake = RecordingDriver::new();
    fake.call::<()>("create_own_context");
    let mut linker = fake.linker_in_current_context();
    add_ptx(&mut linker).unwrap();
    assert!(fake.record()[0].starts_with("create in own:"));

    fake.call::<()>("create_own_context");
    assert!(matches!(add_ptx(&mut linker), Err(Error::NoContext)));
    drop(linker);
    assert_eq!(fake.record().len(), 2, "{:?}", fake.record());
}

#[test]
fn a_primary_context_that_was_reset_is_not_the_links() {
    let fake = RecordingDriver::new();
    let mut linker = fake.linker(&JitOptions::new());
    fake.call::<()>("reset_primary_context");
    assert!(matches!(add_ptx(&mut linker), Err(Error::NoContext)));
    drop(linker);
    assert_eq!(fake.record().len(), 1, "{:?}", fake.record());
    assert_eq!(fake.primary_references(), 0);
}

#[test]
fn a_current_primary_context_is_retained() {
    let fake = RecordingDriver::new();
    fake.call::<()>("use_primary_context");
    let mut linker = fake.linker_in_current_context();
    assert_eq!(fake.primary_references(), 2);
    thread::spawn(move || add_ptx(&mut linker).unwrap())
        .join()
        .unwrap();
    assert_eq!(fake.primary_references(), 1);
}

#[test]
fn a_driver_without_context_ids_links_in_the_primary_context() {
    let fake = RecordingDriver::built_with(&["-DWITHOUT_CONTEXT_IDS"]);
    fake.call::<()>("create_own_context");
    let mut linker = fake.linker_in_current_context();
    fake.call::<()>("create_own_context");
    add_ptx(&mut linker).unwrap();
    assert_eq!(linker.complete().unwrap(), PTX.as_bytes());
    assert!(fake.record()[0].starts_with("create in primary:"));
}

#[test]
fn the_raw_state_is_lent_on_the_links_thread_and_in_its_context() {
    let fake = RecordingDriver::new();
    let mut linker = fake.linker(&JitOptions::new());
    let add_file = fake.driver.functions().cuLinkAddFile.unwrap();
    let ptx = rtc::link::sys::CUjitInputType::CU_JIT_INPUT_PTX;
    // SAFETY: the state is live, the path is static, and there are no options.
    let status = linker.with_raw(|state| unsafe {
        let none = std::ptr::null_mut();
        add_file(state, ptx, c"raw.ptx".as_ptr(), 0, none, none.cast())
    });
    assert_eq!(status.unwrap().0, 0);
    assert_eq!(fake.record()[1], "add file type 1, raw.ptx:");
}

#[test]
fn a_panic_on_the_link_thread_ends_only_its_own_link() {
    let fake = RecordingDriver::new();
    let mut other = fake.linker(&JitOptions::new());
    let mut linker = fake.linker(&JitOptions::new());
    let panics = || linker.with_raw(|_| panic::resume_unwind(Box::new("mine")));
    let payload = panic::catch_unwind(panic::AssertUnwindSafe(panics)).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&"mine"));
    assert!(matches!(add_ptx(&mut linker), Err(Error::Finished)));

    add_ptx(&mut other).unwrap();
    assert_eq!(other.complete().unwrap(), PTX.as_bytes());
}
