//! `alc run`.

use std::io::Read;

use alc_engine::{Error, File, Options};
use alc_ir::{MAX_VALUE_BYTES, Type, Value};

use super::driver::Driver;
use super::flags::{OutputFlags, ProgramFlags, pair};
use super::input::{from_json, from_text, nothing};
use crate::console::{Ended, io_error};

#[derive(clap::Args, Debug)]
pub(crate) struct RunArgs {
    #[command(flatten)]
    program: ProgramFlags,
    /// The input as text, or - for stdin
    input: Option<String>,
    /// The input as JSON, or - for stdin
    #[arg(long, value_name = "JSON", conflicts_with = "input", allow_hyphen_values = true)]
    input_json: Option<String>,
    /// Fill a field of the input with an image or a PDF; repeat it for a list
    #[arg(long = "attach", value_name = "FIELD=FILE", value_parser = pair)]
    attachments: Vec<(String, String)>,
    /// Continue the session with this id, or start it
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// A JSON file of the messages so far, in place of a session
    #[arg(long, value_name = "FILE", conflicts_with = "session")]
    history: Option<std::path::PathBuf>,
    /// The run's id [default: made from the time]
    #[arg(long, value_name = "ID")]
    run_id: Option<String>,
    /// The most that the run may spend; it pauses there
    #[arg(long, value_name = "N")]
    budget_usd: Option<f64>,
    #[command(flatten)]
    output: OutputFlags,
}

fn or_stdin(text: &str) -> Result<String, Error> {
    if text != "-" {
        return Ok(text.to_owned());
    }
    // One byte past the limit is enough for the run to refuse it.
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(MAX_VALUE_BYTES as u64 + 1).read_to_end(&mut bytes);
    let text = read.and_then(|_| alc_ir::decode_text(&bytes)).map_err(io_error("read", "stdin"))?;
    let text = text.replace("\r\n", "\n");
    Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}

fn history(path: &std::path::Path) -> Result<Value, Error> {
    let mut bytes = Vec::new();
    let file = std::fs::File::open(path);
    let read = file.and_then(|it| it.take(MAX_VALUE_BYTES as u64 + 1).read_to_end(&mut bytes));
    let text = read.and_then(|_| alc_ir::decode_text(&bytes)).map_err(io_error("read", path))?;
    from_json(&text, "`--history`")
}

impl RunArgs {
    /// The attachments, and beside them the text or the JSON for the fields that are left.
    fn input(&self, wanted: &Type) -> Result<Value, Error> {
        if self.attachments.is_empty() {
            return self.typed(wanted);
        }
        let read = |(field, path): &(String, String)| Ok((field.clone(), File::read(path)?));
        let files = self.attachments.iter().map(read).collect::<Result<_, Error>>()?;
        alc_engine::with_files(wanted, files, |rest| self.typed(rest))
    }

    fn typed(&self, wanted: &Type) -> Result<Value, Error> {
        match (&self.input, &self.input_json) {
            (Some(text), _) => Ok(from_text(&or_stdin(text)?, wanted)),
            (None, Some(json)) => from_json(&or_stdin(json)?, "`--input-json`"),
            (None, None) => Ok(nothing(wanted)),
        }
    }
}

pub(crate) async fn run(args: RunArgs) -> Ended {
    let (program, options) = args.program.load()?;
    let options = args.budget_usd.into_iter().fold(options, Options::budget_usd);
    let options = args.session.iter().fold(options, Options::session);
    let history = args.history.as_deref().map(history).transpose()?;
    let options = history.into_iter().fold(options, Options::history);
    let driver = Driver::new(options, &args.program.store, args.output);
    let prepared = driver.engine.prepare(program, args.program.entry.as_deref())?;
    let input = args.input(&prepared.entry.input)?;
    let id = args.run_id.unwrap_or_else(alc_engine::fresh_run_id);
    driver.drive(&id, driver.engine.start(&prepared, input, Some(id.clone()))).await
}
