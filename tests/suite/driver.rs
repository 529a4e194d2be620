//! What can be tested of the driver with no GPU, on made-up drivers. `gpu` has the real runs.

use rtc::Error;
use rtc::link::Driver;

use crate::support::*;

/// A driver with one GPU of each of these capabilities, which leaves a file when it is initialised.
fn fake_driver(folder: &Folder, capabilities: &[u32]) {
    let (count, list) = (
        capabilities.len(),
        format!("{capabilities:?}")
            .replace('[', "{")
            .replace(']', "}"),
    );
    let source = format!(
        "#include <stdio.h>\nstatic int gpus[] = {list};\n\
         int cuInit(unsigned flags) {{ fclose(fopen(\"initialised\", \"w\")); return 0; }}\n\
         int cuDriverGetVersion(int* version) {{ *version = 10020; return 0; }}\n\
         int cuDeviceGetCount(int* count) {{ *count = {count}; return 0; }}\n\
         int cuDeviceGet(int* device, int ordinal) {{ *device = ordinal; return 0; }}\n\
         int cuDeviceGetName(char* name, int size, int device) {{ snprintf(name, size, \"Made-up\"); return 0; }}\n\
         int cuDeviceGetAttribute(int* value, int what, int device) {{ *value = what == 75 ? gpus[device] / 10 : gpus[device] % 10; return 0; }}\n"
    );
    // A program that links the driver dynamically needs these to start.
    let others = "cuGetErrorName cuGetErrorString cuDevicePrimaryCtxRetain cuDevicePrimaryCtxRelease_v2 \
                  cuDevicePrimaryCtxGetState cuCtxGetCurrent cuCtxGetDevice cuCtxPushCurrent_v2 cuCtxPopCurrent_v2 \
                  cuLinkCreate_v2 cuLinkAddData_v2 cuLinkAddFile_v2 cuLinkComplete cuLinkDestroy";
    let others: String = others
        .split(' ')
        .map(|name| format!("int {name}() {{ return 801; }}\n"))
        .collect();
    folder.shared_library("libcuda.so.1", &(source + &others));
}

fn rtc_with_driver(folder: &Folder, arguments: &str, status: i32) -> Ran {
    let inherited = std::env::var("LD_LIBRARY_PATH").unwrap_or_default();
    run(
        folder.command(arguments).env(
            "LD_LIBRARY_PATH",
            format!("{}:{inherited}", folder.root().display()),
        ),
        status,
    )
}

#[test]
fn no_driver_a_stub_and_no_device_are_three_errors() {
    let folder = Folder::new();
    let answering = |code: u32| {
        Driver::open(folder.shared_library(
            &format!("{code}.so"),
            &format!("int cuInit() {{ return {code}; }}"),
        ))
    };
    assert!(matches!(
        fails_with(answering(34), &["stub"]),
        Error::StubDriver
    ));
    assert!(matches!(
        fails_with(answering(100), &["no GPU"]),
        Error::NoDevice
    ));
    match Driver::new() {
        Ok(driver) => assert!(driver.device_count().unwrap() > 0),
        Err(error @ Error::NoDriver(_)) => {
            assert_has(error, &["not installed", "Install NVIDIA's GPU driver"])
        }
        Err(error) => assert!(
            matches!(error, Error::StubDriver | Error::NoDevice),
            "{error}"
        ),
    }
    for stub in toolkit().link_file("stubs/libcuda.so").iter() {
        assert!(matches!(Driver::open(stub), Err(Error::StubDriver)));
    }
}

#[test]
fn with_no_gpu_and_no_arch_the_error_says_to_name_one() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    assert_has(
        run(
            folder
                .command("compile saxpy.cu")
                .env("CUDA_VISIBLE_DEVICES", ""),
            1,
        )
        .stderr,
        &["no GPU", "--arch sm_80"],
    );
}

#[test]
fn the_default_suits_the_machines_gpus() {
    let newest = format!(
        "compute_{}",
        nvrtc().supported_archs().unwrap().last().unwrap()
    );
    let mut cases = vec![
        (vec![86, 86], "cubin", vec!["sm_86"]),
        (vec![990], "ptx", vec![&*newest]),
    ];
    cases.extend(since(12, 4).then(|| (vec![90, 80], "fatbin", vec!["sm_80", "sm_90"])));
    for (gpus, emit, archs) in cases {
        let folder = Folder::with_samples(&["saxpy.cu"]);
        fake_driver(&folder, &gpus);
        let output =
            &rtc_with_driver(&folder, "compile saxpy.cu --message-format json", 0).json_lines()[0];
        assert!(
            output["emit"] == emit && output["archs"] == serde_json::json!(archs),
            "{output}"
        );
        assert!(folder.path(&format!("saxpy.{emit}")).exists());
    }
}

#[test]
fn info_names_each_mismatch_with_its_remedy() {
    let folder = Folder::new();
    fake_driver(&folder, &[990]);
    let info = rtc_with_driver(&folder, "info", 0).stdout;
    assert_has(
        info,
        &[
            "0: Made-up (sm_990)",
            "for CUDA 10.2",
            "Update the driver",
            "Use a newer toolkit",
        ],
    );
}

#[test]
fn a_hit_initialises_the_driver_only_to_learn_the_arch() {
    let folder = Folder::with_samples(&["saxpy.cu"]);
    folder.rtc("compile saxpy.cu --arch 80", 0);
    fake_driver(&folder, &[80]);
    assert_has(
        rtc_with_driver(&folder, "compile saxpy.cu --arch 80", 0).stderr,
        &["cached"],
    );
    assert!(!folder.path("initialised").exists());
    rtc_with_driver(&folder, "compile saxpy.cu", 0);
    assert!(folder.path("initialised").exists());
}
