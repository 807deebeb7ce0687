//! `:http` bodies and `http-get`.

mod content;
mod parameters;
mod style;
pub mod template;

use alc_ir::{Feature, HttpBody, Piece, Tool, ToolBody, Type, Value};
use alc_net::header::{CONTENT_TYPE, HeaderMap, LOCATION};
use alc_net::{Client, MAX_REDIRECTS, Method, NotPublic, Response, StatusCode, Url, UrlError};
use alc_ports::{Failure, ToolError, ToolRequest};
use encoding_rs::Encoding;
use mime::Mime;

use crate::output::{DETAIL_BYTES, cut};
use crate::request::{self, failed, fill, refused, timed_out};
use crate::room::{Room, is_text};
use crate::{Config, media};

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

pub(crate) struct Request {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Vec<u8>,
}

/// All but the body, whose files have their content only once the call runs.
pub(crate) fn plan(
    body: &HttpBody,
    request: &ToolRequest<'_>,
    config: &Config,
) -> Result<Request, Failure> {
    let fill = |piece: &Piece| fill(piece, request, config);
    let is_absent = |piece: &Piece| request::is_absent(piece, request);
    let styled = |piece: &Piece| parameters::in_path(body, request.args, piece);
    let url =
        template::styled_url(&template::without_absent(&body.url, is_absent), &fill, &styled)?;
    let url = parameters::with_query(url, body, request.args)?;
    let url = parse(&url, None, Reach::SameOrigin)?;
    let method = Method::try_from(body.method.as_str())
        .map_err(|_| failed(format!("`{}` is not an HTTP method", body.method)))?;

    let mut headers = body.headers.clone();
    headers.retain(|(_, value)| !value.0.iter().any(is_absent));
    let mut headers = template::headers(&headers, &fill)?;
    parameters::add_headers(&mut headers, body, request.args)?;
    Ok(Request { method, url, headers, body: Vec::new() })
}

pub(crate) fn plan_get(request: &ToolRequest<'_>, config: &Config) -> Result<Request, Failure> {
    let url = parse(request::text(request.args, "url")?, None, get_reach(config))?;
    Ok(Request { method: Method::GET, url, headers: HeaderMap::new(), body: Vec::new() })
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
    let url = base.map_or_else(|| Url::parse(text), |base| base.join(text));
    let url = url.map_err(|error| match error {
        UrlError::Scheme => refused("the URL must start with http:// or https://"),
        UrlError::NeedsIdna => Feature::Idna.missing("a host that is not ASCII"),
        _ => refused(format!("the URL is not a whole http or https URL: {error}")),
    })?;
    if reach == Reach::Public && !url.address().is_none_or(alc_net::is_public) {
        return Err(refused(NotPublic.to_string()));
    }
    Ok(url)
}

pub(crate) async fn call(
    body: &HttpBody,
    request: &ToolRequest<'_>,
    config: &Config,
    client: &Client,
) -> Result<Value, ToolError> {
    let mut planned = plan(body, request, config)?;
    planned.body = content::write(body, request, &mut planned.headers)?;
    exchange(planned, Reach::SameOrigin, request, config, client).await
}

/// It changes nothing, so no outcome of it is unknown.
pub(crate) async fn get(
    request: &ToolRequest<'_>,
    config: &Config,
    client: &Client,
) -> Result<Value, Failure> {
    let fetched =
        exchange(plan_get(request, config)?, get_reach(config), request, config, client).await;
    fetched.map_err(|(ToolError::Failed(failure) | ToolError::Unknown(failure))| failure)
}

async fn exchange(
    planned: Request,
    reach: Reach,
    request: &ToolRequest<'_>,
    config: &Config,
    client: &Client,
) -> Result<Value, ToolError> {
    let redactor = &config.redactor;
    let exchange = async {
        let (mut response, redirected) = follow(planned, reach, client).await?;
        let (status, encoding) = (response.status(), encoding(&response));
        if status.is_success() {
            let content = download(&mut response).await?;
            let name = response.url().path().rsplit('/').next().unwrap_or_default();
            if request.tool.builtin().is_some()
                && let Some(shown) = media::file(name, &content, redactor)
            {
                return Ok(shown?);
            }
            let gives_json = matches!(&request.tool.body, ToolBody::Http(it) if it.gives_json);
            let is_quoted = gives_json && is_text(&request.tool.output) && !content.is_empty();
            let output = if is_quoted { &Type::Any } else { &request.tool.output };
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
    client: &Client,
) -> Result<(Response, bool), ToolError> {
    let public = (reach == Reach::Public).then(Client::for_public_addresses);
    let (client, mut may_have_acted) = (public.as_ref().unwrap_or(client), false);
    for _ in 0..=MAX_REDIRECTS {
        let builder = client.request(request.method.clone(), &request.url);
        let builder = builder.headers(request.headers.clone()).body(request.body.clone());
        let response = builder.send().await.map_err(|error| {
            if error.never_left() && !may_have_acted {
                ToolError::Failed(explain(error))
            } else {
                ToolError::Unknown(explain(error))
            }
        })?;
        let status = response.status();
        let keeps_method =
            matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT);
        let asks_for_get = matches!(status, StatusCode::FOUND | StatusCode::SEE_OTHER);
        let is_safe = request.method.is_safe();
        may_have_acted |= asks_for_get && !is_safe;
        let is_followed =
            keeps_method || asks_for_get || is_safe && status == StatusCode::MOVED_PERMANENTLY;
        let location = response.headers().get(LOCATION).filter(|_| is_followed);
        let Some(location) = location else {
            return Ok((response, may_have_acted));
        };
        match parse(&String::from_utf8_lossy(location.as_bytes()), Some(&request.url), reach) {
            Ok(url) if reach != Reach::SameOrigin || url.origin() == request.url.origin() => {
                request.url = url;
            }
            Err(failure) if reach != Reach::SameOrigin => return Err(failure.into()),
            _ => return Ok((response, may_have_acted)),
        }
        if !keeps_method && !is_safe {
            (request.method, request.body) = (Method::GET, Vec::new());
        }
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

fn explain(error: alc_net::Error) -> Failure {
    if error.is_not_public() { refused(NotPublic.to_string()) } else { failed(error.to_string()) }
}
