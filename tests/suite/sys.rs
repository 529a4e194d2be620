//! The `-sys` crates, and the raw handles that `rtc` lends to their functions.

use std::ffi::CStr;
use std::fmt::Debug;
use std::process::Command;
use std::ptr;

use rtc::loader::Table;
use rtc::nvrtc::sys::{self as nvrtc_sys, nvrtcResult};
use rtc::nvvm::sys::{self as nvvm_sys, nvvmResult};
use rtc::{InputKind, Linkage, Version, nvfatbin, nvjitlink, nvvm};

use crate::linkers::{nvfatbin, nvjitlink, relocatable};
use crate::support::*;

#[test]
fn a_status_prints_its_c_name() {
    assert_eq!(
        format!("{:?}", nvrtcResult(11)),
        "NVRTC_ERROR_INTERNAL_ERROR"
    );
    assert_eq!(
        rtc::link::sys::CUresult(100).to_string(),
        "CUDA_ERROR_NO_DEVICE"
    );
    assert_eq!(format!("{:?}", nvrtcResult(9999)), "nvrtcResult(9999)");
}

#[test]
fn a_function_that_the_library_lacks_has_a_status_of_its_own() {
    let compiled = thin("saxpy.cu", &[]);
    // No release has both.
    let missing = if since(13, 0) {
        nvrtc_sys::nvrtcGetNVVMSize
    } else {
        nvrtc_sys::nvrtcGetTileIRSize
    };
    // SAFETY: the program is live, and the pointer is valid for writes.
    let status = unsafe { missing(compiled.as_raw(), &mut 0) };
    assert_eq!(status, nvrtcResult::FUNCTION_NOT_FOUND);
    // SAFETY: any status may be asked for, and the answer is a static string.
    let text = unsafe { CStr::from_ptr(nvrtc_sys::nvrtcGetErrorString(status)) };
    assert_has(text.to_string_lossy(), &["lacks the function"]);
}

#[test]
fn a_missing_library_has_a_status_of_its_own() {
    let empty = Folder::new();
    let without_toolkit = |command: &mut Command| {
        command.env("CUDA_HOME", empty.root());
    };
    alone(without_toolkit, || {
        let expected = match nvvm_sys::BUILD_INFO.linkage {
            Linkage::Load => nvvmResult::LIBRARY_NOT_FOUND,
            _ => nvvmResult::NVVM_SUCCESS,
        };
        // SAFETY: both pointers are valid for writes.
        assert_eq!(unsafe { nvvm_sys::nvvmVersion(&mut 0, &mut 0) }, expected);
    });
}

#[test]
fn the_crates_own_statuses_have_a_text() {
    use rtc::link::sys::{CUresult, cuGetErrorName, cuGetErrorString};

    // SAFETY: any status may be asked for, and the answer is a static string.
    let text = unsafe {
        CStr::from_ptr(nvrtc_sys::nvrtcGetErrorString(
            nvrtcResult::LIBRARY_NOT_FOUND,
        ))
    };
    assert_eq!(text, c"the library was not found");

    for function in [cuGetErrorName, cuGetErrorString] {
        let mut text = ptr::null();
        // SAFETY: the pointer is valid for writes.
        let status = unsafe { function(CUresult::FUNCTION_NOT_FOUND, &mut text) };
        assert_eq!(status, CUresult::CUDA_SUCCESS);
        // SAFETY: the call succeeded, so this is a static string.
        assert_eq!(unsafe { CStr::from_ptr(text) }, c"FUNCTION_NOT_FOUND");
    }
}

#[test]
fn each_function_is_in_the_releases_that_its_doc_names() {
    check_releases(nvrtc().functions());
    check_releases(nvvm::Nvvm::new().unwrap().functions());
    if let Some(library) = nvjitlink() {
        check_releases(library.functions());
    }
    if let Some(library) = nvfatbin() {
        check_releases(library.functions());
    }
}

fn check_releases<T: Table + Debug>(functions: &T) {
    check_releases_up_to(functions, nvrtc().version().unwrap());
}

fn check_releases_up_to<T: Table + Debug>(functions: &T, release: Version) {
    let since = |major, minor| release >= Version::new(major, minor);
    let listing = format!("{functions:?}");
    let (_, fields) = listing.split_once("{ ").unwrap();
    for field in fields.split(", ") {
        let (name, pointer) = field.split_once(": ").unwrap();
        let is_promised = match T::releases_with(name) {
            "CUDA 11 and 12" => !since(13, 0),
            releases => {
                let first = releases.split(' ').nth(1).unwrap();
                let (major, minor) = first.split_once('.').unwrap();
                since(major.parse().unwrap(), minor.parse().unwrap())
            }
        };
        // CUDA 13.2 exports these, although its header does not declare them.
        if name.starts_with("nvJitLinkGetLinkedLTOIR") && since(13, 2) && !is_promised {
            continue;
        }
        assert_eq!(pointer.starts_with("Some"), is_promised, "{name}");
    }
}

