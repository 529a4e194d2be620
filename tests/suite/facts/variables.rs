//! The variables of an image.

use rtc_compiler::{Emit, Link};
use serde_json::Value;

use super::*;
use crate::linkers::{nvfatbin, nvjitlink};

const SOURCE: &str = r#"
__device__ int counter;
__constant__ float table[5];
__managed__ double shared_with_host = 3;
namespace geo { __device__ short origin[3] = {1, 2, 3}; }
extern "C" __global__ void k(double* p) {
    __shared__ double tile[8];
    tile[counter++] = sin(*p) * table[geo::origin[1]] + shared_with_host;
    printf("%f", tile[3]);
}"#;

const LISTS: &str = ".version 7.8\n.target sm_80\n.address_size 64
.visible .global .u32 a, b[2] = {1, 2}, c = 3, d[][2] = {{1, 2}, {3, 4}, {5, 6}}, e[2][3];
.visible .const .v2 .f64 f, g[] = {{1.0, 2.0}};
.global .texref texture;
.visible .entry k() { ret; }";

/// Each variable's name, memory and size.
fn variables(image: &[u8]) -> Vec<String> {
    let folder = Folder::new();
    folder.write("k", image);
    let report: Value = serde_json::from_str(&folder.rtc("inspect k --json", 0).stdout).unwrap();
    let mut found = Vec::new();
    for variable in report["variables"].as_array().unwrap() {
        let name = variable["name"].as_str().unwrap();
        let memory = variable["memory"].as_str().unwrap();
        found.push(format!("{name} {memory} {}", variable["bytes"]));
    }
    found
}

#[test]
fn each_kind_of_image_has_the_variables_of_its_source() {
    let expected = [
        "geo::origin global 6",
        "counter global 4",
        "shared_with_host managed 8",
        "table constant 20",
    ];
    let request = Cuda::new("k.cu", SOURCE);
    let mut requests = vec![
        request.clone().arch(PTX_ARCH),
        request.clone().arch(ARCH).debug(true),
        request.clone().arch(ARCH).relocatable(true),
    ];
    for arch in arch_of_each_layout() {
        requests.push(request.clone().arch(arch));
    }
    if nvfatbin().is_some() {
        requests.push(request.arch(ARCH).emit(Emit::Fatbin));
    }
    for request in requests {
        assert_eq!(variables(compile(request).image()), expected);
    }
}

#[test]
fn one_declaration_in_ptx_may_have_several_variables() {
    let expected = [
        "a global 4",
        "b global 8",
        "c global 4",
        "d global 24",
        "e global 24",
        "f constant 16",
        "g constant 16",
    ];
    assert_eq!(variables(LISTS.as_bytes()), expected);
    if nvjitlink().is_some() {
        let cubin = compile(Link::new().image("k.ptx", LISTS).arch(ARCH));
        assert_eq!(variables(cubin.image()), expected);
    }
}

#[test]
fn the_table_lists_variables_after_kernels() {
    let folder = Folder::new();
    let ptx = ".version 7.8\n.target sm_80\n.global .b8 _ZN3geo4hugeE[5000000000];";
    folder.write("k.ptx", ptx);
    assert_eq!(
        folder.rtc("inspect k.ptx", 0).stdout,
        "k.ptx has no kernels\n\n\
         arch        memory  bytes       variable\n\
         compute_80  global  5000000000  geo::huge (_ZN3geo4hugeE)\n"
    );
}
