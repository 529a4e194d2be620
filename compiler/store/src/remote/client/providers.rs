//! Setting up the client for the provider that a URL names. Nothing here sends a request.

use std::time::Duration;

use object_store::ClientConfigKey::NoSystemCertificates;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Aws};
use object_store::azure::{AzureConfigKey as Azure, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey as Google};
use object_store::http::HttpBuilder;
use object_store::local::LocalFileSystem;
use object_store::prefix::PrefixStore;
use object_store::{BackoffConfig, ClientOptions, ObjectStore, ObjectStoreScheme, RetryConfig};
use url::{Position, Url};

use super::{credentials, failures, trust, variables};
use crate::remote::RemoteCache;
use crate::remote::transfer::Failure;

type Opened = Result<Box<dyn ObjectStore>, Failure>;

/// Where a provider's requests go.
struct Endpoint {
    /// `None` stands for the provider's own, which has TLS.
    url: Option<Url>,
    is_signed: bool,
}

pub(super) fn open(settings: &RemoteCache) -> Opened {
    let refusal = |cause: &str| Failure::Unusable(format!("its URL {cause}"));
    let url = Url::parse(&settings.url).map_err(|_| refusal("is malformed"))?;
    let (scheme, prefix) = ObjectStoreScheme::parse(&url).map_err(|_| refusal("is malformed"))?;
    if url.fragment().is_some() {
        return Err(refusal("has a fragment. Write a # as %23"));
    }
    if url.query().is_some() && scheme != ObjectStoreScheme::Http {
        return Err(refusal(
            "has a query, which only an HTTP server takes. Use the provider's variables, or write a ? as %3F",
        ));
    }
    let objects = match scheme {
        ObjectStoreScheme::AmazonS3 => s3(settings)?,
        ObjectStoreScheme::GoogleCloudStorage => google(settings)?,
        ObjectStoreScheme::MicrosoftAzure => azure(settings)?,
        ObjectStoreScheme::Http => http(settings, &url)?,
        ObjectStoreScheme::Local => Box::new(LocalFileSystem::new()),
        _ => return Err(refusal("is malformed")),
    };
    Ok(Box::new(PrefixStore::new(objects, prefix)))
}

fn s3(settings: &RemoteCache) -> Opened {
    let mut builder = AmazonS3Builder::new()
        .with_url(&settings.url)
        .with_retry(retries());
    for (key, value) in variables::read(&["AWS_"])? {
        builder = builder.with_config(key, value);
    }
    if !settings.metadata_service {
        builder = credentials::for_aws(builder)?;
    }
    let value = |key| builder.get_config_value(&key);
    let url = value(Aws::S3Endpoint).or(value(Aws::Endpoint));
    let endpoint = Endpoint::new(url, value(Aws::SkipSignature));
    let bare = builder
        .clone()
        .with_config(Aws::Client(NoSystemCertificates), "true");
    endpoint.open(settings, || builder.build(), || bare.build())
}

fn google(settings: &RemoteCache) -> Opened {
    let mut builder = GoogleCloudStorageBuilder::new()
        .with_url(&settings.url)
        .with_retry(retries());
    for (key, value) in variables::read(&["SERVICE_ACCOUNT", "GOOGLE_"])? {
        builder = builder.with_config(key, value);
    }
    if !settings.metadata_service {
        builder = credentials::for_google(builder)?;
    }
    let value = |key| builder.get_config_value(&key);
    let endpoint = Endpoint::new(value(Google::BaseUrl), value(Google::SkipSignature));
    let bare = builder
        .clone()
        .with_config(Google::Client(NoSystemCertificates), "true");
    endpoint.open(settings, || builder.build(), || bare.build())
}

