//! Finding out what this machine has, and what is amiss with it.

use rtc_compiler::Compiler;
use rtc_compiler::rtc::link::Driver;
use rtc_compiler::rtc::loader::{driver_mismatch, other_release_remedy};
use rtc_compiler::rtc::opencl::OpenCl;
use rtc_compiler::rtc::{self, Version};

use super::facts::{Facts, GpuFacts, OpenClDeviceFacts, ToolkitFacts};
use super::libraries;
use crate::tiers::{DiskTier, RemoteTier};

/// What NVRTC says of itself. The default stands for an NVRTC that could not be opened.
#[derive(Default)]
struct NvrtcSupport {
    release: Option<Version>,
    archs: Vec<u32>,
}

struct InstalledDriver {
    version: Version,
    gpus: Vec<Gpu>,
}

struct Gpu {
    name: String,
    /// The number in the arch's name: 90 for `sm_90`.
    arch: u32,
}

pub(super) fn facts(compiler: &Compiler) -> Facts {
    let toolkit = toolkit_facts(compiler);
    let nvrtc = query_nvrtc(compiler);
    let driver = query_driver();
    let opencl = query_opencl_devices();

    let mut facts = Facts {
        version: env!("CARGO_PKG_VERSION"),
        toolkit,
        carried_headers: compiler.header_carrier(),
        libraries: libraries::facts(compiler),
        archs: nvrtc.archs.iter().copied().map(arch_name).collect(),
        driver: None,
        driver_error: None,
        gpus: Vec::new(),
        opencl_devices: Vec::new(),
        opencl_error: None,
        cache: None,
        remote_cache: None,
        problems: toolkit_problems(compiler),
    };
    match driver {
        Ok(driver) => {
            facts.driver = Some(driver.version.to_string());
            facts.gpus = driver.gpus.iter().map(gpu_facts).collect();
            facts.problems.extend(driver_problems(&driver, &nvrtc));
        }
        Err(error) => facts.driver_error = Some(error.to_string()),
    }
    match opencl {
        Ok(devices) => facts.opencl_devices = devices,
        Err(error) => facts.opencl_error = Some(error.to_string()),
    }
    // A malformed setting of the cache must not hide the other facts.
    match Compiler::new() {
        Ok(cached) => {
            facts.cache = DiskTier::of(&cached);
            facts.remote_cache = RemoteTier::of(&cached);
        }
        Err(error) => facts.problems.push(error.to_string()),
    }
    facts
}

fn toolkit_facts(compiler: &Compiler) -> Option<ToolkitFacts> {
    let toolkit = compiler.toolkit().ok()?;
    let mut include_dirs = Vec::new();
    for folder in toolkit.include_dirs() {
        include_dirs.push(folder.display().to_string());
    }
    let libdevice = toolkit.libdevice().ok();
    Some(ToolkitFacts {
        root: toolkit.root().display().to_string(),
        version: toolkit.version().map(|version| version.to_string()),
        reason: toolkit.reason().to_owned(),
        passed_over: toolkit
            .passed_over()
            .iter()
            .map(ToString::to_string)
            .collect(),
        include_dirs,
        libdevice: libdevice.map(|path| path.display().to_string()),
    })
}

fn query_nvrtc(compiler: &Compiler) -> NvrtcSupport {
    let Ok(nvrtc) = compiler.nvrtc() else {
        return NvrtcSupport::default();
    };
    NvrtcSupport {
        release: nvrtc.version().ok(),
        archs: nvrtc.supported_archs().unwrap_or_default(),
    }
}

fn query_driver() -> rtc::Result<InstalledDriver> {
    let driver = Driver::new()?;
    let version = driver.version()?;
    let mut gpus = Vec::new();
    for ordinal in 0..driver.device_count()? {
        let device = driver.device(ordinal)?;
        let capability = device.compute_capability()?;
        gpus.push(Gpu {
            name: device.name()?,
            arch: capability.major * 10 + capability.minor,
        });
    }
    Ok(InstalledDriver { version, gpus })
}

fn query_opencl_devices() -> rtc::Result<Vec<OpenClDeviceFacts>> {
    let mut devices = Vec::new();
    for platform in OpenCl::new()?.platforms()? {
        for device in platform.devices().unwrap_or_default() {
            devices.push(OpenClDeviceFacts {
                name: device.name()?,
                platform: platform.name()?,
                driver: device.driver_version()?,
            });
        }
    }
    Ok(devices)
}

fn gpu_facts(gpu: &Gpu) -> GpuFacts {
    GpuFacts {
        name: gpu.name.clone(),
        arch: arch_name(gpu.arch),
    }
}

fn arch_name(number: u32) -> String {
    format!("sm_{number}")
}

fn toolkit_problems(compiler: &Compiler) -> Vec<String> {
    match compiler.toolkit() {
        Ok(toolkit) => toolkit.problems(),
        Err(error) => vec![error.to_string()],
    }
}

fn driver_problems(driver: &InstalledDriver, nvrtc: &NvrtcSupport) -> Vec<String> {
    let Some(release) = nvrtc.release else {
        return Vec::new();
    };
    let mut problems = Vec::new();
    if let Some(mismatch) = driver_mismatch(release, driver.version) {
        problems.push(mismatch);
    }
    for gpu in &driver.gpus {
        if !nvrtc.archs.contains(&gpu.arch) {
            problems.push(describe_unsupported_gpu(gpu, &nvrtc.archs));
        }
    }
    problems
}

fn describe_unsupported_gpu(gpu: &Gpu, supported_archs: &[u32]) -> String {
    let remedy = match supported_archs.first() {
        Some(&oldest) if gpu.arch < oldest => "Use an older toolkit.",
        _ => "It gets older PTX, which the driver compiles at each load. Use a newer toolkit.",
    };
    format!(
        "the toolkit does not support {} ({}).\n{remedy} {}",
        gpu.name,
        arch_name(gpu.arch),
        other_release_remedy()
    )
}
