//! Putting `object_store`'s errors into words of our own. Theirs quote URLs, settings and servers'
//! answers, and any of these may hold a secret.

use std::error::Error as _;
use std::io;

use object_store::Error;

use crate::remote::transfer::Failure;

/// Parts of an error's text, and what each means.
const ABSENT_STORES: [(&str, &str); 2] = [
    ("NoSuchBucket", "the bucket does not exist"),
    ("ContainerNotFound", "the container does not exist"),
];
const KNOWN_CAUSES: [(&str, &str); 15] = [
    ("InvalidAccessKeyId", "the access key is not known"),
    ("SignatureDoesNotMatch", "the secret access key is wrong"),
    ("ExpiredToken", "the credentials have expired"),
    ("RequestTimeTooSkewed", "this machine's clock is wrong"),
    (
        "configured region",
        "the bucket is in another region. Set AWS_REGION",
    ),
    ("Missing AccessKeyId", "AWS_ACCESS_KEY_ID is not set"),
    (
        "Missing SecretAccessKey",
        "AWS_SECRET_ACCESS_KEY is not set",
    ),
    (
        "Account must be specified",
        "AZURE_STORAGE_ACCOUNT_NAME is not set",
    ),
    (
        "URL scheme is not allowed",
        "its endpoint is not HTTPS. Set AWS_ALLOW_HTTP=true, or your provider's like, to allow that",
    ),
    ("dns error", "its host name is not known"),
    ("invalid peer certificate", "its certificate is not trusted"),
    ("No CA certificates", "this machine has no CA certificates"),
    (
        "Content-Length Header missing",
        "its answers are chunked, and need a Content-Length. Turn off its compression or its proxy's",
    ),
    (
        "unknown variant `external_account",
        "Google's credentials of the type external_account are not supported. Use a service account's key or your own login",
    ),
    (
        "unknown variant `impersonated_service_account",
        "Google's credentials that impersonate an account are not supported. Use a service account's key or your own login",
    ),
];
const BEFORE_STATUS: &str = "status code: ";

pub(super) fn is_absent_object(error: &Error) -> bool {
    matches!(error, Error::NotFound { .. }) && known_cause(error, &ABSENT_STORES).is_none()
}

pub(super) fn describe(error: &Error) -> Failure {
    let cause = known_cause(error, &ABSENT_STORES).or_else(|| known_cause(error, &KNOWN_CAUSES));
    if let Some(cause) = cause {
        return Failure::Unusable(cause);
    }
    if let Error::PermissionDenied { .. } = error {
        return Failure::Refused(
            "access is denied. It takes the rights to get, list and, unless read-only, put objects"
                .to_owned(),
        );
    }
    let cause = status(error).or_else(|| system_cause(error));
    Failure::Unusable(
        cause
            .unwrap_or_else(|| "it broke off, or gave an answer that is not understood".to_owned()),
    )
}

pub(super) fn describe_settings(error: &Error) -> Failure {
    let cause = known_cause(error, &KNOWN_CAUSES).unwrap_or_else(|| {
        "its URL, one of its provider's variables or a file of credentials is malformed or missing".to_owned()
    });
    Failure::Unusable(cause)
}

fn known_cause(error: &Error, causes: &[(&str, &str)]) -> Option<String> {
    let text = whole_text(error);
    let (_, cause) = causes.iter().find(|(part, _)| text.contains(part))?;
    Some((*cause).to_owned())
}

fn status(error: &Error) -> Option<String> {
    let text = whole_text(error);
    let (_, rest) = text.split_once(BEFORE_STATUS)?;
    let status: u16 = rest.get(..3)?.parse().ok()?;
    Some(format!("it answered with HTTP status {status}"))
}

fn system_cause(error: &Error) -> Option<String> {
    let cause = sources(error).find_map(|source| source.downcast_ref::<io::Error>())?;
    Some(cause.kind().to_string())
}

fn whole_text(error: &Error) -> String {
    sources(error).map(|source| format!("{source}\n")).collect()
}

fn sources(error: &Error) -> impl Iterator<Item = &(dyn std::error::Error + 'static)> {
    std::iter::successors(error.source(), |&source| source.source())
}
