//! Serving as a worker from a constructor, so that a program need not call `init_workers`.
//!
//! The suite also compiles this file alone, as a shared library and with LTO, so it uses no other crate.

use std::ffi::{CStr, c_char, c_int, c_ulong, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, hint, ptr};

use super::protocol::BEFORE_MAIN_ARGUMENT;
use super::serve::{RUNNING_PROGRAM, serve_if_configured};

const AT_PHDR: c_ulong = 3;
const AT_SECURE: c_ulong = 23;

/// glibc's `Dl_info`.
#[repr(C)]
struct AddressInfo {
    file_name: *const c_char,
    file_base: *const c_void,
    symbol_name: *const c_char,
    symbol_address: *const c_void,
}

// SAFETY: these are glibc's signatures, and the two safe functions take any number.
unsafe extern "C" {
    safe fn getauxval(kind: c_ulong) -> c_ulong;
    safe fn _exit(status: c_int) -> !;
    fn dladdr(address: *const c_void, info: *mut AddressInfo) -> c_int;
}

static HAS_RUN: AtomicBool = AtomicBool::new(false);

/// The priority comes just after the one that `build-support` gives NVIDIA's static archives. The host's
/// constructors have none unless they ask for one, so they come later and never run in a worker.
///
/// This is not `#[used]`, since it would then draw NVIDIA's archives into programs that never compile.
// SAFETY: the section holds pointers to functions that glibc calls with the arguments of `main`.
#[unsafe(link_section = ".init_array.00201")]
static CONSTRUCTOR: unsafe extern "C" fn(c_int, *const *const c_char) = constructor;

/// Whether [`RUNNING_PROGRAM`], started with [`BEFORE_MAIN_ARGUMENT`], is certain not to reach its `main`.
pub(super) fn can_serve() -> bool {
    // This use is what keeps the constructor in the program.
    let address = hint::black_box(&raw const CONSTRUCTOR).addr();
    HAS_RUN.load(Ordering::Relaxed)
        && !is_privileged()
        && is_in_main_program()
        && is_in_executed_file(address)
}

/// An ordinary start must not allocate here, since the host's allocator may have a constructor too.
///
/// # Safety
/// `arguments` must point to `count` C strings.
unsafe extern "C" fn constructor(count: c_int, arguments: *const *const c_char) {
    HAS_RUN.store(true, Ordering::Relaxed);
    if count != 2 {
        return;
    }
    // SAFETY: there are two arguments.
    let argument = unsafe { CStr::from_ptr(*arguments.add(1)) };
    // A shared library's constructor runs inside the dynamic loader, where a worker could load nothing.
    if argument.to_bytes() != BEFORE_MAIN_ARGUMENT.as_bytes() || !is_in_main_program() {
        return;
    }
    // A worker loads any library that it is told to, so it would give its privileges to whoever started
    // it. A parent that has dropped its own can get here.
    if !is_privileged() {
        serve_if_configured();
    }
    // If `main` ran, it would compile, and start one more such process.
    _exit(1);
}

/// Whether starting the program gave it privileges, as set-uid and file capabilities do.
fn is_privileged() -> bool {
    getauxval(AT_SECURE) != 0
}

/// Whether this code is in the program that has `main`, and not in a shared library.
fn is_in_main_program() -> bool {
    let program_headers = ptr::without_provenance(getauxval(AT_PHDR) as usize);
    let program = base_of_file(program_headers);
    program.is_some() && program == base_of_file((&raw const CONSTRUCTOR).cast())
}

/// Where the file that holds `address` was loaded.
fn base_of_file(address: *const c_void) -> Option<*const c_void> {
    let mut info = AddressInfo {
        file_name: ptr::null(),
        file_base: ptr::null(),
        symbol_name: ptr::null(),
        symbol_address: ptr::null(),
    };
    // SAFETY: the call only compares the address, and writes nothing but the struct.
    let is_found = unsafe { dladdr(address, &mut info) } != 0;
    is_found.then_some(info.file_base)
}

/// Whether `address` is in the file that the kernel executed. That is another file if a program such as
/// `ld.so` loaded this one.
fn is_in_executed_file(address: usize) -> bool {
    let Ok(executed) = fs::read_link(RUNNING_PROGRAM) else {
        return false;
    };
    let Ok(mappings) = fs::read("/proc/self/maps") else {
        return false;
    };
    for line in String::from_utf8_lossy(&mappings).lines() {
        if let Some((start, rest)) = line.split_once('-')
            && let Some((end, _)) = rest.split_once(' ')
            && let Ok(start) = usize::from_str_radix(start, 16)
            && let Ok(end) = usize::from_str_radix(end, 16)
            && (start..end).contains(&address)
            && let Some(path_start) = line.find('/')
        {
            // Both paths get the same suffix once the file has been deleted.
            return line[path_start..] == executed.to_string_lossy();
        }
    }
    false
}
