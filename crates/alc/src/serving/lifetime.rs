//! How a server's process starts and stops.

use tokio::sync::oneshot;

use crate::console::{Ended, Exit, io_error, note, stop_signal};

/// A streaming run takes two descriptors, and a shell's soft limit is often 256 or 1,024.
pub(crate) fn allow_many_files() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let Rlimit { current: Some(current), maximum } = getrlimit(Resource::Nofile) else {
            return;
        };
        // macOS refuses more than 10,240, whatever its hard limit says.
        let mut wanted = [65_536, 10_240].into_iter().map(|n| maximum.map_or(n, |max| max.min(n)));
        let raise = |n| setrlimit(Resource::Nofile, Rlimit { current: Some(n), maximum }).is_ok();
        wanted.any(|n| n <= current || raise(n));
    }
}

pub(super) fn on_every_core(server: impl Future<Output = Ended>) -> Ended {
    allow_many_files();
    let runtime = tokio::runtime::Runtime::new().map_err(io_error("start", "the server"))?;
    let ended = runtime.block_on(server);
    runtime.shutdown_background();
    alc_engine::flush_telemetry();
    ended
}

/// The first signal is passed on to `serve`, and the second ends it.
pub(super) async fn until_stopped(
    greeting: String,
    grace: u32,
    serve: impl AsyncFnOnce(oneshot::Receiver<()>) -> Ended,
) -> Ended {
    let (stop, stopped) = oneshot::channel();
    let signals = async {
        stop_signal().await;
        note(format!("stopping: runs have {grace} s to finish; Ctrl-C again stops now"));
        let _ = stop.send(());
        stop_signal().await;
    };
    // The greeting comes once a signal would be heard.
    let serving = async {
        note(greeting);
        serve(stopped).await
    };
    tokio::select! {
        biased;
        () = signals => Err(Exit::interrupted()),
        ended = serving => ended,
    }
}
