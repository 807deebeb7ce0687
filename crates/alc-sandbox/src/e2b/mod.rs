//! The `e2b` back end: one remote machine for each child, with a copy of its files.

mod copy;
mod envd;

use std::io;
use std::time::Duration;

use alc_ir::{Sandbox, SandboxBackend};
use alc_net::header::{HeaderMap, HeaderName, HeaderValue, RETRY_AFTER};
use alc_net::{Client, Method, RequestBuilder, Url};
use alc_ports::{Enclosure, Exit, Launch, Limit, Process};
use copy::Copy;
use envd::{Envd, Event, Events};
use serde_json::{Map, Value, json};
use tokio::io::{AsyncReadExt, DuplexStream};
use tokio::task::spawn_blocking;

use super::remote::{self, Ending, Note, Output, PATIENCE, Removal};
use super::{KILLED, unavailable, view};
use alc_tools::Config;

const NAME: &str = "E2B";
const DEFAULT_TEMPLATE: &str = "base";
/// The machine ends by itself after this, unless it is renewed. So a crash costs little.
const LIFE: Duration = Duration::from_secs(900);
const RENEWAL: Duration = Duration::from_secs(60);
const BACKOFFS: [Duration; 3] =
    [Duration::from_millis(100), Duration::from_millis(400), Duration::from_millis(1600)];
/// Where the child cannot write.
const ARCHIVE: &str = "/root/alc.tar";

struct Service {
    client: Client,
    url: String,
    domain: String,
    key: HeaderValue,
}

fn client_for(url: &str) -> io::Result<Client> {
    Url::parse(url).map_err(|_| unavailable(format!("`{url}` is not an address")))?;
    Ok(Client::for_tools())
}

fn header(value: &str) -> io::Result<HeaderValue> {
    let mut value =
        HeaderValue::from_str(value).map_err(|_| unavailable("its key is not plain text"))?;
    value.set_sensitive(true);
    Ok(value)
}

impl Service {
    fn new(config: &Config) -> io::Result<Service> {
        let key = config.secret("E2B_API_KEY");
        let key = header(&key.ok_or_else(|| unavailable("`E2B_API_KEY` is not set"))?)?;
        let domain = config.secret("E2B_DOMAIN").unwrap_or("e2b.app".to_owned());
        let url = config.secret("E2B_API_URL").unwrap_or(format!("https://api.{domain}"));
        let url = url.trim_end_matches('/').to_owned();
        Ok(Service { client: client_for(&url)?, url, domain, key })
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.client.request_to(method, &format!("{}{path}", self.url));
        let key = (HeaderName::from_static("x-api-key"), self.key.clone());
        request.headers(HeaderMap::from_iter([key])).timeout(PATIENCE)
    }

    async fn post(&self, path: &str, body: &Value) -> io::Result<alc_net::Response> {
        send(remote::with_json(self.request(Method::POST, path), body)).await
    }

    fn envd(&self, id: &str, created: &Value, config: &Config) -> io::Result<Envd> {
        let domain = created["domain"].as_str().filter(|d| !d.is_empty()).unwrap_or(&self.domain);
        let url = config.secret("E2B_SANDBOX_URL");
        let url = url.unwrap_or(format!("https://{}-{id}.{domain}", envd::PORT));
        // Without one, the child itself could ask the daemon for root.
        let token = created["envdAccessToken"].as_str();
        let token = token.ok_or_else(|| unavailable("its template is too old to be secured"))?;
        let mut headers = HeaderMap::new();
        headers.insert("x-access-token", header(token)?);
        headers.insert("e2b-sandbox-id", header(id)?);
        headers.insert("e2b-sandbox-port", envd::PORT.into());
        Ok(Envd { client: client_for(&url)?, url: url.trim_end_matches('/').to_owned(), headers })
    }
}

pub(super) async fn check(config: &Config) -> io::Result<()> {
    let list = Service::new(config)?.request(Method::GET, "/v2/sandboxes?limit=1");
    send(list).await.map(drop)
}

/// Again if the service is busy, as its own SDK does. A machine that is made twice ends by itself.
async fn send(request: RequestBuilder) -> io::Result<alc_net::Response> {
    for backoff in BACKOFFS {
        let response = remote::exchange(NAME, request.clone()).await?;
        if !matches!(response.status().as_u16(), 429 | 502 | 503) {
            return remote::accept(NAME, response).await;
        }
        let asked =
            response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
        tokio::time::sleep(asked.map_or(backoff, Duration::from_secs).min(PATIENCE)).await;
    }
    remote::send(NAME, request).await
}

