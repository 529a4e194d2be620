//! Each provider's URL and variables. The server is a stand-in; `minio` has a real one.

use std::process::Command;

use super::http_server::{HttpServer, Manner, command_with_remote};
use crate::support::*;

type Variables<'a> = &'a [(&'a str, &'a str)];

const COMPILE: &str = "compile saxpy.cu --arch 80";

/// A command whose every endpoint is `store`, and whose every metadata service is `metadata`.
fn command(node: &Folder, url: &str, store: &HttpServer, metadata: &HttpServer) -> Command {
    let mut command = command_with_remote(node, COMPILE, url);
    command
        .env("AWS_ENDPOINT_URL", store.url())
        .env("GOOGLE_BASE_URL", store.url())
        .env("AZURE_STORAGE_ENDPOINT", store.url())
        .env("AZURE_STORAGE_ACCOUNT_NAME", "account")
        .envs(["AWS", "GOOGLE", "AZURE"].map(|provider| (format!("{provider}_ALLOW_HTTP"), "true")))
        .env("AWS_METADATA_ENDPOINT", metadata.url())
        .env("GCE_METADATA_HOST", &metadata.address)
        .env("GCE_METADATA_IP", &metadata.address)
        .env("AZURE_MSI_ENDPOINT", metadata.url());
    command
}

#[test]
fn each_provider_shares_results_with_its_own_credentials() {
    let aws_keys = [
        ("AWS_ACCESS_KEY_ID", "id"),
        ("AWS_SECRET_ACCESS_KEY", "key"),
    ];
    let cases: [(&str, Variables, &str); 7] = [
        ("s3://bucket/p", &aws_keys, "Credential=id/"),
        (
            "s3://bucket/p",
            &[("AWS_SKIP_SIGNATURE", "true")],
            "/bucket/p/rtc-v3/",
        ),
        (
            "gs://bucket/p",
            &[("GOOGLE_BEARER_TOKEN", "token")],
            "Bearer token",
        ),
        (
            "gs://bucket/p",
            &[("GOOGLE_SKIP_SIGNATURE", "true")],
            "/bucket/p",
        ),
        (
            "az://container/p",
            &[("AZURE_STORAGE_ACCOUNT_KEY", "a2V5")],
            "SharedKey account:",
        ),
        (
            "az://container/p",
            &[("AZURE_SKIP_SIGNATURE", "true")],
            "/container/p/rtc-v3/",
        ),
        ("http://user:hunter2@STORE/p", &[], "Basic dXNlcjpodW50ZXIy"),
    ];
    let metadata = HttpServer::start(Manner::Fails(404));
    for (url, variables, in_request) in cases {
        let store = HttpServer::start(Manner::Sound);
        let url = url.replace("STORE", &store.address);
        for is_hit in [false, true] {
            let node = Folder::with_samples(&["saxpy.cu"]);
            let mut command = command(&node, &url, &store, &metadata);
            let stderr = run(command.envs(variables.iter().copied()), 0).stderr;
            assert_lacks(&stderr, "warning");
            assert_eq!(stderr.contains("cached"), is_hit, "{url}: {stderr}");
        }
        assert_has(&store.requests()[0], &[in_request]);
    }
    assert_eq!(metadata.requests(), [""; 0]);
}

#[test]
fn with_no_credentials_no_metadata_service_is_asked() {
    let store = HttpServer::start(Manner::Sound);
    let metadata = HttpServer::start(Manner::Fails(404));
    let managed_identity = [
        ("AZURE_CREDENTIAL_TYPE", "managed_identity"),
        ("AZURE_STORAGE_ACCOUNT_KEY", "a2V5"),
    ];
    let cases: [(&str, Variables); 6] = [
        ("s3://bucket", &[]),
        (
            "s3://bucket",
            &[("AWS_ROLE_ARN", "role"), ("AWS_SKIP_SIGNATURE", "false")],
        ),
        ("gs://bucket", &[]),
        ("az://container", &[]),
        ("az://container", &[("AZURE_CLIENT_ID", "id")]),
        ("az://container", &managed_identity),
    ];
    for (url, variables) in cases {
        let node = Folder::with_samples(&["saxpy.cu"]);
        let mut command = command(&node, url, &store, &metadata);
        let stderr = run(command.envs(variables.iter().copied()), 0).stderr;
        assert_eq!(metadata.requests(), [""; 0], "{url}");
        assert_has(
            stderr,
            &["no credentials", "RTC_REMOTE_CACHE_METADATA_SERVICE=1"],
        );
    }
}

