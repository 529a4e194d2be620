//! Tile kernels, which compile to Tile IR and to nothing else.

use rtc_compiler::{Cuda, Emit, ErrorKind, Nvvm};

use crate::support::*;

const TILE_KERNEL: &str = "extern \"C\" __tile_global__ void tile(int* v) { *v = 1; }\n";
const PLAIN_KERNEL: &str = "extern \"C\" __global__ void plain(int* v) { *v = 2; }\n";

fn request(source: &str) -> Cuda {
    Cuda::new("k.cu", source).arch(ARCH)
}

/// Whether the toolkit has tile kernels. If not, checks that asking for them says so.
fn has_tile_kernels() -> bool {
    if since(13, 3) {
        return true;
    }
    let result = in_process().compile(request(TILE_KERNEL).emit(Emit::TileIr));
    let error = fails_with(result, &["Tile IR needs CUDA 13.3"]);
    assert_eq!(error.kind(), ErrorKind::Unavailable);
    false
}

#[test]
fn a_tile_kernel_compiles_to_tile_ir_which_is_cached() {
    if has_tile_kernels() {
        let folder = Folder::new();
        let source = "#include <cuda_tile.h>\n\
                      template <int N> __tile_global__ void fill(int* v) { *v = N; }";
        let template = request(source).instantiate("fill<3>").emit(Emit::TileIr);
        fails_with(folder.cached().compile(&template), &["--std c++20"]);

        let template = template.dialect(rtc_compiler::Dialect::Cpp20);
        let output = folder.cached().compile(&template).unwrap();
        assert!(output.image().starts_with(b"\x7fTileIR\0"));
        assert_eq!(output.diagnostics(), []);
        let symbol = output.symbol("fill<3>").unwrap();
        assert_has(String::from_utf8_lossy(output.image()), &[symbol]);
        let hit = folder.cached().compile(&template).unwrap();
        assert!(hit.is_cached());
        assert_eq!(hit.image(), output.image());
    }
}

#[test]
fn a_tile_kernel_never_gives_an_empty_image() {
    if has_tile_kernels() {
        let tile = request(TILE_KERNEL);
        for request in [
            tile.clone(),
            tile.clone().default_device(true),
            tile.clone().option("-enable-tile"),
            tile.clone().option("-enable-tile").emit(Emit::Ptx),
            tile.clone().option("-enable-tile").emit(Emit::Fatbin),
            tile.clone().option("-tile-only"),
        ] {
            fails_with(in_process().compile(request), &["--emit tileir"]);
        }
    }
}

#[test]
fn tile_ir_is_never_empty() {
    if has_tile_kernels() {
        let template = "template <int N> __tile_global__ void fill(int* v) { *v = N; }";
        for source in [PLAIN_KERNEL, template] {
            let result = in_process().compile(request(source).emit(Emit::TileIr));
            fails_with(result, &["no `__tile_global__` kernel"]);
        }
    }
}

#[test]
fn a_source_with_both_kinds_of_kernel_loses_neither_in_silence() {
    if has_tile_kernels() {
        let compiler = in_process();
        let both = request(&format!("{TILE_KERNEL}{PLAIN_KERNEL}"));
        let tile_ir = both.clone().emit(Emit::TileIr);
        fails_with(compiler.compile(&tile_ir), &["plain", "-tile-only"]);
        let output = compiler.compile(tile_ir.option("-tile-only")).unwrap();
        assert_eq!(output.emit(), Emit::TileIr);

        let cubin = both.option("-enable-tile");
        let output = compiler.compile(&cubin).unwrap();
        assert_eq!(output.kernels(), ["plain"]);
        assert_has(&output.diagnostics()[0], &["tile kernels are left out"]);
        let output = compiler.compile(cubin.option("-simt-only")).unwrap();
        assert_eq!(output.diagnostics(), []);
    }
}

#[test]
fn turning_tile_code_on_does_not_fail_a_source_that_has_none() {
    if has_tile_kernels() {
        let template = request("template <int N> __global__ void k() {}").option("-enable-tile");
        assert_eq!(in_process().compile(template).unwrap().emit(), Emit::Cubin);
    }
}

#[test]
fn the_command_writes_tile_ir() {
    if has_tile_kernels() {
        let folder = Folder::new();
        folder.write("k.cu", TILE_KERNEL);
        let record = output_record(folder.command("compile k.cu --arch 80 --emit tileir"));
        assert_eq!(record["path"], "k.tilebc");
        let record = output_record(folder.command("compile k.cu --arch 80 -o other.tilebc"));
        assert_eq!(record["emit"], "tilebc");
    }
}

#[test]
fn only_cuda_gives_tile_ir() {
    let ir = Nvvm::new("sine.ll", sine()).arch(ARCH).emit(Emit::TileIr);
    fails_with(in_process().compile(ir), &["only CUDA C++"]);
}
