//! Which store to share, and how, from code and from the environment.

use std::{env, fmt};

const URL_VARIABLE: &str = "RTC_REMOTE_CACHE";
const READ_ONLY_VARIABLE: &str = "RTC_REMOTE_CACHE_READ_ONLY";
pub(super) const SECRET_VARIABLE: &str = "RTC_REMOTE_CACHE_SECRET";
pub(super) const METADATA_SERVICE_VARIABLE: &str = "RTC_REMOTE_CACHE_METADATA_SERVICE";
const SCHEMES: [&str; 11] = [
    "s3", "s3a", "gs", "az", "azure", "adl", "abfs", "abfss", "http", "https", "file",
];

/// A cache that machines share, for `CompilerBuilder::remote_cache`.
/// Without the feature `remote`, it gives only a warning.
///
/// Credentials and endpoints come from the provider's usual variables, such as `AWS_ACCESS_KEY_ID` and
/// `AWS_ENDPOINT_URL`.
#[derive(Clone)]
#[must_use]
pub struct RemoteCache {
    pub(super) url: String,
    pub(super) read_only: bool,
    pub(super) secret: Option<Vec<u8>>,
    pub(super) metadata_service: bool,
}

impl RemoteCache {
    /// The store at `url`: `s3://bucket/prefix`, `gs://bucket/prefix`, `az://container/prefix`,
    /// `https://host/path` or `file:///folder`.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            url: url.into(),
            read_only: false,
            secret: None,
            metadata_service: false,
        }
    }

    /// Uploads nothing, as `RTC_REMOTE_CACHE_READ_ONLY=1` does.
    pub fn read_only(self) -> Self {
        Self {
            read_only: true,
            ..self
        }
    }

    /// Authenticates each entry with `secret`, and ignores one that fails. The default is
    /// `RTC_REMOTE_CACHE_SECRET`. White space around it does not count.
    ///
    /// A folder that anyone can write to, or an `http://` URL of another machine, is used only with one.
    pub fn secret(self, secret: impl AsRef<[u8]>) -> Self {
        Self {
            secret: Some(secret.as_ref().trim_ascii().to_vec()),
            ..self
        }
    }

    /// Allows asking the cloud's metadata service for credentials, as
    /// `RTC_REMOTE_CACHE_METADATA_SERVICE=1` does.
    pub fn allow_metadata_service(self) -> Self {
        Self {
            metadata_service: true,
            ..self
        }
    }

    /// The settings `in_code`, with those that they leave open taken from the environment.
    pub(super) fn resolve(in_code: Option<Self>) -> Result<Option<Self>, String> {
        let url = env::var_os(URL_VARIABLE).unwrap_or_default();
        let url = url.to_string_lossy();
        let mut settings = match in_code {
            Some(settings) => settings,
            None if url.trim().is_empty() => return Ok(None),
            None => Self::new(url.trim()),
        };
        settings.read_only |= switch(READ_ONLY_VARIABLE)?;
        settings.metadata_service |= switch(METADATA_SERVICE_VARIABLE)?;
        if settings.secret.is_none()
            && let Some(secret) = env::var_os(SECRET_VARIABLE)
        {
            settings = settings.secret(secret.as_encoded_bytes());
        }
        settings.check()?;
        Ok(Some(settings))
    }

    fn check(&self) -> Result<(), String> {
        let scheme = self.url.split_once("://").unwrap_or_default().0;
        if !SCHEMES.contains(&scheme.to_ascii_lowercase().as_str()) {
            return Err(format!(
                "the remote cache's URL ({URL_VARIABLE}) must start with s3://, gs://, az://, \
                 https://, http:// or file://"
            ));
        }
        // A secret that failed to arrive must not turn the check off.
        if self.secret.as_ref().is_some_and(Vec::is_empty) {
            return Err(format!(
                "the remote cache's secret ({SECRET_VARIABLE}) is empty. Give one, or leave it unset."
            ));
        }
        Ok(())
    }

    /// The URL without its user, password and query. It is not parsed, since a malformed one may hold
    /// a secret too.
    pub(super) fn shown_url(&self) -> String {
        let Some((scheme, rest)) = self.url.split_once("://") else {
            return String::new();
        };
        let end = rest.find(['?', '#']).unwrap_or(rest.len());
        let start = match rest.rfind('@') {
            Some(at) if scheme != "file" => end.min(at + 1),
            _ => 0,
        };
        format!("{scheme}://{}", &rest[start..end])
    }
}

/// What a word such as `1` or `off` means, as `object_store` reads it too.
pub(super) fn parse_switch(word: &str) -> Option<bool> {
    match word.to_ascii_lowercase().as_str() {
        "1" | "true" | "on" | "yes" | "y" => Some(true),
        "" | "0" | "false" | "off" | "no" | "n" => Some(false),
        _ => None,
    }
}

fn switch(variable: &str) -> Result<bool, String> {
    let value = env::var_os(variable).unwrap_or_default();
    parse_switch(value.to_string_lossy().trim()).ok_or_else(|| format!("{variable} must be 1 or 0"))
}

impl fmt::Debug for RemoteCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RemoteCache")
            .field("url", &self.shown_url())
            .field("read_only", &self.read_only)
            .field("has_secret", &self.secret.is_some())
            .field("metadata_service", &self.metadata_service)
            .finish()
    }
}

#[cfg(test)]
mod tests {
    use super::RemoteCache;

    #[test]
    fn a_url_is_shown_without_its_credentials() {
        for (url, shown) in [
            ("s3://bucket/prefix", "s3://bucket/prefix"),
            ("https://user:secret@host/path", "https://host/path"),
            ("https://user:se/c@ret@host/path", "https://host/path"),
            ("https://user:sec?ret@host/path", "https://"),
            ("az://container/path?sig=secret", "az://container/path"),
            ("file:///home/a@b/cache", "file:///home/a@b/cache"),
            ("user:secret@host", ""),
        ] {
            assert_eq!(RemoteCache::new(url).shown_url(), shown);
        }
    }
}