#[test]
fn an_nvrtc_program_lends_its_handle() {
    let program = rtc::nvrtc::Program::new(&nvrtc(), source("templates.cu"), None, &[]).unwrap();
    let expression = c"&geo::gravity";
    // SAFETY: the program is live, and the string is static.
    let status =
        unsafe { nvrtc_sys::nvrtcAddNameExpression(program.as_raw(), expression.as_ptr()) };
    assert_eq!(status, nvrtcResult::NVRTC_SUCCESS);
    let compiled = program.compile(&[]).unwrap();
    assert_eq!(
        compiled.lowered_name("&geo::gravity").unwrap(),
        "_ZN3geo7gravityE"
    );

    let mut size = 0;
    // SAFETY: the program is live, and the pointer is valid for writes.
    unsafe { nvrtc_sys::nvrtcGetPTXSize(compiled.as_raw(), &mut size) };
    assert_eq!(size, compiled.ptx().unwrap().len() + 1);
}

#[test]
fn an_nvvm_program_lends_its_handle() {
    let ir = sine();
    let program = nvvm::Program::new(&nvvm::Nvvm::new().unwrap()).unwrap();
    // SAFETY: the program is live, and the text outlives it.
    let status = unsafe {
        nvvm_sys::nvvmAddModuleToProgram(
            program.as_raw(),
            ir.as_ptr().cast(),
            ir.len(),
            ptr::null(),
        )
    };
    assert_eq!(status, nvvmResult::NVVM_SUCCESS);
    let compiled = program.compile(&[]).unwrap();

    let mut size = 0;
    // SAFETY: the program is live, and the pointer is valid for writes.
    unsafe { nvvm_sys::nvvmGetCompiledResultSize(compiled.as_raw(), &mut size) };
    assert_eq!(size, compiled.result().unwrap().len());
}

#[test]
fn a_link_lends_its_handle() {
    use nvjitlink::sys::*;

    let Some(library) = nvjitlink() else { return };
    let cubin = relocatable("saxpy.cu", InputKind::Cubin, 80);
    let mut linker = nvjitlink::Linker::new(&library, &["-arch=sm_80"]).unwrap();
    let kind = nvJitLinkInputType::NVJITLINK_INPUT_CUBIN;
    // SAFETY: the handle is live, and the cubin and its name outlive it.
    let status = linker.with_raw(|handle| unsafe {
        nvJitLinkAddData(
            handle,
            kind,
            cubin.as_ptr().cast(),
            cubin.len(),
            c"raw".as_ptr(),
        )
    });
    assert_eq!(status.unwrap(), nvJitLinkResult::NVJITLINK_SUCCESS);
    let linked = linker.complete().unwrap();

    let mut size = 0;
    // SAFETY: the handle is live, and the pointer is valid for writes.
    let status =
        linked.with_raw(|handle| unsafe { nvJitLinkGetLinkedCubinSize(handle, &mut size) });
    assert_eq!(status.unwrap(), nvJitLinkResult::NVJITLINK_SUCCESS);
    assert_eq!(size, linked.cubin().unwrap().len());
}

#[test]
fn a_link_that_lent_its_handle_but_got_no_input_gives_an_empty_cubin() {
    let Some(library) = nvjitlink() else { return };
    let mut linker = nvjitlink::Linker::new(&library, &["-arch=sm_80"]).unwrap();
    linker.with_raw(|_| ()).unwrap();
    let cubin = linker.complete().unwrap().cubin().unwrap();
    assert_eq!(InputKind::detect(&cubin), Some(InputKind::Cubin));
}

#[test]
fn a_fatbin_lends_its_handle() {
    let Some(library) = nvfatbin() else { return };
    let fatbin = nvfatbin::Fatbin::new(&library, &[]).unwrap();
    let cubin = relocatable("saxpy.cu", InputKind::Cubin, 80);
    // SAFETY: the handle is live, and the cubin and the strings outlive it.
    let status = unsafe {
        nvfatbin::sys::nvFatbinAddCubin(
            fatbin.as_raw(),
            cubin.as_ptr().cast(),
            cubin.len(),
            c"80".as_ptr(),
            c"saxpy".as_ptr(),
        )
    };
    assert_eq!(status, nvfatbin::sys::nvFatbinResult::NVFATBIN_SUCCESS);
    assert!(fatbin.finish().unwrap().len() > cubin.len());
}

