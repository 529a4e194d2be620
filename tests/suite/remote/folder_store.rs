//! What is shared and what is refused, with a folder as the store.

use std::fs;
use std::path::PathBuf;

use rtc_compiler::{Compiler, Cuda, Output, RemoteCache, Sweep};

use crate::support::*;

fn url_of(store: &Folder) -> String {
    let path = store.root().display().to_string().replace('\\', "/");
    format!("file:///{}", path.trim_start_matches('/'))
}

fn remote(store: &Folder) -> RemoteCache {
    RemoteCache::new(url_of(store))
}

fn compiler_on(node: &Folder, remote: RemoteCache) -> Compiler {
    let builder = with_workers().cache_dir(node.path("cache"));
    builder.remote_cache(remote).build().unwrap()
}

/// Compiles on a machine with an empty cache. Dropping its compiler waits for the upload.
fn on_new_node(remote: RemoteCache, request: &Cuda) -> Output {
    compiler_on(&Folder::new(), remote)
        .compile(request)
        .unwrap()
}

/// A request in its own checkout, whose header holds `value`.
fn checkout(node: &Folder, value: i64) -> Cuda {
    node.write("value.h", format!("#define VALUE {value}\n"));
    Cuda::file(node.write("k.cu", storing_source("#include \"value.h\"", "VALUE"))).arch(PTX_ARCH)
}

fn objects(store: &Folder, ending: &str) -> Vec<PathBuf> {
    let objects = files_under(store.root(), ending);
    assert!(!objects.is_empty(), "nothing was uploaded");
    objects
}

#[test]
fn another_checkout_hits_and_fills_its_own_cache() {
    let store = Folder::new();
    assert!(!on_new_node(remote(&store), &checkout(&Folder::new(), 1)).is_cached());
    let node = Folder::new();
    let request = checkout(&node, 1);
    let hit = compiler_on(&node, remote(&store))
        .compile(&request)
        .unwrap();
    assert!(hit.is_cached());
    assert_eq!(hit.diagnostics(), []);
    assert_eq!(hit.dependencies()[1], node.path("value.h"));
    assert!(node.cached().compile(&request).unwrap().is_cached());
}

#[test]
fn each_version_of_a_header_gets_its_own_result() {
    let store = Folder::new();
    for (value, is_hit) in [(1, false), (2, false), (1, true), (2, true)] {
        let output = on_new_node(remote(&store), &checkout(&Folder::new(), value));
        assert_eq!((stored(&output), output.is_cached()), (value, is_hit));
    }
}

#[test]
fn a_sweep_is_shared_variant_by_variant() {
    let source = "template <int N> __global__ void fill(int* v) { *v = N; }";
    let sweep = |last| {
        let sweep = Sweep::new(Cuda::new("fill.cu", source).arch(ARCH));
        sweep.instantiate("fill<{N}>").parameter("N", 1..=last)
    };
    let store = Folder::new();
    for (last, hits) in [(40, 0), (50, 40), (50, 50)] {
        let node = Folder::new();
        let compiler = compiler_on(&node, remote(&store));
        for variant in compiler.sweep(&sweep(last)).unwrap() {
            let symbol = format!("_Z4fillILi{}EEvPi", variant.position() + 1);
            assert_eq!(variant.symbol().unwrap(), symbol);
        }
        assert_eq!(compiler.stats().hits, hits);
    }
}

#[test]
fn a_read_only_node_uploads_nothing() {
    let store = Folder::new();
    on_new_node(remote(&store), &storing("", 1));
    let before = objects(&store, "");
    assert!(on_new_node(remote(&store).read_only(), &storing("", 1)).is_cached());
    on_new_node(remote(&store).read_only(), &storing("", 2));
    assert_eq!(objects(&store, ""), before);
}

#[test]
fn an_entry_without_the_nodes_secret_is_a_miss() {
    let request = storing("", 1);
    for (secret, is_hit) in [
        (Some("shared\n"), true),
        (Some("other"), false),
        (None, false),
    ] {
        let store = Folder::new();
        let writer = match secret {
            Some(secret) => remote(&store).secret(secret),
            None => remote(&store),
        };
        on_new_node(writer, &request);
        let output = on_new_node(remote(&store).secret("shared"), &request);
        assert_eq!(output.is_cached(), is_hit, "{secret:?}");
        assert_eq!(output.diagnostics().is_empty(), is_hit);
    }
}

