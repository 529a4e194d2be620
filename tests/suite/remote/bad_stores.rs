//! A store that is slow or refuses costs one warning, and never the result.

use std::time::Duration;

use super::http_server::{HttpServer, Manner, command_with_remote};
use crate::support::*;

const SOURCES: i64 = 24;

/// How many requests came before the first upload.
fn first_look_ups(server: &HttpServer) -> usize {
    let requests = server.requests();
    requests
        .iter()
        .take_while(|request| request.starts_with("GET"))
        .count()
}

/// Compiles several sources, one at a time, with a store of this manner. Gives the store.
#[track_caller]
fn assert_costs_one_warning(manner: Manner, cause: &str) -> HttpServer {
    let server = HttpServer::start(manner);
    let node = Folder::new();
    let url = format!("http://user:hunter2@{}/cache?token=hunter2", server.address);
    let mut command = command_with_remote(&node, "compile --arch compute_80 -j 1", &url);
    for value in 1..=SOURCES {
        command.arg(node.write(&format!("{value}.cu"), storing_source("", value)));
    }
    let stderr = run(&mut command, 0).stderr;
    for value in 1..=SOURCES {
        assert_eq!(stored_in(&node.read(&format!("{value}.ptx"))), value);
    }
    assert_eq!(stderr.matches("warning").count(), 1, "{stderr}");
    assert_has(&stderr, &[&server.address, cause]);
    // The second is the user and the password in Base64.
    for secret in ["hunter2", "dXNlcjpodW50ZXIy"] {
        assert_lacks(&stderr, secret);
    }
    server
}

#[test]
fn a_store_that_never_answers_is_asked_once() {
    for manner in [Manner::NeverAnswers, Manner::StallsInBody] {
        let server = assert_costs_one_warning(manner, "too slow");
        assert_eq!(first_look_ups(&server), 1);
    }
}

#[test]
fn the_waits_for_a_slow_store_are_added_up() {
    for delay in [600, 1300].map(Duration::from_millis) {
        let server = assert_costs_one_warning(Manner::AnswersAfter(delay), "too slow");
        // The last one was not waited for to its end.
        let waited = delay * (first_look_ups(&server) as u32 - 1);
        assert!(waited <= Duration::from_secs(3), "{waited:?}");
        assert!(
            server
                .requests()
                .iter()
                .any(|request| request.starts_with("PUT"))
        );
    }
}

#[test]
fn a_store_of_ordinary_speed_gives_every_hit() {
    let server = HttpServer::start(Manner::AnswersAfter(Duration::from_millis(150)));
    for hits in [0, SOURCES as usize] {
        let node = Folder::new();
        let mut command =
            command_with_remote(&node, "compile --arch compute_80 -j 1", &server.url());
        for value in 1..=SOURCES {
            command.arg(node.write(&format!("{value}.cu"), storing_source("", value)));
        }
        let records = run(command.arg("--message-format=json"), 0).json_lines();
        let cached = records.iter().filter(|record| record["cached"] == true);
        assert_eq!(cached.count(), hits);
    }
}

#[test]
fn a_sweep_writes_each_object_once() {
    let server = HttpServer::start(Manner::Sound);
    let node = Folder::new();
    node.write("k.cu", "template <int N> __global__ void k() {}");
    let values: Vec<_> = (0..200).map(|value| value.to_string()).collect();
    let arguments = format!(
        "sweep k.cu -j 2 --arch compute_80 --instantiate k<{{N}}> --param N={} --out-dir out",
        values.join(",")
    );
    run(
        &mut command_with_remote(&node, &arguments, &server.url()),
        0,
    );
    let requests = server.requests();
    let uploads = |kind| {
        let is_upload = |request: &&String| request.starts_with("PUT") && request.contains(kind);
        requests.iter().filter(is_upload).count()
    };
    assert!(uploads(".result") > 1, "the sweep has several programs");
    assert_eq!(uploads(".variant"), 1);
}

#[test]
fn an_answer_in_chunks_is_named() {
    assert_costs_one_warning(Manner::AnswersInChunks, "chunked");
}

#[test]
fn uploads_that_hang_hold_up_neither_a_compile_nor_the_exit() {
    let server = assert_costs_one_warning(Manner::NeverTakesUploads, "too slow");
    let requests = server.requests();
    let uploads = requests.iter().filter(|request| request.starts_with("PUT"));
    assert!(
        uploads.count() > 1,
        "the compiles went on while the first hung"
    );
}

#[test]
fn a_store_that_refuses_uploads_is_still_read() {
    let server = assert_costs_one_warning(Manner::RefusesUploads, "did not take an upload");
    assert!(server.requests().last().unwrap().starts_with("GET"));
}

#[test]
fn a_refusal_is_named_without_quoting_the_server() {
    assert_costs_one_warning(Manner::Fails(403), "access is denied");
    assert_costs_one_warning(Manner::Fails(401), "HTTP status 401");
    assert_costs_one_warning(Manner::Fails(503), "HTTP status 503");
}

#[test]
fn a_miss_asks_once_before_it_compiles() {
    let server = HttpServer::start(Manner::Sound);
    let node = Folder::with_samples(&["saxpy.cu"]);
    let mut command = command_with_remote(&node, "compile saxpy.cu --arch 80", &server.url());
    run(command.env("RTC_REMOTE_CACHE_READ_ONLY", "1"), 0);
    assert_eq!(server.requests().len(), 1);
}
