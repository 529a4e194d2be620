//! `rtc inspect`.

use std::fs::File;

use serde_json::{Value, json};

use super::*;

fn folder_with_images() -> Folder {
    let folder = Folder::new();
    folder.write("k.cubin", CUBIN.file_contents());
    folder.write("k.ptx", PTX.file_contents());
    folder
}

fn record_of(report: &str, name: &str) -> Value {
    let report: Value = serde_json::from_str(report).unwrap();
    let mut kernels = report["kernels"].as_array().unwrap().iter();
    kernels
        .find(|kernel| kernel["name"] == name)
        .unwrap()
        .clone()
}

#[test]
fn the_json_has_every_fact() {
    let ran = folder_with_images().rtc("inspect k.cubin --json", 0);
    let name = "geo::fill<double, 3>";
    let expected = json!({
        "symbol": "_ZN3geo4fillIdLi3EEEvPT_S1_",
        "name": name,
        "arch": ARCH,
        "file": "k.cubin",
        "registers": CUBIN.facts_of(name).unwrap().registers.unwrap(),
        "shared_bytes": 0,
        "local_bytes": 0,
        "parameters": [{"offset": 0, "size": 8}, {"offset": 8, "size": 8}],
        "max_threads_per_block": null,
        "min_blocks_per_sm": null,
        "required_block_size": null,
        "required_cluster_size": null,
        "max_blocks_per_cluster": null,
        "spill_store_bytes": 0,
        "spill_load_bytes": 0,
    });
    assert_eq!(record_of(&ran.stdout, name), expected);
    assert_eq!(
        record_of(&ran.stdout, "static_shared")["shared_bytes"],
        1200
    );
    assert_eq!(record_of(&ran.stdout, "local_array")["local_bytes"], 2000);
}

#[test]
fn a_dash_reads_standard_input() {
    let folder = folder_with_images();
    let mut command = folder.command("inspect - --json");
    command.stdin(File::open(folder.path("k.ptx")).unwrap());
    let bounded = record_of(&run(&mut command, 0).stdout, "bounded");
    assert_eq!(bounded["registers"], Value::Null);
    assert_eq!(bounded["max_threads_per_block"], 128);
    assert_eq!(bounded["min_blocks_per_sm"], 2);
}

#[test]
fn the_table_has_a_row_for_each_kernel() {
    let folder = Folder::new();
    let ptx = ".version 7.8\n.target sm_80\n\
               .entry _Z1kfPi(.param .f32 a, .param .u64 b) .maxntid 256 { ret; }\n\
               .entry exact() .reqntid 8, 4 { ret; }";
    folder.write("k.ptx", ptx);
    assert_eq!(
        folder.rtc("inspect k.ptx", 0).stdout,
        "arch        registers  shared  local  spills  threads  parameters  kernel\n\
         compute_80  ?          ?       ?      ?       <=256    4,8         k (_Z1kfPi)\n\
         compute_80  ?          ?       ?      ?       8x4x1    -           exact\n"
    );
}

#[test]
fn a_damaged_or_missing_file_fails_and_is_named() {
    let folder = Folder::new();
    folder.write("half.cubin", &CUBIN.image()[..CUBIN.image().len() / 2]);
    let ran = folder.rtc("inspect half.cubin --json", 1);
    assert_has(ran.stderr, &["half.cubin: ", "cut short or damaged"]);
    assert_eq!(ran.stdout, "");
    let ran = folder.rtc("inspect absent.cubin", 1);
    assert_has(ran.stderr, &["cannot read absent.cubin"]);
}

#[test]
fn cubins_and_ptx_have_cluster_dimensions() {
    let folder = Folder::new();
    let mut source = "__global__ void __cluster_dims__(2, 3, 1) fixed() {}".to_owned();
    if since(12, 4) {
        source += "__global__ void __launch_bounds__(64, 1, 4) bounded() {}";
    }
    for arch in ["sm_90", "compute_90"] {
        folder.write("k", compile(Cuda::new("k.cu", &*source).arch(arch)).image());
        let report = folder.rtc("inspect k --json", 0).stdout;
        let fixed = record_of(&report, "fixed");
        assert_eq!(fixed["required_cluster_size"], json!([2, 3, 1]), "{arch}");
        if since(12, 4) {
            let bounded = record_of(&report, "bounded");
            assert_eq!(bounded["max_blocks_per_cluster"], 4, "{arch}");
        }
        assert_has(folder.rtc("inspect k", 0).stdout, &["cluster", " 2x3x1 "]);
    }
}

#[test]
fn several_files_are_told_apart() {
    let folder = folder_with_images();
    let report = folder.rtc("inspect k.cubin k.ptx --json", 0).stdout;
    let report: Value = serde_json::from_str(&report).unwrap();
    let kernels = report["kernels"].as_array().unwrap();
    assert_eq!(kernels.len(), 2 * CUBIN.kernels().len());
    for kernel in kernels {
        assert_eq!(kernel["file"] == "k.cubin", kernel["arch"] == ARCH);
    }
    let alone = |name| folder.rtc(&format!("inspect {name}"), 0).stdout;
    assert_eq!(
        folder.rtc("inspect k.cubin k.ptx", 0).stdout,
        format!("k.cubin:\n{}\nk.ptx:\n{}", alone("k.cubin"), alone("k.ptx"))
    );
}

#[test]
fn a_bad_file_does_not_hide_the_others() {
    let folder = folder_with_images();
    folder.write("empty", "");
    let ran = folder.rtc("inspect absent k.ptx empty", 1);
    assert_has(ran.stdout, &["k.ptx:", "bounded"]);
    assert_has(ran.stderr, &["cannot read absent", "empty: "]);
}
