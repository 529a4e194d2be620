//! What can be tested of the driver with no GPU, on made-up drivers. `gpu` has the real runs.

use std::env;
use std::process::Command;

use rtc::link::Driver;
use rtc::{Error, Version};

use crate::support::*;

/// Newer than any toolkit.
const NEW_DRIVER: Version = Version::new(99, 0);
/// Older than any toolkit.
const OLD_DRIVER: Version = Version::new(10, 2);

const FAKE_DRIVER: &str = r#"
#include <stdio.h>
static int gpus[] = { GPUS };
int cuInit(unsigned flags) { fclose(fopen("initialised", "w")); return 0; }
int cuDriverGetVersion(int* version) { *version = RELEASE; return 0; }
int cuDeviceGetCount(int* count) { *count = sizeof gpus / sizeof *gpus; return 0; }
int cuDeviceGet(int* device, int ordinal) { *device = ordinal; return 0; }
int cuDeviceGetName(char* name, int size, int device) { snprintf(name, size, "Made-up"); return 0; }
int cuDeviceGetAttribute(int* value, int attribute, int device) {
    int is_major = attribute == 75;
    *value = is_major ? gpus[device] / 10 : gpus[device] % 10;
    return 0;
}
"#;

/// A folder with `saxpy.cu` and a driver for `release`, which has one GPU of each of `archs`. The
/// driver leaves the file `initialised` when it is.
pub fn machine_with_driver(release: Version, archs: &[u32]) -> Folder {
    let archs: Vec<_> = archs.iter().map(u32::to_string).collect();
    let packed = release.major * 1000 + release.minor * 10;
    let source = FAKE_DRIVER
        .replace("GPUS", &archs.join(", "))
        .replace("RELEASE", &packed.to_string());
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.shared_library("libcuda.so.1", &source);
    folder
}

/// Gives `command` the folder's driver, in place of any that this machine has.
pub fn use_driver_of<'a>(machine: &Folder, command: &'a mut Command) -> &'a mut Command {
    let inherited = env::var("LD_LIBRARY_PATH").unwrap_or_default();
    command.env(
        "LD_LIBRARY_PATH",
        format!("{}:{inherited}", machine.root().display()),
    )
}

fn rtc_on(machine: &Folder, arguments: &str) -> Ran {
    let mut command = machine.command(arguments);
    use_driver_of(machine, &mut command);
    run(&mut command, 0)
}

fn driver_whose_init_gives(status: u32) -> rtc::Result<Driver> {
    let source = format!("int cuInit() {{ return {status}; }}");
    let folder = Folder::new();
    let library = folder.shared_library("driver.so", &source);
    Driver::open(library)
}

#[test]
fn a_stub_and_no_device_are_errors_of_their_own() {
    let error = fails_with(driver_whose_init_gives(34), &["stub"]);
    assert!(matches!(error, Error::StubDriver));
    let error = fails_with(driver_whose_init_gives(100), &["no GPU"]);
    assert!(matches!(error, Error::NoDevice));
}

#[test]
#[ignore = "needs a machine with no CUDA driver"]
fn no_driver_is_an_error_with_its_remedy() {
    let error = fails_with(
        Driver::new(),
        &["not installed", "Install NVIDIA's GPU driver"],
    );
    assert!(matches!(error, Error::NoDriver(_)));
}

#[test]
#[ignore = "needs a toolkit with the driver's stub, which the wheels lack"]
fn the_toolkits_stub_is_recognised() {
    let stub = toolkit().link_file("stubs/libcuda.so").unwrap();
    assert!(matches!(Driver::open(stub), Err(Error::StubDriver)));
}

#[test]
fn with_no_gpu_and_no_arch_the_error_says_to_name_one() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    let mut command = folder.command("compile saxpy.cu");
    let ran = run(command.env("CUDA_VISIBLE_DEVICES", ""), 1);
    assert_has(ran.stderr, &["no GPU", "--arch sm_80"]);
}

#[test]
fn the_default_suits_the_machines_gpus() {
    let supported = nvrtc().supported_archs().unwrap();
    let newest = format!("compute_{}", supported.last().unwrap());
    let mut cases = vec![
        (vec![86, 86], "cubin", vec!["sm_86"]),
        (vec![990], "ptx", vec![&*newest]),
    ];
    if since(12, 4) {
        cases.push((vec![90, 80], "fatbin", vec!["sm_80", "sm_90"]));
    }
    for (gpus, emit, archs) in cases {
        let machine = machine_with_driver(NEW_DRIVER, &gpus);
        let ran = rtc_on(&machine, "compile saxpy.cu --message-format json");
        let output = &ran.json_lines()[0];
        assert_eq!(output["emit"], emit);
        assert_eq!(output["archs"], serde_json::json!(archs));
        assert!(machine.path(&format!("saxpy.{emit}")).exists());
    }
}

#[test]
fn a_compile_for_this_gpu_warns_of_a_driver_that_cannot_load_it() {
    let machine = machine_with_driver(OLD_DRIVER, &[80]);
    for arguments in ["compile saxpy.cu", "compile saxpy.cu --arch native"] {
        let stderr = rtc_on(&machine, arguments).stderr;
        assert_has(
            stderr,
            &["warning", "for CUDA 10.2, loads nothing", "pip install"],
        );
    }
    let named = rtc_on(&machine, "compile saxpy.cu --arch 80").stderr;
    assert!(!named.contains("warning"), "{named}");
}

#[test]
fn a_driver_of_an_older_minor_release_matters_only_for_ptx() {
    let release = nvrtc().version().unwrap();
    let machine = machine_with_driver(Version::new(release.major, 0), &[80]);
    let cubin = rtc_on(&machine, "compile saxpy.cu").stderr;
    assert!(!cubin.contains("warning"), "{cubin}");
    let ptx = rtc_on(&machine, "compile saxpy.cu --emit ptx").stderr;
    assert_eq!(ptx.contains("cannot load PTX"), release.minor > 0, "{ptx}");
}

#[test]
fn info_names_each_mismatch_with_its_remedy() {
    let machine = machine_with_driver(OLD_DRIVER, &[990]);
    let info = rtc_on(&machine, "info").stdout;
    assert_has(&info, &["0: Made-up (sm_990)", "Use a newer toolkit"]);
    assert_has(&info, &["for CUDA 10.2", "Update the driver"]);
}

#[test]
fn a_hit_initialises_the_driver_only_to_learn_the_arch() {
    let machine = machine_with_driver(NEW_DRIVER, &[80]);
    machine.rtc("compile saxpy.cu --arch 80", 0);
    let hit = rtc_on(&machine, "compile saxpy.cu --arch 80");
    assert_has(hit.stderr, &["cached"]);
    assert!(!machine.path("initialised").exists());
    rtc_on(&machine, "compile saxpy.cu");
    assert!(machine.path("initialised").exists());
}