#[test]
fn a_library_gives_any_symbol_however_it_is_linked() {
    type GetVersion = unsafe extern "C" fn(*mut i32, *mut i32) -> nvrtcResult;

    let library = nvrtc_sys::library().unwrap();
    let mut major = 0;
    // SAFETY: that is the function's signature, and both pointers are valid for writes.
    let status =
        unsafe { library.symbol::<GetVersion>("nvrtcVersion").unwrap()(&mut major, &mut 0) };
    assert_eq!(status, nvrtcResult::NVRTC_SUCCESS);
    assert_eq!(major.unsigned_abs(), nvrtc().version().unwrap().major);

    for name in ["nvrtcNoSuchFunction", "nvrtcVersion\0and more", ""] {
        // SAFETY: any address is a valid raw pointer.
        let address = unsafe { library.symbol::<*const u8>(name) };
        assert_eq!(address, None, "{name:?}");
    }
}

mod gpu {
    use std::ffi::c_void;

    use rtc::link::Driver;
    use rtc::link::sys::*;

    use super::*;

    #[track_caller]
    fn check(status: CUresult) {
        assert_eq!(status, CUresult::CUDA_SUCCESS);
    }

    #[test]
    #[ignore = "needs a GPU"]
    fn each_driver_function_is_in_the_releases_that_its_doc_names() {
        let driver = Driver::new().unwrap();
        check_releases_up_to(driver.functions(), driver.version().unwrap());
    }

    #[test]
    #[ignore = "needs a GPU, with a driver for CUDA 12 or later"]
    fn the_driver_gives_a_function_that_the_crate_lacks() {
        Driver::new().unwrap();
        let mut address = ptr::null_mut();
        let name = c"cuEventCreate".as_ptr();
        // SAFETY: the name ends in NUL, the pointer is valid for writes, and the last may be null.
        check(unsafe { cuGetProcAddress(name, &mut address, 12000, 0, ptr::null_mut()) });
        assert!(!address.is_null());
        // SAFETY: any address is a valid raw pointer.
        let symbol = unsafe { library().unwrap().symbol::<*mut c_void>("cuEventCreate") };
        assert!(symbol.is_some());
    }

    #[test]
    #[ignore = "needs a GPU, with a driver for CUDA 12.4 or later"]
    fn a_librarys_kernel_is_queried_and_launched_with_attributes() {
        let source = "extern \"C\" __global__ void k(char add, int* v) { v[threadIdx.x] += add; }";
        let output = in_process()
            .compile(rtc_compiler::Cuda::new("k.cu", source))
            .unwrap();
        let mut context = ptr::null_mut();
        let mut library = ptr::null_mut();
        let mut kernel = ptr::null_mut();
        let mut function = ptr::null_mut();
        let mut array = 0;
        let mut values = [0i32; 4];
        // SAFETY: the image is whole, each handle is live, the array has four ints as `values` does,
        // and the arguments are the kernel's. All zeros is a valid launch attribute.
        unsafe {
            check(cuInit(0));
            check(cuDevicePrimaryCtxRetain(&mut context, 0));
            check(cuCtxSetCurrent(context));
            let image = output.image().as_ptr().cast();
            check(cuLibraryLoadData(
                &mut library,
                image,
                ptr::null_mut(),
                ptr::null_mut(),
                0,
                ptr::null_mut(),
                ptr::null_mut(),
                0,
            ));
            check(cuLibraryGetKernel(&mut kernel, library, c"k".as_ptr()));
            check(cuKernelGetFunction(&mut function, kernel));

            let mut offset = 0;
            check(cuKernelGetParamInfo(kernel, 1, &mut offset, &mut 0));
            assert_eq!(offset, 8);
            let mut registers = 0;
            let attribute = CUfunction_attribute::CU_FUNC_ATTRIBUTE_NUM_REGS;
            check(cuFuncGetAttribute(&mut registers, attribute, function));
            assert_eq!(
                Some(registers.unsigned_abs()),
                output.facts_of("k").unwrap().registers
            );

            check(cuMemAlloc(&mut array, size_of_val(&values)));
            check(cuMemsetD32(array, 40, values.len()));
            let mut cooperative: CUlaunchAttribute = std::mem::zeroed();
            cooperative.id = CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
            cooperative.value.cooperative = 1;
            let config = CUlaunchConfig {
                gridDimX: 1,
                gridDimY: 1,
                gridDimZ: 1,
                blockDimX: 3,
                blockDimY: 1,
                blockDimZ: 1,
                sharedMemBytes: 0,
                hStream: ptr::null_mut(),
                attrs: &mut cooperative,
                numAttrs: 1,
            };
            let mut add = 2u8;
            let mut arguments = [(&raw mut add).cast(), (&raw mut array).cast()];
            check(cuLaunchKernelEx(
                &config,
                function,
                arguments.as_mut_ptr(),
                ptr::null_mut(),
            ));
            check(cuMemcpyDtoH(
                values.as_mut_ptr().cast(),
                array,
                size_of_val(&values),
            ));
            check(cuMemFree(array));
            check(cuLibraryUnload(library));
            check(cuDevicePrimaryCtxRelease(0));
        }
        assert_eq!(values, [42, 42, 42, 40]);
    }
}
