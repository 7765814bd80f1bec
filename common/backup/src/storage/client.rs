//! Makes the client of a storage.

use std::{env, error::Error, sync::Arc, time::Duration};

use async_trait::async_trait;
use object_store::{
    BackoffConfig, Certificate, ClientOptions, ObjectStore, RetryConfig,
    aws::AmazonS3Builder,
    azure::MicrosoftAzureBuilder,
    client::{
        DnsFuture, DnsResolver, HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse,
        HttpService, ReqwestConnector,
    },
    local::LocalFileSystem,
};
use quorate_agent::{
    dns::{Dns, LookupIpStrategy, ResolveHosts},
    tls::cryptography,
};
use quorate_core::Password;
use tokio_rustls::rustls;

use super::{
    Mounts,
    credentials::{self, Source},
};
use crate::{Failure, Mount, OrFail, Place, Reason, Service, failure::chain};

const RETRIES: RetryConfig = RetryConfig {
    backoff: BackoffConfig {
        init_backoff: Duration::from_millis(200),
        max_backoff: Duration::from_secs(10),
        base: 2.0,
    },
    max_retries: usize::MAX,
    retry_timeout: Duration::from_mins(5),
};
/// The limit of one request. It allows a whole chunk to be sent at about 1 Mbit/s.
const REQUEST_TIMEOUT: Duration = Duration::from_mins(2);
const DNS_TIMEOUT: Duration = Duration::from_secs(3);

/// Returns the client, and the credentials that it holds.
pub(super) fn connect(place: &Place, mounts: &Mounts) -> Result<(Arc<dyn ObjectStore>, Vec<Password>), Failure> {
    let variable = |name: &str| env::var(name).ok();
    let source = place.credentials.as_ref().map_or(Source::Pod(&variable), |it| Source::Secret(it, mounts.secret(it)));
    let action = format!("make a client for {place}");
    match &place.service {
        Service::S3 { region, endpoint } => {
            let builder = AmazonS3Builder::new().with_bucket_name(&place.bucket).with_region(region);
            let builder = endpoint.iter().fold(builder, AmazonS3Builder::with_endpoint);
            let (builder, hidden) = credentials::for_s3(builder, &source)?;
            let builder = builder.with_client_options(options(place, endpoint.as_deref(), mounts)?);
            let builder = builder.with_http_connector(Connector).with_retry(RETRIES).with_disable_bulk_delete(true);
            Ok((Arc::new(builder.build().or_fail(Reason::InvalidSpec, &action)?), hidden))
        }
        Service::Azure { endpoint, .. } => {
            let builder = MicrosoftAzureBuilder::new().with_container_name(&place.bucket);
            let builder = endpoint.iter().cloned().fold(builder, MicrosoftAzureBuilder::with_endpoint);
            let (builder, hidden) = credentials::for_azure(builder, endpoint.as_deref(), &source)?;
            let builder = builder.with_client_options(options(place, endpoint.as_deref(), mounts)?);
            let builder = builder.with_http_connector(Connector).with_retry(RETRIES);
            // The URL has been checked already, which leaves a key that is not in base64.
            Ok((Arc::new(builder.build().or_fail(Reason::CredentialsMissing, &action)?), hidden))
        }
        Service::Volume => {
            let store = LocalFileSystem::new_with_prefix(mounts.path(Mount::Claim(&place.bucket)));
            let store = store.or_fail(Reason::StorageRefused, &action)?;
            Ok((Arc::new(store.with_fsync(true).with_automatic_cleanup(true)), Vec::new()))
        }
    }
}

/// Returns the HTTP options. The roots of trust are built in, because the agent's image has none.
fn options(place: &Place, endpoint: Option<&str>, mounts: &Mounts) -> Result<ClientOptions, Failure> {
    // reqwest needs a default provider. The call fails only if there is one already.
    let _ = cryptography().install_default();
    let public = webpki_root_certs::TLS_SERVER_ROOT_CERTS.iter().filter_map(|root| Certificate::from_der(root).ok());
    let options = ClientOptions::new()
        .with_allow_http(endpoint.is_some_and(|url| url.starts_with("http://")))
        .with_allow_invalid_certificates(!place.verifies_tls)
        .with_no_system_certificates(true)
        .with_timeout(REQUEST_TIMEOUT)
        .with_dns_resolver(Arc::new(Resolver));
    Ok(public.chain(own_authorities(place, mounts)?).fold(options, ClientOptions::with_root_certificate))
}

fn own_authorities(place: &Place, mounts: &Mounts) -> Result<Vec<Certificate>, Failure> {
    let Some((secret, key)) = &place.authority else { return Ok(Vec::new()) };
    let pem = mounts.entries(Mount::SecretKey(secret, key)).remove(key).unwrap_or_default();
    Certificate::from_pem_bundle(pem.as_bytes()).ok().filter(|bundle| !bundle.is_empty()).ok_or_else(|| {
        let message = format!("Secret {secret} is missing, or its key {key} holds no certificate in PEM format");
        Failure::new(Reason::CredentialsMissing, message)
    })
}

/// Whether TLS failed because of the server's certificate.
pub(super) fn is_untrusted(error: &(dyn Error + 'static)) -> bool {
    chain(error).any(|cause| matches!(cause.downcast_ref(), Some(rustls::Error::InvalidCertificate(_))))
}

#[derive(Debug)]
struct Resolver;

impl DnsResolver for Resolver {
    fn resolve(&self, host: &str) -> DnsFuture {
        let host = host.to_owned();
        Box::pin(async move {
            let dns = Dns::new(DNS_TIMEOUT, LookupIpStrategy::Ipv4AndIpv6, ResolveHosts::Auto)?;
            let addresses = dns.addresses(&host).await?;
            if addresses.is_empty() { Err(format!("DNS does not know {host}").into()) } else { Ok(addresses) }
        })
    }
}

/// Makes the usual HTTP client, except that a bad certificate is not retried.
#[derive(Debug)]
struct Connector;

#[derive(Debug)]
struct Client(HttpClient);

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Client(ReqwestConnector::default().connect(options)?)))
    }
}

#[async_trait]
impl HttpService for Client {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let kind = |error: &HttpError| match error.kind() {
            _ if is_untrusted(error) => HttpErrorKind::Unknown,
            // object_store would not repeat a conditional write. Every request of ours is safe to repeat.
            HttpErrorKind::Timeout | HttpErrorKind::Interrupted => HttpErrorKind::Request,
            kind => kind,
        };
        self.0.execute(request).await.map_err(|error| HttpError::new(kind(&error), error))
    }
}
