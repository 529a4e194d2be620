//! Making sure that a client has credentials of its own.
//!
//! With none, `object_store` asks the cloud's metadata service, and has no setting to forbid that. So
//! each function here accepts only what it prefers to that service.

use std::env;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Aws};
use object_store::azure::{AzureConfigKey as Azure, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey as Google};
use object_store::{HeaderMap, HeaderValue};
use percent_encoding::percent_decode_str;
use url::Url;

use crate::remote::settings::{METADATA_SERVICE_VARIABLE, parse_switch};
use crate::remote::transfer::Failure;

/// Stands in for the credentials of a client that is not to sign. Google's asks for some all the same.
const ANONYMOUS: &str = "anonymous";
/// The providers' own tools take credentials from these variables, and `object_store` does not.
const NOT_SUPPORTED: [&str; 5] = [
    "AWS_PROFILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_CONFIG_FILE",
    "AZURE_STORAGE_CONNECTION_STRING",
    "AZURE_CLIENT_CERTIFICATE_PATH",
];

pub(super) fn for_aws(builder: AmazonS3Builder) -> Result<AmazonS3Builder, Failure> {
    let has = |key| builder.get_config_value(&key).is_some();
    let has_key = has(Aws::AccessKeyId) || has(Aws::SecretAccessKey);
    let has_web_identity = has(Aws::WebIdentityTokenFile) && has(Aws::RoleArn);
    if has_key || has_web_identity {
        return Ok(builder);
    }
    if is_on(builder.get_config_value(&Aws::SkipSignature)) {
        return Ok(builder
            .with_access_key_id(ANONYMOUS)
            .with_secret_access_key(ANONYMOUS));
    }
    Err(no_credentials(
        "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        "AWS_SKIP_SIGNATURE",
    ))
}

pub(super) fn for_google(
    builder: GoogleCloudStorageBuilder,
) -> Result<GoogleCloudStorageBuilder, Failure> {
    let has = |key| builder.get_config_value(&key).is_some();
    let has_account = has(Google::ServiceAccount) || has(Google::ServiceAccountKey);
    let has_login = has(Google::ApplicationCredentials) || has_gcloud_login();
    if has_account || has_login || has(Google::BearerToken) {
        return Ok(builder);
    }
    if is_on(builder.get_config_value(&Google::SkipSignature)) {
        return Ok(builder.with_bearer_token(ANONYMOUS));
    }
    Err(no_credentials(
        "GOOGLE_APPLICATION_CREDENTIALS",
        "GOOGLE_SKIP_SIGNATURE",
    ))
}

pub(super) fn for_azure(builder: MicrosoftAzureBuilder) -> Result<MicrosoftAzureBuilder, Failure> {
    let has = |key| builder.get_config_value(&key).is_some();
    let is_set = |key| is_on(builder.get_config_value(&key));
    let has_own = match builder.get_config_value(&Azure::CredentialType).as_deref() {
        None | Some("auto") => {
            let has_proof = has(Azure::ClientSecret) || has(Azure::FederatedTokenFile);
            let has_application = has(Azure::ClientId) && has(Azure::AuthorityId) && has_proof;
            let has_key = has(Azure::AccessKey) || has(Azure::SasKey) || has(Azure::Token);
            has_application || has_key || is_set(Azure::UseAzureCli)
        }
        Some(chosen) => chosen != "managed_identity",
    };
    if has_own || is_set(Azure::UseEmulator) {
        return Ok(builder);
    }
    if is_set(Azure::SkipSignature) {
        let builder = builder.with_config(Azure::CredentialType, "bearer_token");
        return Ok(builder.with_bearer_token_authorization(ANONYMOUS));
    }
    Err(no_credentials(
        "AZURE_STORAGE_ACCOUNT_KEY",
        "AZURE_SKIP_SIGNATURE",
    ))
}

/// The header for the URL's user and password, which `object_store` would leave out.
pub(super) fn for_http(url: &Url) -> HeaderMap {
    let mut headers = HeaderMap::new();
    if url.username().is_empty() && url.password().is_none() {
        return headers;
    }
    let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let encoded = BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(&login)));
    let mut value = HeaderValue::from_str(&format!("Basic {encoded}")).expect("Base64 is ASCII");
    value.set_sensitive(true);
    headers.insert("authorization", value);
    headers
}

fn has_gcloud_login() -> bool {
    let (home, folder) = if cfg!(windows) {
        ("APPDATA", "gcloud")
    } else {
        ("HOME", ".config/gcloud")
    };
    env::var_os(home).is_some_and(|home| {
        let folder = Path::new(&home).join(folder);
        folder.join("application_default_credentials.json").exists()
    })
}

pub(super) fn is_on(value: Option<String>) -> bool {
    parse_switch(&value.unwrap_or_default()) == Some(true)
}

fn no_credentials(usual: &str, anonymous: &str) -> Failure {
    let mut cause = "there are no credentials".to_owned();
    let (provider, _) = usual.split_once('_').unwrap_or_default();
    for name in NOT_SUPPORTED {
        if name.starts_with(provider) && env::var_os(name).is_some_and(|value| !value.is_empty()) {
            cause += &format!(", and {name} is not supported");
        }
    }
    Failure::Unusable(format!(
        "{cause}. Set {usual}; or {METADATA_SERVICE_VARIABLE}=1, to ask the cloud's \
         metadata service; or {anonymous}=true, for a public store"
    ))
}
