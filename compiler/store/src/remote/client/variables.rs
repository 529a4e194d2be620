//! Refusing the providers' variables at which `object_store` would panic when it makes a request.

use std::env;

use object_store::aws::AmazonS3ConfigKey;
use object_store::azure::AzureConfigKey;
use object_store::gcp::GoogleConfigKey;
use url::Url;

use crate::remote::transfer::Failure;

const NOT_IN_URLS: &str = "\"<>\\^`{|}";

/// Checks the variables whose names start with `prefix`.
pub(super) fn check(prefix: &str) -> Result<(), Failure> {
    for (name, value) in env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with(prefix)
            && is_read(&name)
            && let Some(problem) = problem_with(&name, &value.to_string_lossy())
        {
            return Err(Failure::Unusable(format!("{name} {problem}")));
        }
    }
    Ok(())
}

fn is_read(name: &str) -> bool {
    let key = name.to_ascii_lowercase();
    key.parse::<AmazonS3ConfigKey>().is_ok()
        || key.parse::<AzureConfigKey>().is_ok()
        || key.parse::<GoogleConfigKey>().is_ok()
}

fn problem_with(name: &str, value: &str) -> Option<&'static str> {
    let is_json = name == "GOOGLE_SERVICE_ACCOUNT_KEY";
    let is_url = name.contains("_URL") || (name.ends_with("_ENDPOINT") && !name.contains("_USE_"));
    let is_in_host_name = name.ends_with("_REGION") || name.ends_with("_ACCOUNT_NAME");
    let is_in_header = name.ends_with("_ACCESS_KEY_ID") || name.ends_with("_TOKEN");
    // A value that was read from a file often keeps its line break.
    if !is_json && value.contains(char::is_control) {
        return Some("holds a line break or another control character");
    }
    if is_in_header && !value.is_ascii() {
        return Some("holds a character that is not ASCII");
    }
    if is_url && !is_web_address(value) {
        return Some("is not a URL that starts with https:// or http://");
    }
    if is_in_host_name && value.contains(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c))
    {
        return Some("holds a character that a host name cannot");
    }
    None
}

fn is_web_address(text: &str) -> bool {
    let is_plain = text
        .chars()
        .all(|c| c.is_ascii_graphic() && !NOT_IN_URLS.contains(c));
    is_plain && Url::parse(text).is_ok_and(|url| ["http", "https"].contains(&url.scheme()))
}
