//! An `http` or `https` URL, read as a browser reads it. A test holds this to the `url` crate.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

const NEVER_BARE: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'#').add(b'<').add(b'>');
const IN_QUERY: &AsciiSet = &NEVER_BARE.add(b'\'');
const IN_PATH: &AsciiSet = &NEVER_BARE.add(b'?').add(b'`').add(b'{').add(b'}');

/// It has no fragment, which is never sent. Its `Display` leaves out the user and the password.
#[derive(Clone, PartialEq, Eq)]
pub struct Url {
    is_https: bool,
    /// `user:password`, decoded.
    credentials: Option<Vec<u8>>,
    host: String,
    /// `None` for the scheme's own.
    port: Option<u16>,
    path: String,
    query: Option<String>,
}

/// It never repeats the URL, which may hold a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UrlError {
    Relative,
    Scheme,
    EmptyHost,
    Host,
    Port,
    NeedsIdna,
}

impl fmt::Display for UrlError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            UrlError::Relative => "relative URL without a base",
            UrlError::Scheme => "it must start with http:// or https://",
            UrlError::EmptyHost => "empty host",
            UrlError::Host => "invalid host",
            UrlError::Port => "invalid port number",
            UrlError::NeedsIdna => "a host that is not ASCII needs the feature `idna` of alc-agent",
        })
    }
}

impl std::error::Error for UrlError {}

impl Url {
    pub fn parse(text: &str) -> Result<Url, UrlError> {
        read(text, None)
    }

    /// Where a link or a redirect from this URL leads.
    pub fn join(&self, reference: &str) -> Result<Url, UrlError> {
        read(reference, Some(self))
    }

    pub fn is_https(&self) -> bool {
        self.is_https
    }

    /// In lower case, and in brackets if it is an IPv6 address.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// The host, if it is an address, for which no resolver is asked.
    pub fn address(&self) -> Option<IpAddr> {
        self.host.trim_matches(['[', ']']).parse().ok()
    }

    pub fn is_loopback(&self) -> bool {
        is_loopback(&self.host)
    }

    /// `user:password`.
    pub fn credentials(&self) -> Option<&[u8]> {
        self.credentials.as_deref()
    }

    /// The scheme, the host and the port.
    pub fn origin(&self) -> String {
        let scheme = if self.is_https { "https" } else { "http" };
        let port = self.port.map(|port| format!(":{port}")).unwrap_or_default();
        format!("{scheme}://{}{port}", self.host)
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn set_path(&mut self, path: &str) {
        let mut segments = Vec::new();
        let mut rest = path.strip_prefix('/').unwrap_or(path).split('/').peekable();
        while let Some(segment) = rest.next() {
            match &*segment.to_ascii_lowercase().replace("%2e", ".") {
                dots @ ("." | "..") => {
                    segments.truncate(segments.len().saturating_sub(dots.len() - 1));
                    segments.extend(rest.peek().is_none().then_some(""));
                }
                _ => segments.push(segment),
            }
        }
        self.path = format!("/{}", utf8_percent_encode(&segments.join("/"), IN_PATH));
    }
}

impl fmt::Display for Url {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.origin(), self.path)?;
        self.query.iter().try_for_each(|query| write!(f, "?{query}"))
    }
}

pub(crate) fn is_loopback(host: &str) -> bool {
    let address = host.trim_matches(['[', ']']).parse();
    host == "localhost" || address.is_ok_and(|ip: IpAddr| ip.is_loopback() || ip.is_unspecified())
}

