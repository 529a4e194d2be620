//! What this machine has, and what is amiss with it.

use std::path::Path;

use rtc_compiler::rtc::link::Driver;
use rtc_compiler::rtc::loader::{BuildInfo, Component, driver_mismatch, other_release_remedy};
use rtc_compiler::rtc::nvfatbin::NvFatbin;
use rtc_compiler::rtc::nvjitlink::NvJitLink;
use rtc_compiler::rtc::nvrtc::Nvrtc;
use rtc_compiler::rtc::nvvm::Nvvm;
use rtc_compiler::rtc::opencl::OpenCl;
use rtc_compiler::rtc::{self, Linkage, Version};
use rtc_compiler::{Compiler, Result};
use serde_json::{Value, json};

pub(super) fn gather(compiler: &Compiler) -> Value {
    let toolkit = compiler.toolkit();
    let nvrtc = compiler.nvrtc();
    let release = nvrtc.as_ref().ok().and_then(|nvrtc| nvrtc.version().ok());
    let archs = nvrtc
        .as_ref()
        .ok()
        .and_then(|nvrtc| nvrtc.supported_archs().ok())
        .unwrap_or_default();
    let driver = Driver::new().and_then(|driver| Ok((driver.version()?, gpus(&driver)?)));
    let (driver_version, gpus) = driver
        .as_ref()
        .map_or((None, &[][..]), |(version, gpus)| (Some(*version), gpus));
    let opencl = opencl_devices();

    let mut problems = Vec::new();
    match &toolkit {
        Ok(toolkit) => problems.extend(toolkit.problems()),
        Err(error) => problems.push(error.to_string()),
    }
    if let (Some(release), Some(driver)) = (release, driver_version) {
        problems.extend(driver_mismatch(release, driver));
        problems.extend(
            gpus.iter()
                .filter_map(|(name, arch)| gpu_problem(name, *arch, &archs)),
        );
    }
    json!({
        "version": env!("CARGO_PKG_VERSION"),
        "toolkit": toolkit.as_ref().ok().map(|toolkit| json!({
            "root": toolkit.root().to_string_lossy(),
            "version": toolkit.version().map(|version| version.to_string()),
            "reason": toolkit.reason(),
            "passed_over": Vec::from_iter(toolkit.passed_over().iter().map(ToString::to_string)),
            "include_dirs": Vec::from_iter(toolkit.include_dirs().iter().map(|folder| folder.to_string_lossy())),
            "libdevice": toolkit.libdevice().ok().map(Path::to_string_lossy),
        })),
        "libraries": libraries(compiler),
        "archs": Vec::from_iter(archs.iter().map(|number| format!("sm_{number}"))),
        "driver": driver_version.map(|version| version.to_string()),
        "driver_error": driver.as_ref().err().map(ToString::to_string),
        "gpus": Vec::from_iter(gpus.iter().map(|(name, arch)| json!({ "name": name, "arch": format!("sm_{arch}") }))),
        "opencl_error": opencl.as_ref().err().map(ToString::to_string),
        "opencl_devices": opencl.unwrap_or_default(),
        "problems": problems,
    })
}

fn libraries(compiler: &Compiler) -> [Value; 4] {
    let found = |version: rtc::Result<Version>, linkage: Linkage, path: Option<&Path>| {
        (version.ok(), linkage, path.map(Path::to_owned))
    };
    let path = |component| -> Result<&Path> { Ok(compiler.toolkit()?.library(component)?) };
    let nvvm = path(Component::Nvvm).and_then(|path| Ok(Nvvm::open(path)?));
    let nvfatbin = compiler.nvfatbin();
    let libraries: [(_, BuildInfo, Result<_>); 4] = [
        (
            Component::Nvrtc,
            Nvrtc::BUILD_INFO,
            compiler
                .nvrtc()
                .map(|it| found(it.version(), it.linkage(), it.path())),
        ),
        (
            Component::Nvvm,
            Nvvm::BUILD_INFO,
            nvvm.map(|it| found(it.version(), it.linkage(), it.path())),
        ),
        (
            Component::NvJitLink,
            NvJitLink::BUILD_INFO,
            compiler
                .nvjitlink()
                .map(|it| found(it.version(), it.linkage(), it.path())),
        ),
        (
            Component::NvFatbin,
            NvFatbin::BUILD_INFO,
            nvfatbin.map(|it| found(it.version(), it.linkage(), it.path())),
        ),
    ];
    libraries.map(|(component, build, library)| {
        let (found, error) = (library.as_ref().ok(), library.as_ref().err());
        // The compiler opens the toolkit's own file even if the dynamic loader has done so already.
        let linkage = found.map(|&(_, linkage, _)| {
            if build.linkage == Linkage::Shared {
                build.linkage
            } else {
                linkage
            }
        });
        json!({
            "name": component.to_string(),
            "version": found.and_then(|(version, ..)| Some(version.as_ref()?.to_string())),
            "linkage": linkage.map(|linkage| linkage.to_string()),
            "path": found.and_then(|(.., path)| Some(path.as_ref()?.to_string_lossy())),
            "fallback_reason": build.fallback_reason,
            "error": error.map(ToString::to_string),
        })
    })
}

fn gpus(driver: &Driver) -> rtc::Result<Vec<(String, u32)>> {
    let gpu = |ordinal| {
        let device = driver.device(ordinal)?;
        let capability = device.compute_capability()?;
        Ok((device.name()?, capability.major * 10 + capability.minor))
    };
    (0..driver.device_count()?).map(gpu).collect()
}

fn opencl_devices() -> rtc::Result<Vec<Value>> {
    let mut devices = Vec::new();
    for platform in OpenCl::new()?.platforms()? {
        for device in platform.devices().unwrap_or_default() {
            devices.push(json!({ "name": device.name()?, "platform": platform.name()?, "driver": device.driver_version()? }));
        }
    }
    Ok(devices)
}

fn gpu_problem(name: &str, arch: u32, supported: &[u32]) -> Option<String> {
    if supported.contains(&arch) {
        return None;
    }
    let remedy = if supported.first().is_some_and(|&oldest| arch < oldest) {
        "Use an older toolkit."
    } else {
        "It gets older PTX, which the driver compiles at each load. Use a newer toolkit."
    };
    Some(format!(
        "the toolkit does not support {name} (sm_{arch}).\n{remedy} {}",
        other_release_remedy()
    ))
}