#[test]
fn a_wrong_variable_is_named() {
    let store = HttpServer::start(Manner::Sound);
    for (name, value, cause) in [
        ("AWS_ALLOW_HTTP", "false", "AWS_ALLOW_HTTP=true"),
        (
            "AWS_ACCESS_KEY_ID",
            "id\r\n",
            "AWS_ACCESS_KEY_ID holds a line break",
        ),
        (
            "AWS_ENDPOINT_URL",
            store.address.as_str(),
            "AWS_ENDPOINT_URL",
        ),
        (
            "AWS_ENDPOINT_URL",
            "http://127.0.0.1/<bucket>",
            "AWS_ENDPOINT_URL",
        ),
        ("AWS_REGION", "us east", "AWS_REGION"),
        ("AWS_ACCESS_KEY_ID", "“id”", "AWS_ACCESS_KEY_ID"),
        ("AWS_SESSION_TOKEN", "…", "AWS_SESSION_TOKEN"),
    ] {
        let node = Folder::with_samples(&["saxpy.cu"]);
        let mut command = command(&node, "s3://bucket", &store, &store);
        command
            .env("AWS_ACCESS_KEY_ID", "id")
            .env("AWS_SECRET_ACCESS_KEY", "key");
        let stderr = run(command.env(name, value), 0).stderr;
        assert_has(&stderr, &[cause]);
        assert_lacks(&stderr, "panicked");
    }
}

/// Compiles with an S3 stand-in and these further variables, and checks that the result gets there.
#[track_caller]
fn assert_uploads(url: &str, variables: Variables) -> Vec<String> {
    let store = HttpServer::start(Manner::Sound);
    let node = Folder::with_samples(&["saxpy.cu"]);
    let url = url.replace("STORE", &store.address);
    let mut command = command(&node, &url, &store, &store);
    command
        .env("AWS_ACCESS_KEY_ID", "id")
        .env("AWS_SECRET_ACCESS_KEY", "key");
    let stderr = run(command.envs(variables.iter().copied()), 0).stderr;
    assert_lacks(&stderr, "warning");
    let requests = store.requests();
    assert!(requests.iter().any(|request| request.starts_with("PUT")));
    requests
}

#[test]
fn a_servers_query_goes_with_every_request() {
    for request in assert_uploads("http://STORE/p?token=a%20b", &[]) {
        assert_has(request, &[" /p/rtc-v3/", "?token=a%20b "]);
    }
}

#[test]
fn an_empty_variable_is_unset() {
    let empty = ["AWS_ENDPOINT", "AWS_REGION", "AWS_SESSION_TOKEN"].map(|name| (name, ""));
    let requests = assert_uploads("s3://bucket", &empty);
    assert_has(&requests[0], &["/us-east-1/"]);
    assert_lacks(&requests[0], "security-token");
}

#[test]
fn a_proxys_certificate_may_have_several_lines() {
    let pem = "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n";
    assert_uploads("s3://bucket", &[("AWS_PROXY_CA_CERTIFICATE", pem)]);
}

#[cfg(target_os = "linux")]
#[test]
fn plain_http_needs_no_certificates() {
    let empty = Folder::new();
    let no_certificates = [
        ("SSL_CERT_FILE", "/dev/null"),
        ("SSL_CERT_DIR", empty.root().to_str().unwrap()),
    ];
    for url in ["http://STORE/p", "s3://bucket"] {
        assert_uploads(url, &no_certificates);
    }
}

#[test]
fn credentials_that_are_not_supported_are_named() {
    let store = HttpServer::start(Manner::Sound);
    for (url, name, cause) in [
        ("s3://bucket", "AWS_PROFILE", "AWS_PROFILE"),
        (
            "gs://bucket",
            "GOOGLE_APPLICATION_CREDENTIALS",
            "external_account",
        ),
        (
            "az://container",
            "AZURE_STORAGE_CONNECTION_STRING",
            "CONNECTION_STRING",
        ),
    ] {
        let node = Folder::with_samples(&["saxpy.cu"]);
        node.write("login", r#"{"type": "external_account"}"#);
        let mut command = command(&node, url, &store, &store);
        let stderr = run(command.env(name, "login"), 0).stderr;
        assert_has(stderr, &[cause, "not supported"]);
    }
}
