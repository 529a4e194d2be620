//! Setting up the client for the provider that a URL names.

use std::time::Duration;

use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::http::HttpBuilder;
use object_store::local::LocalFileSystem;
use object_store::prefix::PrefixStore;
use object_store::{BackoffConfig, ClientOptions, ObjectStore, ObjectStoreScheme, RetryConfig};
use url::{Position, Url};

use super::{credentials, failures, variables};
use crate::remote::RemoteCache;
use crate::remote::transfer::Failure;

type Opened = Result<Box<dyn ObjectStore>, Failure>;

pub(super) fn open(settings: &RemoteCache) -> Opened {
    let malformed = || Failure::Unusable("its URL is malformed".to_owned());
    let url = Url::parse(&settings.url).map_err(|_| malformed())?;
    let (scheme, prefix) = ObjectStoreScheme::parse(&url).map_err(|_| malformed())?;
    let objects = match scheme {
        ObjectStoreScheme::AmazonS3 => s3(settings),
        ObjectStoreScheme::GoogleCloudStorage => google(settings),
        ObjectStoreScheme::MicrosoftAzure => azure(settings),
        ObjectStoreScheme::Http => http(&url),
        ObjectStoreScheme::Local => boxed(Ok(LocalFileSystem::new())),
        _ => Err(malformed()),
    }?;
    Ok(Box::new(PrefixStore::new(objects, prefix)))
}

fn s3(settings: &RemoteCache) -> Opened {
    variables::check("AWS_")?;
    let mut builder = AmazonS3Builder::from_env().with_url(&settings.url);
    if !settings.metadata_service {
        builder = credentials::for_aws(builder)?;
    }
    boxed(builder.with_retry(retries()).build())
}

fn google(settings: &RemoteCache) -> Opened {
    variables::check("GOOGLE_")?;
    let mut builder = GoogleCloudStorageBuilder::from_env().with_url(&settings.url);
    if !settings.metadata_service {
        builder = credentials::for_google(builder)?;
    }
    boxed(builder.with_retry(retries()).build())
}

fn azure(settings: &RemoteCache) -> Opened {
    variables::check("AZURE_")?;
    let mut builder = MicrosoftAzureBuilder::from_env().with_url(&settings.url);
    if !settings.metadata_service {
        builder = credentials::for_azure(builder)?;
    }
    boxed(builder.with_retry(retries()).build())
}

fn http(url: &Url) -> Opened {
    let options = ClientOptions::new()
        .with_allow_http(url.scheme() == "http")
        .with_default_headers(credentials::for_http(url));
    let builder = HttpBuilder::new().with_url(&url[..Position::BeforePath]);
    boxed(
        builder
            .with_client_options(options)
            .with_retry(retries())
            .build(),
    )
}

fn boxed(built: object_store::Result<impl ObjectStore>) -> Opened {
    match built {
        Ok(objects) => Ok(Box::new(objects)),
        Err(error) => Err(failures::describe_settings(&error)),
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
