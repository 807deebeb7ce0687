//! The tools that are a child process: `bash`, one-program built-ins, `:command` and bindings.

use alc_ir::{Builtin, Piece, Template, ToolBody, Value};
use alc_ports::{Code, Failure};
use alc_ports::{Exit, Launch, Spawner, ToolError, ToolRequest};

use crate::git_push::Push;
use crate::output::{Capture, DETAIL_BYTES};
use crate::process::{self, Streams};
use crate::request::{self, failed, fill, hole, refused, timed_out};
use crate::room::Room;
use crate::{Config, enclosure, files};

/// What to start, unless it is forbidden.
pub(crate) fn plan(request: &ToolRequest<'_>, config: &Config) -> Result<Launch, Failure> {
    let patterns = &request.confinement.forbidden_commands;
    let root = || files::root(config, request.confinement);
    let launch = |argv: &[String]| match argv {
        [] => Err(failed("the command is empty")),
        [program, args @ ..] => Ok(Launch::new(config.locate(program), args, root()?, request.key)),
    };
    let mut launch = match &request.tool.body {
        ToolBody::Builtin(Builtin::Bash) => {
            let line = request::text(request.args, "command")?;
            alc_shell::screen_line(patterns, line).map_err(refused)?;
            process::shell(line, &root()?, request.key)
        }
        ToolBody::Builtin(Builtin::GitPush) => {
            let push = Push::new(request.args)?;
            push.screen(patterns).map_err(refused)?;
            let mut launch = launch(&push.argv())?;
            launch.env.push(("GIT_TERMINAL_PROMPT".to_owned(), "0".to_owned()));
            launch
        }
        ToolBody::Builtin(program) => {
            let args = request.args.get("args").and_then(Value::as_list).unwrap_or_default();
            let mut argv = vec![program.name().to_owned()];
            argv.extend(args.iter().map(Value::to_text));
            alc_shell::screen_argv(patterns, &argv).map_err(refused)?;
            launch(&argv)?
        }
        ToolBody::Command { argv, env } => {
            let argv = arguments(argv, request, config)?;
            alc_shell::screen_argv(patterns, &argv).map_err(refused)?;
            let mut launch = launch(&argv)?;
            for (name, value) in env {
                let pieces = value.0.iter().map(|piece| fill(piece, request, config));
                launch.env.push((name.clone(), pieces.collect::<Result<_, _>>()?));
            }
            launch
        }
        _ => {
            let name = &request.tool.name;
            let line = config.bindings.get(name).ok_or_else(|| {
                Failure::new(
                    Code::UnboundTool,
                    format!("`{name}` has no body; give it a command with `Options::bind`"),
                )
            })?;
            process::shell(line, &config.absolute_program_dir(), request.key)
        }
    };
    if request.tool.builtin().is_none() {
        launch.env.push(("ALC_DEPS".to_owned(), request.deps.to_json()));
    }
    // A binding is the operator's own line, which no program chose.
    if request.tool.body != ToolBody::External {
        enclosure::enclose(&mut launch, request.confinement, config)?;
    }
    Ok(launch)
}

fn arguments(
    templates: &[Template],
    request: &ToolRequest<'_>,
    config: &Config,
) -> Result<Vec<String>, Failure> {
    let (mut argv, mut after_dashes) = (Vec::new(), false);
    for template in templates {
        let mut arg = String::new();
        for piece in &template.0 {
            let text = fill(piece, request, config)?;
            let fault = match piece {
                Piece::Text(_) | Piece::CallKey => None,
                Piece::Secret(_) => Some("would show in the list of processes; pass it in `:env`"),
                _ if argv.is_empty()
                    && (text.contains(std::path::is_separator) || text == "..") =>
                {
                    Some("is part of the program's name, so it cannot hold a path")
                }
                _ if arg.is_empty() && !after_dashes && text.starts_with('-') => {
                    Some("cannot start with `-`, because the program would take it for an option")
                }
                _ => None,
            };
            if let Some(fault) = fault {
                return Err(refused(format!("the value of {} {fault}", hole(piece))));
            }
            arg.push_str(&text);
        }
        after_dashes |= *template == Template::text("--");
        argv.push(arg);
    }
    Ok(argv)
}

pub(crate) async fn call(
    request: &ToolRequest<'_>,
    config: &Config,
    spawner: &dyn Spawner,
) -> Result<Value, ToolError> {
    let launch = plan(request, config)?;
    let (room, redactor, tool) = (Room::of(request), &config.redactor, request.tool);
    let is_builtin = tool.builtin().is_some();
    let (input, mut streams) = if is_builtin {
        (String::new(), Streams::new(room.bytes, redactor))
    } else {
        let stdout = Capture::for_type(&tool.output, room.bytes, redactor);
        (request.args.to_json() + "\n", Streams { stdout, ..Streams::new(DETAIL_BYTES, redactor) })
    };
    let exit =
        process::run(spawner, &launch, input.as_bytes(), request::timeout(request), &mut streams)
            .await
            .map_err(|error| {
                let why = format!("`{}` could not start: {error}", launch.program.display());
                enclosure::refusal(&error).unwrap_or(failed(why))
            })?;
    let saying = |mut failure: Failure, words: String| {
        if !words.is_empty() {
            failure.message = format!("{}: {words}", failure.message);
        }
        failure
    };
    let stderr = || streams.stderr.end(redactor);
    if let Some(limit) = streams.excess(&launch) {
        let failure = Failure::new(Code::SandboxLimit, format!("`{}` passed {limit}", tool.name));
        return Err(if is_builtin {
            saying(failure, streams.last_words(redactor)).into()
        } else {
            ToolError::Unknown(saying(failure, stderr()))
        });
    }
    match exit {
        None if is_builtin => Err(saying(timed_out(request), streams.last_words(redactor)).into()),
        Some(exit) if is_builtin => Ok(streams.record(exit, room, redactor)?),
        None => Err(ToolError::Unknown(saying(timed_out(request), stderr()))),
        Some(Exit::Signal(signal)) => {
            let failure = failed(format!("`{}` was ended by signal {signal}", tool.name));
            Err(ToolError::Unknown(saying(failure, stderr())))
        }
        // A binding runs under a shell, which reports a signal in this way.
        Some(Exit::Code(code @ 129..=159)) if tool.body == ToolBody::External => {
            let failure = failed(format!("`{}` was ended by signal {}", tool.name, code - 128));
            Err(ToolError::Unknown(saying(failure, stderr())))
        }
        Some(Exit::Code(0)) => {
            streams.stdout.drop_last_newline();
            Ok(streams.stdout.decode(&tool.output, room, redactor)?)
        }
        Some(Exit::Code(code)) => {
            let words = Some(stderr()).filter(|words| !words.is_empty());
            let words = words.unwrap_or_else(|| streams.stdout.end(redactor));
            Err(saying(failed(format!("`{}` exited with {code}", tool.name)), words).into())
        }
    }
}
