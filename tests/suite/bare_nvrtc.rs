//! NVRTC called directly, as the reference for differential tests.
//!
//! Our crates only say where the toolkit's libraries are. The declarations and the calls here share
//! no code with them, so a fault of theirs cannot appear on both sides of a comparison.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::sync::LazyLock;
use std::{ptr, thread};

use libloading::{Library, Symbol};
use rtc::loader::Component;

use crate::support::toolkit;

const NVRTC_SUCCESS: c_int = 0;
/// NVRTC's front end overflows the 2 MiB stack of a test's thread on deeply nested code.
const STACK_BYTES: usize = 64 << 20;

type Program = *mut c_void;
type Strings = *const *const c_char;
type Create = unsafe extern "C" fn(
    *mut Program,
    *const c_char,
    *const c_char,
    c_int,
    Strings,
    Strings,
) -> c_int;
type Compile = unsafe extern "C" fn(Program, c_int, Strings) -> c_int;
type GetSize = unsafe extern "C" fn(Program, *mut usize) -> c_int;
type GetText = unsafe extern "C" fn(Program, *mut c_char) -> c_int;
type Destroy = unsafe extern "C" fn(*mut Program) -> c_int;

/// What NVRTC made of a program.
#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    Compiled { ptx: String, log: String },
    Failed { code: i32, log: String },
}

impl Outcome {
    /// Drops the PTX's `// callseq` comments. NVRTC 11.8 numbers them through the whole process, so
    /// they differ between two compiles of one source.
    pub fn without_call_numbers(self) -> Self {
        let Self::Compiled { ptx, log } = self else {
            return self;
        };
        let lines: Vec<_> = ptx
            .split('\n')
            .map(|line| line.split_once("// callseq").map_or(line, |(code, _)| code))
            .collect();
        Self::Compiled {
            ptx: lines.join("\n"),
            log,
        }
    }
}

/// Compiles with the toolkit's shared NVRTC. Each header is its name and then its text.
///
/// # Limits
///
/// - `nvrtcSetPCHHeapSize` must not overlap a compile, and this call does not take the lock with
///   which `rtc` sees to that. Call it inside `alone`, where no other test shares the process.
/// - Symbols of internal linkage can differ between two compiles, unless the options hold
///   `-frandom-seed`, which exists from 12.9 on.
pub fn bare(options: &[&str], name: &str, source: &[u8], headers: &[(&str, &str)]) -> Outcome {
    thread::scope(|scope| {
        thread::Builder::new()
            .stack_size(STACK_BYTES)
            .spawn_scoped(scope, || compile(options, name, source, headers))
            .unwrap()
            .join()
            .unwrap()
    })
}

fn compile(options: &[&str], name: &str, source: &[u8], headers: &[(&str, &str)]) -> Outcome {
    let name = CString::new(name).unwrap();
    let source = CString::new(source).unwrap();
    let options = c_strings(options.iter().copied());
    let header_names = c_strings(headers.iter().map(|&(name, _)| name));
    let header_texts = c_strings(headers.iter().map(|&(_, text)| text));

    let mut program = ptr::null_mut();
    // SAFETY: the type is the one in `nvrtc.h`, the strings end in NUL and outlive the program, and
    // both arrays have the length given.
    let code = unsafe {
        function::<Create>("nvrtcCreateProgram")(
            &mut program,
            source.as_ptr(),
            name.as_ptr(),
            headers.len().try_into().unwrap(),
            pointers(&header_texts).as_ptr(),
            pointers(&header_names).as_ptr(),
        )
    };
    assert_eq!(code, NVRTC_SUCCESS, "nvrtcCreateProgram");

    // SAFETY: the types are those in `nvrtc.h`, the program is live until the last call, and the
    // array has the length given.
    unsafe {
        let code = function::<Compile>("nvrtcCompileProgram")(
            program,
            options.len().try_into().unwrap(),
            pointers(&options).as_ptr(),
        );
        let log = fetch_text(program, "nvrtcGetProgramLog");
        let outcome = if code == NVRTC_SUCCESS {
            let ptx = fetch_text(program, "nvrtcGetPTX");
            Outcome::Compiled { ptx, log }
        } else {
            Outcome::Failed { code, log }
        };
        let code = function::<Destroy>("nvrtcDestroyProgram")(&mut program);
        assert_eq!(code, NVRTC_SUCCESS, "nvrtcDestroyProgram");
        outcome
    }
}

/// Calls `getter` and its partner, whose name ends in `Size`.
///
/// # Safety
///
/// `program` must be live, and the two functions must have the types `GetText` and `GetSize`.
unsafe fn fetch_text(program: Program, getter: &str) -> String {
    let mut size = 0;
    // SAFETY: the caller's promise.
    let code = unsafe { function::<GetSize>(&format!("{getter}Size"))(program, &mut size) };
    assert_eq!(code, NVRTC_SUCCESS, "{getter}Size");

    // The extra byte ends the text even if the size is 0.
    let mut bytes = vec![0u8; size + 1];
    // SAFETY: the caller's promise, and the buffer has the size that NVRTC asked for.
    let code = unsafe { function::<GetText>(getter)(program, bytes.as_mut_ptr().cast()) };
    assert_eq!(code, NVRTC_SUCCESS, "{getter}");
    CStr::from_bytes_until_nul(&bytes)
        .unwrap()
        .to_string_lossy()
        .into_owned()
}

/// # Safety
///
/// `T` must be the type of NVRTC's function `name`.
unsafe fn function<T>(name: &str) -> Symbol<'static, T> {
    static BUILTINS: LazyLock<Library> = LazyLock::new(|| open(Component::NvrtcBuiltins));
    static NVRTC: LazyLock<Library> = LazyLock::new(|| open(Component::Nvrtc));
    // NVRTC asks the dynamic loader for its builtins by name, which works once they are open.
    LazyLock::force(&BUILTINS);
    // SAFETY: the caller's promise.
    unsafe { NVRTC.get(name) }.unwrap()
}

fn open(component: Component) -> Library {
    // SAFETY: the initialisers are those of the toolkit under test, and a static is never closed.
    unsafe { Library::new(toolkit().library(component).unwrap()) }.unwrap()
}

fn c_strings<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<CString> {
    texts.map(|text| CString::new(text).unwrap()).collect()
}

fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).collect()
}