pub(super) fn removal(id: &str, config: &Config) -> io::Result<RequestBuilder> {
    Ok(Service::new(config)?.request(Method::DELETE, &format!("/sandboxes/{id}")))
}

/// The template's own user may use `sudo`, so the child runs as one who cannot lift its limits.
fn process(launch: &Launch, sandbox: &Sandbox) -> Value {
    let (limits, user) = (sandbox.limits, copy::USER);
    let wrappers = format!(
        "--reuid={user} --regid={user} --clear-groups --no-new-privs prlimit --cpu={}:{} --data={} --nproc={} --",
        limits.cpu_seconds,
        u64::from(limits.cpu_seconds) + 1,
        u64::from(limits.memory_mb) << 20,
        limits.processes,
    );
    let program = launch.program.to_string_lossy();
    let args = wrappers.split(' ').chain([&*program]).chain(launch.args.iter().map(|arg| &**arg));
    let envs: Map<_, _> = remote::environment(launch).map(|(k, v)| (k.into(), v.into())).collect();
    let cwd = launch.dir.to_string_lossy();
    json!({"cmd": "setpriv", "args": args.collect::<Vec<_>>(), "envs": envs, "cwd": cwd})
}

pub(super) async fn spawn(
    launch: &Launch,
    enclosure: &Enclosure,
    config: &Config,
) -> io::Result<Process> {
    let (service, sandbox, dir) = (Service::new(config)?, &enclosure.sandbox, launch.dir.clone());
    let mounts = view::mounts(enclosure, Vec::new(), config)?;
    let (copy, archive) = spawn_blocking(move || Copy::pack(mounts, &dir)).await??;
    let wanted = json!({
        "templateID": sandbox.image.as_deref().unwrap_or(DEFAULT_TEMPLATE),
        "timeout": LIFE.as_secs(),

        "allow_internet_access": sandbox.policy.has_network(),
        "metadata": {"alc": "sandbox"},
    });
    let created = remote::json(service.post("/v2/sandboxes", &wanted).await?).await?;
    let id = remote::identifier(&created["sandboxID"])?;
    let note = Note::new(SandboxBackend::E2b, &id);
    let removal = Removal::new(note, removal(&id, config)?, &launch.key, config);

    let envd = service.envd(&id, &created, config)?;
    envd.upload(ARCHIVE, &archive).await?;
    envd.tar(&["--numeric-owner", "--keep-directory-symlink", "-xpf", ARCHIVE].map(str::to_owned))
        .await?;
    let events = envd.start(process(launch, sandbox), true).await?;
    Ok(remote::process(removal, |input, mut output| async move {
        let ending = tokio::select! {
            ending = drive(&envd, events, copy, input, &mut output) => ending,
            never = renew(&service, &id) => never,
        };
        output.close(ending).await
    }))
}

async fn renew<T>(service: &Service, id: &str) -> T {
    let (path, body) = (format!("/sandboxes/{id}/timeout"), json!({"timeout": LIFE.as_secs()}));
    loop {
        tokio::time::sleep(RENEWAL).await;
        service.post(&path, &body).await.ok();
    }
}

async fn drive(
    envd: &Envd,
    mut events: Events,
    copy: Copy,
    mut input: DuplexStream,
    output: &mut Output,
) -> io::Result<Ending> {
    let Event::Started(id) = events.next().await? else {
        return Err(io::Error::other("the command did not start"));
    };
    let feed = async {
        let mut buffer = vec![0; 64 << 10];
        // A program need not read its input.
        while let Ok(read) = input.read(&mut buffer).await
            && envd.feed(id, &buffer[..read]).await.is_ok()
            && read > 0
        {}
        std::future::pending().await
    };
    let ending = tokio::select! {
        never = feed => never,
        ending = relay(events, output) => ending?,
    };
    let folders = copy.writable();
    if !folders.is_empty() {
        let options = ["--hard-dereference", "-cf", ARCHIVE, "--"].map(str::to_owned);
        envd.tar(&[&options[..], &folders].concat()).await?;
        let archive = envd.download(ARCHIVE, copy::MAX_BYTES).await?;
        spawn_blocking(move || copy.apply(&archive)).await??;
    }
    Ok(ending)
}

async fn relay(mut events: Events, output: &mut Output) -> io::Result<Ending> {
    loop {
        match events.next().await? {
            Event::Started(_) => {}
            Event::Output { is_stderr, bytes } => output.write(is_stderr, &bytes).await,
            Event::Exited(code) => return Ok((Exit::Code(code), None)),
            Event::Killed(how) => {
                return Ok((KILLED, how.contains("CPU time").then_some(Limit::CpuTime)));
            }
        }
    }
}
