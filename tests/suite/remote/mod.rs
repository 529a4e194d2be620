//! The remote cache. Every server here is one that the test starts, on loopback.

#[cfg(feature = "remote")]
mod bad_stores;
#[cfg(feature = "remote")]
mod folder_store;
#[cfg(feature = "remote")]
mod http_server;
#[cfg(feature = "remote")]
mod minio;
#[cfg(feature = "remote")]
mod providers;

use rtc_compiler::{ErrorKind, RemoteCache};

use crate::support::*;

#[test]
fn malformed_settings_are_errors_that_quote_no_secret() {
    for (remote, cause) in [
        (
            RemoteCache::new("user:hunter2@host/cache"),
            "must start with s3://",
        ),
        (RemoteCache::new("file:///cache").secret(" \n"), "is empty"),
    ] {
        let error = fails_with(with_workers().remote_cache(remote).build(), &[cause]);
        assert_eq!(error.kind(), ErrorKind::Input);
        assert_lacks(error, "hunter2");
    }
}

#[test]
fn a_compiler_with_a_remote_cache_may_cross_catch_unwind() {
    let folder = Folder::new();
    let builder = with_workers().cache_dir(folder.root());
    let compiler = builder
        .remote_cache(RemoteCache::new("file:///absent"))
        .build()
        .unwrap();
    let status = std::panic::catch_unwind(|| compiler.remote_cache_status());
    assert_eq!(status.unwrap().unwrap().url, "file:///absent");
}

#[test]
fn debug_output_has_no_secret() {
    let folder = Folder::new();
    let remote = RemoteCache::new("http://user:hunter2@127.0.0.1/cache").secret("hunter2");
    let builder = with_workers().cache_dir(folder.root()).remote_cache(remote);
    let text = format!("{builder:?} {:?}", builder.clone().build().unwrap());
    assert_has(&text, &["127.0.0.1/cache"]);
    assert_lacks(&text, "hunter2");
    assert_lacks(&text, "104, 117, 110");
}

#[cfg(not(feature = "remote"))]
#[test]
fn a_build_without_the_feature_says_so_once() {
    let folder = Folder::with_samples(&["saxpy.cu", "callee.cu"]);
    let mut command = folder.command("compile saxpy.cu callee.cu --arch 80");
    let stderr = run(command.env("RTC_REMOTE_CACHE", "file:///cache"), 0).stderr;
    assert_eq!(stderr.matches("without the feature `remote`").count(), 1);
}
