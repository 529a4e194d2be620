//! `rtc sweep`.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const SOURCE: &str = r#"
template <int Block, class T> __global__ void reverse(T* v) {
    static_assert(Block != 13, "unlucky");
    __shared__ T tile[Block];
    int unused;
    tile[threadIdx.x] = v[threadIdx.x];
    __syncthreads();
    v[threadIdx.x] = tile[Block - 1 - threadIdx.x];
}
template <class A, class B> struct pair { A a; B b; };
"#;

fn sweep(folder: &Folder, arguments: &str, status: i32) -> Ran {
    folder.write("k.cu", SOURCE);
    let common = "sweep k.cu --arch sm_80 --out-dir out --instantiate reverse<{B},{T}>";
    folder.rtc(&format!("{common} {arguments}"), status)
}

/// The objects of type `variant`, in the sweep's order.
fn variants(ran: &Ran) -> Vec<Value> {
    let mut records = ran.json_lines();
    records.retain(|record| record["type"] == "variant");
    records.sort_by_key(|record| record["position"].as_u64());
    records
}

#[test]
fn each_variant_has_an_object_whose_path_holds_its_kernel() {
    let folder = Folder::new();
    let arguments = "--param B=32,13,1<<6 --param T=char,pair<int,int> --message-format json";
    let records = variants(&sweep(&folder, arguments, 1));
    assert_eq!(records.len(), 6);
    assert_eq!(
        records[5]["parameters"],
        json!({"B": "1<<6", "T": "pair<int,int>"})
    );
    for (record, bytes) in records.iter().zip([32, 256, 0, 0, 64, 512]) {
        if bytes == 0 {
            assert_has(&record["error"], &["unlucky"]);
            assert_eq!(record["kind"], "compile");
            assert_eq!(record.get("symbol"), None);
            continue;
        }
        let image = fs::read(folder.path(record["path"].as_str().unwrap())).unwrap();
        let kernels = rtc_compiler::inspect(&image).unwrap();
        let own = kernels
            .iter()
            .find(|kernel| record["symbol"] == kernel.symbol);
        assert_eq!(record["registers"], own.unwrap().registers.unwrap());
        assert_eq!(record["shared_bytes"], bytes);
        assert_eq!(record["cached"], false);
        assert_eq!(record.get("error"), None);
    }

    let wider = "--variant B=32,T=char --variant T=short,B=32 --message-format json";
    let again = variants(&sweep(&folder, wider, 0));
    assert_eq!([&again[0]["cached"], &again[1]["cached"]], [true, false]);
    assert_eq!(again[0]["path"], records[0]["path"]);
}

#[test]
fn a_person_gets_a_table_and_each_warning_once() {
    let folder = Folder::new();
    let ran = sweep(&folder, "--param B=32,13,64,96 --param T=int -j 2", 1);
    let rows: Vec<Vec<_>> = ran
        .stdout
        .lines()
        .map(|line| line.split_whitespace().collect())
        .collect();
    assert_eq!(rows.len(), 5);
    assert_eq!(rows[0][..4], ["B", "T", "registers", "shared"]);
    assert_eq!([rows[3][0], rows[3][3], rows[3][5]], ["64", "256", "no"]);
    assert_has(rows[2].join(" "), &["13 int", "error:", "unlucky"]);
    assert_eq!(
        ran.stderr.matches("never referenced").count(),
        1,
        "{}",
        ran.stderr
    );
}

#[test]
fn variants_that_share_an_image_share_its_file() {
    let folder = Folder::new();
    sweep(&folder, "--param B=1,2,3,4 --param T=int -j 1", 0);
    assert_eq!(files_under(&folder.path("out"), ".cubin").len(), 1);
}

#[test]
fn wrong_usage_is_named_and_compiles_nothing() {
    let folder = Folder::new();
    for (arguments, message) in [
        ("", "needs a --param"),
        ("--param B", "NAME=VALUE"),
        ("--param B=1,,2", "a value is empty"),
        ("--param B=1<2,3", "not closed"),
        ("--param B=1", "no parameter T"),
        ("--param B=1 --param T=int --param B=2", "B is given twice"),
        ("--param B=1 --instantiate other", "one --instantiate"),
        ("--param B=1 --depfile k.d", "not for a sweep"),
    ] {
        assert_has(sweep(&folder, arguments, 2).stderr, &[message]);
    }
    assert!(folder.entries().is_empty());
}

#[test]
fn an_image_that_cannot_be_written_fails_its_variants() {
    let folder = Folder::new();
    folder.write("out", "a file");
    let ran = sweep(
        &folder,
        "--param B=1,2 --param T=int --message-format json",
        1,
    );
    let kinds: Vec<_> = variants(&ran)
        .iter()
        .map(|record| record["kind"].clone())
        .collect();
    assert_eq!(kinds, ["io", "io"]);
}