fn read(text: &str, base: Option<&Url>) -> Result<Url, UrlError> {
    let text = text.trim_matches(|c| c <= ' ').replace(['\t', '\n', '\r'], "");
    let text = text.split('#').next().unwrap_or_default();
    let (text, query) = text.split_once('?').map_or((text, None), |(a, b)| (a, Some(b)));
    let query = query.map(|query| utf8_percent_encode(query, IN_QUERY).to_string());
    let text = text.replace('\\', "/");
    let (is_https, rest) = match text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)) {
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("https") => (true, rest),
        Some((scheme, rest)) if scheme.eq_ignore_ascii_case("http") => (false, rest),
        Some(_) => return Err(UrlError::Scheme),
        None => (base.ok_or(UrlError::Relative)?.is_https, &*text),
    };
    let (mut url, path) = match base {
        Some(base) if base.is_https == is_https && rest.is_empty() => {
            return Ok(Url { query: query.or(base.query.clone()), ..base.clone() });
        }
        Some(base) if base.is_https == is_https && !rest.starts_with("//") => {
            let folder = base.path.rsplit_once('/').map_or("", |parts| parts.0);
            let is_absolute = rest.starts_with('/');
            (base.clone(), if is_absolute { rest.to_owned() } else { format!("{folder}/{rest}") })
        }
        _ => {
            let rest = rest.trim_start_matches('/');
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            (at_authority(is_https, authority)?, path.to_owned())
        }
    };
    url.set_path(&path);
    Ok(Url { query, ..url })
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

fn at_authority(is_https: bool, authority: &str) -> Result<Url, UrlError> {
    let (who, place) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (user, password) = who.split_once(':').unwrap_or((who, ""));
    let credentials = (!user.is_empty() || !password.is_empty())
        .then(|| percent_decode_str(&format!("{user}:{password}")).collect());
    let name_end = place.rfind(']').unwrap_or(0);
    let (name, port) = match place[name_end..].find(':') {
        Some(colon) => (&place[..name_end + colon], &place[name_end + colon + 1..]),
        None => (place, ""),
    };
    let host = host(name)?;
    let port = match port {
        "" => None,
        _ if port.starts_with('+') => return Err(UrlError::Port),
        _ => Some(port.parse::<u16>().map_err(|_| UrlError::Port)?),
    };
    let port = port.filter(|port| *port != if is_https { 443 } else { 80 });
    Ok(Url { is_https, credentials, host, port, path: String::new(), query: None })
}

fn host(written: &str) -> Result<String, UrlError> {
    if let Some(address) = written.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        return Ok(format!("[{}]", address.parse::<Ipv6Addr>().map_err(|_| UrlError::Host)?));
    }
    let name = percent_decode_str(written).decode_utf8().map_err(|_| UrlError::Host)?;
    let name = if name.is_ascii() { name.to_ascii_lowercase() } else { punycode(&name)? };
    let labels = name.strip_suffix('.').unwrap_or(&name);
    let is_number = |label: &str| match label.strip_prefix("0x") {
        Some(digits) => digits.chars().all(|c| c.is_ascii_hexdigit()),
        None => !label.is_empty() && label.chars().all(|c| c.is_ascii_digit()),
    };
    if name.is_empty() {
        Err(UrlError::EmptyHost)
    } else if name.contains(|c: char| c.is_ascii_control() || " #%/:<>?@[\\]^|".contains(c)) {
        Err(UrlError::Host)
    } else if labels.rsplit('.').next().is_some_and(is_number) {
        ipv4(labels).map(|address| address.to_string()).ok_or(UrlError::Host)
    } else {
        Ok(name)
    }
}

#[cfg(feature = "idna")]
fn punycode(name: &str) -> Result<String, UrlError> {
    idna::domain_to_ascii(name).map_err(|_| UrlError::Host)
}

#[cfg(not(feature = "idna"))]
fn punycode(_: &str) -> Result<String, UrlError> {
    Err(UrlError::NeedsIdna)
}

/// `127.1`, `0x7f.0.0.1` and `2130706433` are all one address, which a guard must see as such.
fn ipv4(text: &str) -> Option<Ipv4Addr> {
    let number = |part: &str| match part.strip_prefix("0x") {
        _ if part.contains('+') => None,
        Some("") => Some(0),
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => u32::from_str_radix(part, if part.starts_with('0') { 8 } else { 10 }).ok(),
    };
    let numbers: Vec<u32> = text.split('.').map(number).collect::<Option<_>>()?;
    let (last, leading) = numbers.split_last()?;
    if leading.len() > 3 || *last > u32::MAX >> (8 * leading.len()) {
        return None;
    }
    let mut octets = last.to_be_bytes();
    for (octet, number) in octets.iter_mut().zip(leading) {
        *octet = u8::try_from(*number).ok()?;
    }
    Some(octets.into())
}