#[cfg(unix)]
#[test]
fn a_folder_that_anyone_can_write_is_used_only_with_a_secret() {
    use std::os::unix::fs::PermissionsExt;

    for open_folder in ["parent", "parent/store", "parent/store/rtc-v3"] {
        let root = Folder::new();
        let store = || RemoteCache::new(format!("{}/parent/store", url_of(&root)));
        on_new_node(store(), &storing("", 1));
        let before = objects(&root, "");
        fs::set_permissions(root.path(open_folder), fs::Permissions::from_mode(0o777)).unwrap();

        let output = on_new_node(store(), &storing("", 1));
        assert!(!output.is_cached(), "{open_folder}");
        let causes = ["anyone can write", "RTC_REMOTE_CACHE_SECRET"];
        assert_has(&output.diagnostics()[0], &causes);
        on_new_node(store(), &storing("", 2));
        assert_eq!(objects(&root, ""), before);

        on_new_node(store().secret("shared"), &storing("", 2));
        assert!(on_new_node(store().secret("shared"), &storing("", 2)).is_cached());
    }
}

#[test]
fn a_query_or_a_fragment_that_would_be_dropped_is_refused() {
    for (ending, cause) in [("?a=b", "query"), ("#a", "fragment")] {
        let store = Folder::new();
        let url = format!("{}/store{ending}", url_of(&store));
        let output = on_new_node(RemoteCache::new(url), &storing("", 1));
        assert!(!store.path("store").exists());
        assert_has(&output.diagnostics()[0], &[cause]);
    }
}

#[test]
fn a_sound_object_under_another_name_is_a_miss() {
    for kind in [".manifest", ".result"] {
        let [store, other] = [1, 2].map(|value| {
            let store = Folder::new();
            on_new_node(remote(&store), &storing("", value));
            store
        });
        for result in objects(&other, ".result") {
            let name = result.strip_prefix(other.root()).unwrap();
            store.write(name.to_str().unwrap(), fs::read(&result).unwrap());
        }
        let own = objects(&store, kind);
        for object in own {
            fs::copy(&objects(&other, kind)[0], object).unwrap();
        }
        let output = on_new_node(remote(&store), &storing("", 1));
        assert_eq!((stored(&output), output.is_cached()), (1, false), "{kind}");
        assert_has(&output.diagnostics()[0], &["damaged"]);
    }
}

#[test]
fn a_damaged_object_is_a_miss_and_is_then_replaced() {
    let request = storing("", 1);
    for kind in [".manifest", ".result"] {
        let store = Folder::new();
        on_new_node(remote(&store), &request);
        fs::write(&objects(&store, kind)[0], "damaged").unwrap();
        let output = on_new_node(remote(&store), &request);
        assert_has(&output.diagnostics()[0], &["damaged"]);
        assert!(!output.is_cached());
        assert!(on_new_node(remote(&store), &request).is_cached());
    }
}

#[test]
fn it_works_within_an_async_runtime() {
    let store = Folder::new();
    let runtime = tokio::runtime::Builder::new_current_thread()
        .build()
        .unwrap();
    for is_hit in [false, true] {
        let output = runtime.block_on(async { on_new_node(remote(&store), &storing("", 1)) });
        assert_eq!(output.is_cached(), is_hit);
    }
}

#[test]
fn a_bundle_does_not_record_the_warning() {
    let node = Folder::new();
    let builder = with_workers().cache_dir(node.path("cache")).record_bundle();
    let compiler = builder
        .remote_cache(RemoteCache::new("file://["))
        .build()
        .unwrap();
    assert_has(
        &compiler.compile(storing("", 1)).unwrap().diagnostics()[0],
        &["URL is malformed"],
    );
    compiler.save_bundle(node.path("k.rtcb")).unwrap();
    let bundle = rtc_compiler::Bundle::open(node.path("k.rtcb")).unwrap();
    assert_eq!(bundle.entries().next().unwrap().output().diagnostics(), []);
}

#[test]
fn the_store_holds_no_source_line_and_a_hit_quotes_its_own_source() {
    let store = Folder::new();
    let request = storing("__device__ void f() { int unused; /* secret */ }", 1);
    let compiled = on_new_node(remote(&store), &request);
    assert_has(&compiled.diagnostics()[0], &["secret"]);
    for object in objects(&store, "") {
        assert_lacks(
            String::from_utf8_lossy(&fs::read(object).unwrap()),
            "secret",
        );
    }
    let hit = on_new_node(remote(&store), &request);
    assert!(hit.is_cached());
    assert_eq!(hit.diagnostics(), compiled.diagnostics());
    assert_eq!(hit.log(), compiled.log());
}
