//! `:http` bodies and `http-get`.

pub(crate) mod address;
pub(crate) mod client;
pub(crate) mod template;

use std::error::Error;

use address::NotPublic;
use alc_ir::{HttpBody, Piece, Tool, Value};
use alc_ports::Failure;
use alc_ports::{ToolError, ToolRequest};
pub(crate) use client::Clients;
use encoding_rs::Encoding;
use mime::Mime;
use reqwest::header::{CONTENT_TYPE, HeaderValue, LOCATION};
use reqwest::{Method, Request, Response, StatusCode, Url};
pub(crate) use template::RESERVED;

use crate::output::{DETAIL_BYTES, cut};
use crate::request::{self, failed, fill, refused, timed_out};
use crate::room::Room;
use crate::{Config, media};

pub(crate) const MAX_REDIRECTS: usize = 5;
/// No more of a response is read, however long the server goes on.
const MAX_DOWNLOAD: usize = 32 << 20;

/// Where a request, and each redirect from it, may lead.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    /// The request may carry secrets.
    SameOrigin,
    Public,
    Anywhere,
}

pub(crate) fn plan(
    body: &HttpBody,
    request: &ToolRequest<'_>,
    config: &Config,
) -> Result<Request, Failure> {
    let fill = |piece: &Piece| fill(piece, request, config);
    let is_absent = |piece: &Piece| request::is_absent(piece, request);
    let url = template::url(&template::without_absent(&body.url, is_absent), &fill)?;
    let url = parse(&url, None, Reach::SameOrigin)?;
    let method = Method::try_from(body.method.as_str())
        .map_err(|_| failed(format!("`{}` is not an HTTP method", body.method)))?;
    let mut planned = Request::new(method, url);
    let mut headers = body.headers.clone();
    headers.retain(|(_, value)| !value.0.iter().any(is_absent));
    *planned.headers_mut() = template::headers(&headers, &fill)?;
    if let Some(json) = request.body {
        planned
            .headers_mut()
            .entry(CONTENT_TYPE)
            .or_insert(HeaderValue::from_static("application/json"));
        *planned.body_mut() = Some(json.to_json().into());
    }
    Ok(planned)
}

pub(crate) fn plan_get(request: &ToolRequest<'_>, config: &Config) -> Result<Request, Failure> {
    Ok(Request::new(
        Method::GET,
        parse(request::text(request.args, "url")?, None, get_reach(config))?,
    ))
}

fn get_reach(config: &Config) -> Reach {
    if (config.env)("ALC_HTTP_ALLOW_PRIVATE").as_deref() == Some("1") {
        Reach::Anywhere
    } else {
        Reach::Public
    }
}

/// No message shows the URL, which may hold a secret in a form that the parser has changed.
fn parse(text: &str, base: Option<&Url>, reach: Reach) -> Result<Url, Failure> {
    let url = Url::options().base_url(base).parse(text);
    let url =
        url.map_err(|error| refused(format!("the URL is not a whole http or https URL: {error}")))?;
    if !["http", "https"].contains(&url.scheme()) {
        return Err(refused("the URL must start with http:// or https://"));
    } else if reach == Reach::Public
        && address::literal(&url).is_some_and(|a| !address::is_public(a))
    {
        return Err(refused(NotPublic.to_string()));
    }
    Ok(url)
}

pub(crate) async fn call(
    body: &HttpBody,
    request: &ToolRequest<'_>,
    config: &Config,
    clients: &Clients,
) -> Result<Value, ToolError> {
    exchange(plan(body, request, config)?, Reach::SameOrigin, request, config, clients).await
}

/// It changes nothing, so no outcome of it is unknown.
pub(crate) async fn get(
    request: &ToolRequest<'_>,
    config: &Config,
    clients: &Clients,
) -> Result<Value, Failure> {
    let fetched =
        exchange(plan_get(request, config)?, get_reach(config), request, config, clients).await;
    fetched.map_err(|(ToolError::Failed(failure) | ToolError::Unknown(failure))| failure)
}