fn azure(settings: &RemoteCache) -> Opened {
    let mut builder = MicrosoftAzureBuilder::new()
        .with_url(&settings.url)
        .with_retry(retries());
    for (key, value) in variables::read(&["AZURE_", "IDENTITY_ENDPOINT"])? {
        builder = builder.with_config(key, value);
    }
    if !settings.metadata_service {
        builder = credentials::for_azure(builder)?;
    }
    let value = |key| builder.get_config_value(&key);
    let endpoint = Endpoint::new(value(Azure::Endpoint), value(Azure::SkipSignature));
    let bare = builder
        .clone()
        .with_config(Azure::Client(NoSystemCertificates), "true");
    endpoint.open(settings, || builder.build(), || bare.build())
}

fn http(settings: &RemoteCache, url: &Url) -> Opened {
    let options = ClientOptions::new()
        .with_allow_http(url.scheme() == "http")
        .with_default_headers(credentials::for_http(url));
    let without_path = [&url[..Position::BeforePath], &url[Position::AfterPath..]].concat();
    let builder = HttpBuilder::new()
        .with_url(without_path)
        .with_client_options(options)
        .with_retry(retries());
    let endpoint = Endpoint {
        url: Some(url.clone()),
        is_signed: false,
    };
    let bare = builder.clone().with_config(NoSystemCertificates, "true");
    endpoint.open(settings, || builder.build(), || bare.build())
}

impl Endpoint {
    fn new(url: Option<String>, skip_signature: Option<String>) -> Self {
        Self {
            url: url.and_then(|url| Url::parse(&url).ok()),
            is_signed: !credentials::is_on(skip_signature),
        }
    }

    /// Makes the client if this endpoint can be trusted.
    fn open<S: ObjectStore>(
        &self,
        settings: &RemoteCache,
        build: impl FnOnce() -> object_store::Result<S>,
        build_without_certificates: impl FnOnce() -> object_store::Result<S>,
    ) -> Opened {
        if let Some(url) = &self.url
            && !self.is_signed
            && settings.secret.is_none()
        {
            trust::check_server(url)?;
        }
        let mut built = build();
        // The system's certificates are tried first, since the service for logging in may need them.
        if built.is_err() && self.url.as_ref().is_some_and(|url| url.scheme() == "http") {
            built = build_without_certificates();
        }
        match built {
            Ok(objects) => Ok(Box::new(objects)),
            Err(error) => Err(failures::describe_settings(&error)),
        }
    }
}

/// The default tries for three minutes, and a compile is quicker than that.
fn retries() -> RetryConfig {
    RetryConfig {
        backoff: BackoffConfig {
            init_backoff: Duration::from_millis(50),
            ..BackoffConfig::default()
        },
        max_retries: 2,
        ..RetryConfig::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_refused(opened: Opened) -> bool {
        let Err(failure) = opened else {
            return false;
        };
        assert!(
            failure.to_string().contains("Set RTC_REMOTE_CACHE_SECRET"),
            "{failure}"
        );
        true
    }

    #[test]
    fn plain_http_to_another_machine_needs_a_secret() {
        for (url, needs_secret) in [
            ("http://cache.invalid/p", true),
            ("HTTP://user:word@192.0.2.1:8080/p", true),
            ("http://localhost.invalid/p", true),
            ("http://localhost:8080/p", false),
            ("http://127.0.0.2/p", false),
            ("http://[::1]/p", false),
        ] {
            let settings = RemoteCache::new(url);
            assert_eq!(is_refused(open(&settings)), needs_secret, "{url}");
            assert!(!is_refused(open(&settings.secret("shared"))), "{url}");
        }
    }

    #[test]
    fn tls_or_a_signature_is_enough() {
        for (url, skip_signature, needs_secret) in [
            ("http://cache.invalid", "true", true),
            ("http://cache.invalid", "false", false),
            ("https://cache.invalid", "true", false),
        ] {
            let endpoint = Endpoint::new(Some(url.into()), Some(skip_signature.into()));
            let settings = RemoteCache::new("s3://bucket");
            let opened = endpoint.open(&settings, || Ok(LocalFileSystem::new()), || unreachable!());
            assert_eq!(is_refused(opened), needs_secret, "{url}");
        }
    }
}
