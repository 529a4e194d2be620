//! Reading the providers' variables, and refusing those at which `object_store` would panic when it
//! makes a request.

use std::env;
use std::str::FromStr;

use url::Url;

use crate::remote::transfer::Failure;

const NOT_IN_URLS: &str = "\"<>\\^`{|}";

/// The settings in the variables that `names` lists. A name that ends with `_` stands for all that
/// start with it. An empty variable is unset, and a later setting beats an earlier one.
pub(super) fn read<Key: FromStr>(names: &[&str]) -> Result<Vec<(Key, String)>, Failure> {
    let mut settings = Vec::new();
    for listed in names {
        for (name, value) in env::vars_os() {
            let name = name.to_string_lossy();
            let is_listed = name == *listed || (listed.ends_with('_') && name.starts_with(listed));
            if is_listed
                && !value.is_empty()
                && let Ok(key) = name.to_ascii_lowercase().parse()
            {
                let value = value.to_string_lossy();
                if let Some(problem) = problem_with(&name, &value) {
                    return Err(Failure::Unusable(format!("{name} {problem}")));
                }
                settings.push((key, value.into_owned()));
            }
        }
    }
    Ok(settings)
}

fn problem_with(name: &str, value: &str) -> Option<&'static str> {
    let has_lines = name == "GOOGLE_SERVICE_ACCOUNT_KEY" || name.ends_with("_CA_CERTIFICATE");
    let is_url = name.contains("_URL") || (name.ends_with("_ENDPOINT") && !name.contains("_USE_"));
    let is_in_host_name = name.ends_with("_REGION") || name.ends_with("_ACCOUNT_NAME");
    let is_in_header = name.ends_with("_ACCESS_KEY_ID") || name.ends_with("_TOKEN");
    // A value that was read from a file often keeps its line break.
    if !has_lines && value.contains(char::is_control) {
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
