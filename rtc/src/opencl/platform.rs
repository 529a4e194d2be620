use std::ffi::{CStr, c_char, c_void};
use std::path::Path;
use std::ptr;
use std::sync::{Arc, Mutex, PoisonError};

use rtc_loader::Library;

use super::functions::{self as cl, Functions, Handle, Status, info};
use crate::Result;
use crate::call::call;
use crate::strings::text;

/// ICD loaders and PoCL set themselves up in the first listing, which is not safe to race.
static LISTING: Mutex<()> = Mutex::new(());

/// The OpenCL ICD loader. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct OpenCl(Arc<Library<Functions>>);

/// One vendor's OpenCL.
#[derive(Clone, Debug)]
pub struct Platform {
    api: OpenCl,
    pub(super) raw: Id,
}

/// A device that programs are built for.
#[derive(Clone, Debug)]
pub struct Device {
    pub(super) api: OpenCl,
    pub(super) raw: Id,
}

/// An OpenCL handle that threads may share.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Id(pub(super) Handle);

// SAFETY: since OpenCL 1.1, every call that this module makes is thread-safe.
unsafe impl Send for Id {}
// SAFETY: likewise.
unsafe impl Sync for Id {}

impl OpenCl {
    /// Opens the system's ICD loader.
    pub fn new() -> Result<Self> {
        Ok(Self(Arc::new(Library::from_system()?)))
    }

    /// Opens the ICD loader in the file at `path`, which is trusted as a program is.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Ok(Self(Arc::new(Library::open(path)?)))
    }

    /// The installed platforms, of which there may be none.
    #[doc(alias = "clGetPlatformIDs")]
    pub fn platforms(&self) -> Result<Vec<Platform>> {
        // SAFETY: `list` passes an array with the room that it states.
        let ask = |room, ids, count| unsafe { call!(self, clGetPlatformIDs(room, ids, count)) };
        let found = list(cl::PLATFORM_NOT_FOUND, |room, ids, count| {
            keeping_icd_list(|| ask(room, ids, count))
        })?;
        Ok(found
            .into_iter()
            .map(|raw| Platform {
                api: self.clone(),
                raw: Id(raw),
            })
            .collect())
    }

    pub(super) fn devices(&self, handles: Vec<Handle>) -> Vec<Device> {
        handles
            .into_iter()
            .map(|raw| Device {
                api: self.clone(),
                raw: Id(raw),
            })
            .collect()
    }

    pub(super) fn functions(&self) -> &Functions {
        self.0.functions()
    }

    pub(super) fn error_name(&self, status: Status) -> String {
        cl::error_name(status.0)
    }
}

/// Some ICD loaders cut `OCL_ICD_FILENAMES` up where it lies, so that a child process would see only
/// the first driver. This puts the separators back.
fn keeping_icd_list<T>(call: impl FnOnce() -> T) -> T {
    unsafe extern "C" {
        fn getenv(name: *const c_char) -> *mut c_char;
    }
    // SAFETY: the result is null or a C string, which stays put unless unsafe code sets a variable.
    let list = unsafe { getenv(c"OCL_ICD_FILENAMES".as_ptr()) };
    // SAFETY: likewise.
    let before = (!list.is_null()).then(|| unsafe { CStr::from_ptr(list) }.to_owned());
    let result = call();
    for (index, &byte) in before
        .iter()
        .flat_map(|before| before.as_bytes())
        .enumerate()
    {
        // SAFETY: the byte is inside the string, and is written only if the loader has written it.
        unsafe {
            if list.add(index).read() == 0 {
                list.add(index).cast::<u8>().write(byte);
            }
        }
    }
    result
}

fn list(
    none_found: i32,
    ask: impl Fn(u32, *mut Handle, *mut u32) -> Result<()>,
) -> Result<Vec<Handle>> {
    let _listing = LISTING.lock().unwrap_or_else(PoisonError::into_inner);
    let mut count = 0;
    match ask(0, ptr::null_mut(), &mut count) {
        Err(error) if error.code() != Some(none_found) => return Err(error),
        Ok(()) if count > 0 => {}
        _ => return Ok(Vec::new()),
    }
    let mut handles = vec![ptr::null_mut(); count as usize];
    ask(count, handles.as_mut_ptr(), ptr::null_mut())?;
    Ok(handles)
}

impl Platform {
    /// The platform's name.
    #[doc(alias = "clGetPlatformInfo")]
    pub fn name(&self) -> Result<String> {
        self.text(cl::PLATFORM_NAME)
    }

    /// Its OpenCL version, followed by the vendor's own.
    pub fn version(&self) -> Result<String> {
        self.text(cl::PLATFORM_VERSION)
    }

    /// Its devices, of which there may be none.
    #[doc(alias = "clGetDeviceIDs")]
    pub fn devices(&self) -> Result<Vec<Device>> {
        // SAFETY: platforms never die, and `list` passes an array with the room that it states.
        let found = list(cl::DEVICE_NOT_FOUND, |room, ids, count| unsafe {
            call!(
                self.api,
                clGetDeviceIDs(self.raw.0, cl::DEVICE_TYPE_ALL, room, ids, count)
            )
        })?;
        Ok(self.api.devices(found))
    }

    fn text(&self, what: u32) -> Result<String> {
        // SAFETY: platforms never die, and `info` passes a buffer with the room that it states.
        info(0u8, |room, value, size| unsafe {
            call!(
                self.api,
                clGetPlatformInfo(self.raw.0, what, room, value, size)
            )
        })
        .map(text)
    }
}

impl Device {
    /// The device's name.
    #[doc(alias = "clGetDeviceInfo")]
    pub fn name(&self) -> Result<String> {
        self.info(0u8, cl::DEVICE_NAME).map(text)
    }

    /// Its maker.
    pub fn vendor(&self) -> Result<String> {
        self.info(0u8, cl::DEVICE_VENDOR).map(text)
    }

    /// Its OpenCL version, followed by the vendor's own.
    pub fn version(&self) -> Result<String> {
        self.info(0u8, cl::DEVICE_VERSION).map(text)
    }

    /// Its driver's version.
    pub fn driver_version(&self) -> Result<String> {
        self.info(0u8, cl::DRIVER_VERSION).map(text)
    }

    /// Its platform.
    pub fn platform(&self) -> Result<Platform> {
        let raw = self
            .info(ptr::null_mut(), cl::DEVICE_PLATFORM)?
            .first()
            .copied();
        let raw = raw.ok_or(crate::Error::EmptyOutput {
            function: "clGetDeviceInfo",
            reason: "the device has no platform",
        })?;
        Ok(Platform {
            api: self.api.clone(),
            raw: Id(raw),
        })
    }

    /// The `cl_device_id`.
    pub fn as_raw(&self) -> *mut c_void {
        self.raw.0
    }

    fn info<T: Clone>(&self, zero: T, what: u32) -> Result<Vec<T>> {
        // SAFETY: the device is live, and `info` passes a buffer with the room that it states.
        info(zero, |room, value, size| unsafe {
            call!(
                self.api,
                clGetDeviceInfo(self.raw.0, what, room, value, size)
            )
        })
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Device {}