async fn exchange(
    planned: Request,
    reach: Reach,
    request: &ToolRequest<'_>,
    config: &Config,
    clients: &Clients,
) -> Result<Value, ToolError> {
    let redactor = &config.redactor;
    let exchange = async {
        let (mut response, redirected) = follow(planned, reach, clients).await?;
        let (status, encoding) = (response.status(), encoding(&response));
        if status.is_success() {
            let content = download(&mut response).await?;
            let name = response.url().path().rsplit('/').next().unwrap_or_default();
            if request.tool.builtin().is_some()
                && let Some(shown) = media::file(name, &content, redactor)
            {
                return Ok(shown?);
            }
            let output = &request.tool.output;
            return Ok(Room::of(request).value(&content, encoding, output, redactor)?);
        }
        // Half a body may end in half a secret, so it is shown whole or not at all.
        let said = match download(&mut response).await {
            _ if status.is_redirection() => "the redirect was not followed".to_owned(),
            Ok(content) => cut(&redactor.text(&encoding.decode(&content).0), DETAIL_BYTES),
            Err(_) => String::new(),
        };
        let failure =
            failed(format!("HTTP {status}: {}", said.trim()).trim_end_matches([':', ' ']));
        let is_in_doubt = Tool::leaves_in_doubt(status.as_u16())
            && !request.tool.nothing_happened.contains(&status.as_u16());
        Err(if redirected || is_in_doubt { ToolError::Unknown(failure) } else { failure.into() })
    };
    let timed = tokio::time::timeout(request::timeout(request), exchange).await;
    timed.unwrap_or_else(|_| Err(ToolError::Unknown(timed_out(request))))
}

/// Also says whether a write was answered with "see the result there", after which no error shows
/// that the write failed.
async fn follow(
    mut request: Request,
    reach: Reach,
    clients: &Clients,
) -> Result<(Response, bool), ToolError> {
    let mut may_have_acted = false;
    for _ in 0..=MAX_REDIRECTS {
        let next = request.try_clone();
        let client = clients.for_url(request.url(), reach == Reach::Public).map_err(explain)?;
        // The builder turns a user and password in the URL into a header.
        let builder = client.request(request.method().clone(), request.url().clone());
        let mut builder = builder.headers(request.headers().clone());
        if let Some(body) = request.body_mut().take() {
            builder = builder.body(body);
        }
        let response = builder.send().await.map_err(|error| {
            let never_left = (error.is_connect() || error.is_builder()) && !may_have_acted;
            if never_left {
                ToolError::Failed(explain(error))
            } else {
                ToolError::Unknown(explain(error))
            }
        })?;
        let status = response.status();
        let keeps_method =
            matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        let asks_for_get = matches!(status, StatusCode::FOUND | StatusCode::SEE_OTHER);
        let is_safe = request.method().is_safe();
        may_have_acted |= asks_for_get && !is_safe;
        let is_followed =
            keeps_method || asks_for_get || is_safe && status == StatusCode::MOVED_PERMANENTLY;
        let location = response.headers().get(LOCATION).filter(|_| is_followed);
        let (Some(location), Some(mut next)) = (location, next) else {
            return Ok((response, may_have_acted));
        };
        match parse(&String::from_utf8_lossy(location.as_bytes()), Some(request.url()), reach) {
            Ok(url) if reach != Reach::SameOrigin || url.origin() == request.url().origin() => {
                *next.url_mut() = url
            }
            Err(failure) if reach != Reach::SameOrigin => return Err(failure.into()),
            _ => return Ok((response, may_have_acted)),
        }
        if !keeps_method && !is_safe {
            (*next.method_mut(), *next.body_mut()) = (Method::GET, None);
        }
        request = next;
    }
    let failure = failed(format!("the server redirected more than {MAX_REDIRECTS} times"));
    Err(if may_have_acted { ToolError::Unknown(failure) } else { failure.into() })
}

fn encoding(response: &Response) -> &'static Encoding {
    let declared = || {
        let kind: Mime = response.headers().get(CONTENT_TYPE)?.to_str().ok()?.parse().ok()?;
        Encoding::for_label(kind.get_param(mime::CHARSET)?.as_str().as_bytes())
    };
    declared().unwrap_or(encoding_rs::UTF_8)
}

async fn download(response: &mut Response) -> Result<Vec<u8>, ToolError> {
    let mut bytes = Vec::new();
    while let Some(chunk) =
        response.chunk().await.map_err(|error| ToolError::Unknown(explain(error)))?
    {
        bytes.extend(chunk);
        if bytes.len() > MAX_DOWNLOAD {
            let why = format!("the response is over {} MiB", MAX_DOWNLOAD >> 20);
            return Err(ToolError::Unknown(failed(why)));
        }
    }
    Ok(bytes)
}

pub(crate) fn explain(error: reqwest::Error) -> Failure {
    let error = error.without_url();
    let causes: Vec<_> =
        std::iter::successors(Some(&error as &dyn Error), |&error| error.source()).collect();
    if causes.iter().any(|cause| cause.is::<NotPublic>()) {
        return refused(NotPublic.to_string());
    }
    failed(causes.iter().map(ToString::to_string).collect::<Vec<_>>().join(": "))
}
