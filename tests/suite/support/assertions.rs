//! Checks whose failures show the text that was examined.

use std::fmt::{Debug, Display};
use std::thread;
use std::time::{Duration, Instant};

#[track_caller]
pub fn assert_has(text: impl Display, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}

#[track_caller]
pub fn fails_with<T: Debug, E: Display>(result: Result<T, E>, parts: &[&str]) -> E {
    match result {
        Ok(value) => panic!("it succeeded: {value:?}"),
        Err(error) => {
            assert_has(&error, parts);
            error
        }
    }
}

#[track_caller]
pub fn assert_lacks(text: impl Display, part: &str) {
    let text = text.to_string();
    assert!(!text.contains(part), "{part:?} is in:\n{text}");
}

/// Waits for something that another process does.
#[track_caller]
pub fn eventually(what: &str, mut happened: impl FnMut() -> bool) {
    let start = Instant::now();
    while !happened() {
        assert!(
            start.elapsed() < Duration::from_secs(120),
            "never happened: {what}"
        );
        thread::sleep(Duration::from_millis(5));
    }
}
