//! The tests that run the real libraries. They are a target of the package in `cli`, since Cargo builds
//! a command only for the tests of its own package.
//!
//! An ignored test needs something that a machine may lack. Its path says what, so that
//! `scripts/test` can pick: `gpu`, `opencl`, `second_toolkit`, `released`, `valgrind`,
//! `long_run`, `against_nvcc`, `against_gcc`, `against_cuobjdump`, `minio`, `since_12_4`, `since_12_8`, `since_13_3`,
//! `links`, `make`, `ninja`, and two in `driver`.

mod against_gcc;
mod against_nvcc;
mod arch_lists;
mod bad_input;
mod bare_nvrtc;
mod build_script;
mod bundles;
mod cache;
mod carried_headers;
mod command;
mod cores;
mod device_runtime;
mod dialect;
mod differential;
mod facts;
mod foreign_ir;
mod gpu;
mod headers;
mod hints;
mod host_code;
mod host_libraries;
mod identity;
mod includes;
mod jobs;
mod layers;
mod library_headers;
mod linkers;
mod links;
mod maths;
mod minimal;
mod modes;
mod nvcc_options;
mod nvcc_preprocessor;
mod nvrtc;
mod nvvm;
mod opencl;
mod platforms;
mod precompiled;
mod predefined;
mod readme;
mod real_code;
mod relocation;
mod remote;
mod reports;
mod requests;
mod samples;
mod signatures;
mod staleness;
mod support;
mod sweeps;
mod sys;
mod text;
mod tile_ir;
mod toolkits;
mod traces;
mod warning_options;

// These look at processes through /proc, send them signals, or give them made-up libraries.
#[cfg(target_os = "linux")]
mod discovery;
#[cfg(target_os = "linux")]
mod driver;
#[cfg(target_os = "linux")]
mod driver_linker;
#[cfg(target_os = "linux")]
mod faults;
#[cfg(target_os = "linux")]
mod file_systems;
#[cfg(target_os = "linux")]
mod forks;
#[cfg(target_os = "linux")]
mod host;
#[cfg(target_os = "linux")]
mod released;
#[cfg(target_os = "linux")]
mod standing_still;
#[cfg(target_os = "linux")]
mod valgrind;
#[cfg(target_os = "linux")]
mod workers;
