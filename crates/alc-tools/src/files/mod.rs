//! The file tools.

#[cfg(feature = "commands")]
mod changed;
mod delta;
mod edit;
pub mod env_files;
mod jail;
mod patch;
mod protect;
mod read;
mod search;
mod snapshot;
mod walk;

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use alc_ir::{Builtin, Value};
use alc_ports::ToolRequest;
use alc_ports::{Code, Failure};
use edit::Change;
pub(crate) use jail::Jail;
use jail::{MAX_FILE_BYTES, io_failure};
use protect::Access;
pub(crate) use protect::OffLimits;
pub use protect::{of_the_run, protected};
use read::Excerpt;
pub(crate) use snapshot::restore;
#[cfg(feature = "commands")]
pub(crate) use {
    changed::changed,
    jail::{listed_env_files, root},
};

use crate::output::cut;
use crate::request::{self, blocking, failed, optional_text};
use crate::room::Room;
use crate::{Config, media};

/// Such a file is read sooner than another thread wakes.
const SMALL_FILE_BYTES: u64 = 16 << 10;

/// A thread cannot be cancelled, so long work looks at the clock.
#[derive(Clone, Copy)]
struct Deadline(Instant, Duration);

impl Deadline {
    fn after(time: Duration) -> Deadline {
        Deadline(Instant::now(), time)
    }

    fn has_passed(self) -> bool {
        self.0.elapsed() > self.1
    }

    fn check(self) -> Result<(), Failure> {
        let late =
            || Failure::new(Code::ToolTimeout, format!("reading the files took over {:?}", self.1));
        if self.has_passed() { Err(late()) } else { Ok(()) }
    }
}

/// A call of a file tool, whose path has been let through.
pub(crate) struct Call {
    tool: Builtin,
    args: Value,
    path: PathBuf,
    jail: Jail,
    room: Room,
    deadline: Deadline,
    config: Arc<Config>,
}

fn access(tool: Builtin) -> Access {
    let writes = matches!(tool, Builtin::WriteFile | Builtin::EditFile | Builtin::ApplyPatch);
    if writes { Access::Write } else { Access::Read }
}

impl Call {
    pub(crate) fn new(
        tool: Builtin,
        request: &ToolRequest<'_>,
        config: &Arc<Config>,
        off_limits: &OffLimits,
    ) -> Result<Call, Failure> {
        let jail = Jail::keeping(off_limits, config, request.confinement)?;
        Ok(Call {
            tool,
            args: request.args.clone(),
            path: jail.resolve(optional_text(request.args, "path").unwrap_or("."), access(tool))?,
            jail,
            room: Room::of(request),
            deadline: Deadline::after(request::timeout(request)),
            config: config.clone(),
        })
    }

    /// With `/` between its parts.
    pub(crate) fn path(&self) -> Option<String> {
        let parts: Vec<&str> = self.path.iter().map(|part| part.to_str()).collect::<Option<_>>()?;
        Some(if parts.is_empty() { ".".to_owned() } else { parts.join("/") })
    }

    pub(crate) async fn run(self) -> Result<Value, Failure> {
        match self.tool {
            Builtin::ReadFile => {
                let missing = || io_failure(&self.path, &ErrorKind::NotFound.into());
                let (file, size) = self.jail.open(&self.path)?.ok_or_else(missing)?;
                match size <= SMALL_FILE_BYTES {
                    true => self.read(file, size),
                    false => blocking(move || self.read(file, size)).await,
                }
            }
            Builtin::ListFiles => blocking(move || self.list()).await,
            Builtin::Grep => blocking(move || self.grep()).await,
            _ => blocking(move || self.write()).await,
        }
    }

    pub(crate) fn snapshot(&self) -> Result<Option<Value>, Failure> {
        if access(self.tool) == Access::Read {
            return Ok(None);
        }
        let (before, after) = self.plan()?;
        snapshot::take(&self.jail, &self.path, before.as_deref(), after.as_bytes(), &self.config)
            .map(Some)
    }

    fn read(&self, file: cap_std::fs::File, size: u64) -> Result<Value, Failure> {
        let number = |name, default| match self.args.get(name).and_then(Value::as_int) {
            None | Some(0) => Ok(default),
            Some(number) => {
                u64::try_from(number).map_err(|_| failed(format!("`{name}` cannot be negative")))
            }
        };
        let window = (number("offset", 1)?, number("limit", u64::MAX)?);
        let content = read::media(&file).map_err(|error| io_failure(&self.path, &error))?;
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        if let Some(shown) = media::file(&name, &content, &self.config.redactor) {
            return shown;
        }
        let excerpt =
            Excerpt::of((file, size), window, self.room, &self.config.redactor, self.deadline)
                .map_err(|error| {
                    self.deadline.check().err().unwrap_or(io_failure(&self.path, &error))
                });
        let named = |failure: Failure| {
            Failure::new(failure.code, format!("`{}`: {}", self.path.display(), failure.message))
        };
        excerpt?.shown(self.room).map(Value::from).map_err(named)
    }

    /// The file's content now, and after the call.
    fn plan(&self) -> Result<(Option<Vec<u8>>, String), Failure> {
        let text = |name| request::text(&self.args, name);
        let change = match self.tool {
            Builtin::WriteFile => Change::Write(text("content")?),
            Builtin::ApplyPatch => Change::Patch(text("patch")?),
            _ => Change::Edit {
                old: text("old")?,
                new: text("new")?,
                all: self.args.get("all") == Some(&true.into()),
            },
        };
        let cannot =
            |why: &str| failed(format!("`{}` was not changed: {why}", self.path.display()));
        let before = self.jail.load(&self.path)?;
        let after = edit::apply(before.as_deref(), &change).map_err(|why| cannot(&why))?;
        if after.len() as u64 > MAX_FILE_BYTES {
            return Err(cannot(&format!("it would be over {} MiB", MAX_FILE_BYTES >> 20)));
        }
        Ok((before, after))
    }

    fn write(&self) -> Result<Value, Failure> {
        let (before, after) = self.plan()?;
        self.jail.store(&self.path, after.as_bytes())?;
        let verb = if before.is_some() { "Changed" } else { "Created" };
        let said = format!("{verb} {} ({} bytes).", self.path.display(), after.len());
        Ok(cut(&self.config.redactor.text(&said), self.room.bytes).into())
    }
}
