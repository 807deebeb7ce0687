//! TLS, with the machine's own root certificates or those of a file.

use std::sync::{Arc, OnceLock};

pub use rustls::ClientConfig;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ConfigBuilder, RootCertStore, WantsVerifier};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;

pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Socket for S {}

pub fn builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>, rustls::Error> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds without cmake")]
    let ring = Arc::new(rustls::crypto::ring::default_provider());
    ClientConfig::builder_with_provider(ring).with_safe_default_protocol_versions()
}

/// Read at the first use, because plain HTTP must work on a machine with no root certificates.
pub fn config() -> Result<Arc<ClientConfig>, rustls::Error> {
    static CONFIG: OnceLock<Arc<ClientConfig>> = OnceLock::new();
    if let Some(config) = CONFIG.get() {
        return Ok(config.clone());
    }
    let config = builder()?.with_platform_verifier()?.with_no_client_auth();
    Ok(CONFIG.get_or_init(|| Arc::new(config)).clone())
}

/// Trusts only the authorities in the PEM file that a URL's `sslrootcert` names, if it names one.
pub fn trusting(file: Option<&str>) -> Result<Arc<ClientConfig>, String> {
    let Some(file) = file else { return config().map_err(|error| error.to_string()) };
    let unreadable = |why: &dyn std::fmt::Display| format!("its `sslrootcert`: {why}");
    let mut trusted = RootCertStore::empty();
    for root in CertificateDer::pem_file_iter(file).map_err(|it| unreadable(&it))? {
        trusted.add(root.map_err(|it| unreadable(&it))?).map_err(|it| unreadable(&it))?;
    }
    let builder = builder().map_err(|error| error.to_string())?;
    Ok(Arc::new(builder.with_root_certificates(trusted).with_no_client_auth()))
}

/// To a database, whose short messages must not wait to fill a packet.
pub async fn tcp(host: &str, port: u16) -> std::io::Result<TcpStream> {
    let stream = TcpStream::connect((host, port)).await?;
    stream.set_nodelay(true).map(|()| stream)
}

/// Verifies that the server's certificate is for `host`.
pub async fn secure(
    stream: TcpStream,
    host: &str,
    config: Arc<ClientConfig>,
) -> std::io::Result<Box<dyn Socket>> {
    let name = host.to_owned().try_into().map_err(std::io::Error::other)?;
    Ok(Box::new(TlsConnector::from(config).connect(name, stream).await?))
}
