//! Ends a child that prints more than its limit, whatever the back end.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};
use std::time::Duration;

use alc_ports::{Exit, Limit, Process, ProcessGroup};
use async_trait::async_trait;
use tokio::io::{AsyncRead, ReadBuf};
use tokio::sync::watch;

use super::KILLED;

/// How long the last of an ended child's output may take to be read, and so counted.
const LAST_OUTPUT: Duration = Duration::from_secs(2);

/// The bytes that may still be printed, or `None` once there were too many.
type Room = Option<u64>;

pub(crate) fn metered(process: Process, limit: u64) -> Process {
    if limit == u64::MAX {
        return process;
    }
    let (sender, room) = watch::channel(Some(limit));
    Process {
        stdin: process.stdin,
        stdout: Box::new(Stream { inner: process.stdout, room: Some(sender.clone()) }),
        stderr: Box::new(Stream { inner: process.stderr, room: Some(sender) }),
        group: Box::new(Group { inner: Some(process.group), room }),
    }
}

struct Stream {
    inner: Box<dyn AsyncRead + Send + Unpin>,
    /// It is let go at the stream's end.
    room: Option<watch::Sender<Room>>,
}

impl AsyncRead for Stream {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let Stream { inner, room } = self.get_mut();
        let Some(sender) = room else { return Poll::Ready(Ok(())) };
        let before = buffer.filled().len();
        ready!(Pin::new(inner).poll_read(cx, buffer))?;
        let read = (buffer.filled().len() - before) as u64;
        sender.send_modify(|room| *room = room.and_then(|room| room.checked_sub(read)));
        if read == 0 && buffer.remaining() > 0 {
            *room = None;
        }
        Poll::Ready(Ok(()))
    }
}

struct Group {
    inner: Option<Box<dyn ProcessGroup>>,
    room: watch::Receiver<Room>,
}

#[async_trait]
impl ProcessGroup for Group {
    async fn wait(&mut self) -> io::Result<Exit> {
        let Some(inner) = &mut self.inner else { return Ok(KILLED) };
        let overflow = async { self.room.wait_for(Option::is_none).await.is_ok() };
        let exit = tokio::select! {
            exit = inner.wait() => exit?,
            true = overflow => KILLED,
        };
        tokio::time::timeout(LAST_OUTPUT, self.room.wait_for(Option::is_none)).await.ok();
        if self.room.borrow().is_none() {
            self.inner = None;
            return Ok(KILLED);
        }
        Ok(exit)
    }

    fn exceeded(&self) -> Option<Limit> {
        self.inner.as_ref().map_or(Some(Limit::Output), |inner| inner.exceeded())
    }
}
