//! A connection from which only so much is read. The client holds a whole row before it hands any
//! of it on, and one row may have a gigabyte.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::task::{Context, Poll, ready};

use alc_net::postgres::Plain;
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

pub(super) struct Capped {
    pub socket: Plain,
    /// In bytes. At 0, reading fails.
    pub left: Arc<AtomicUsize>,
}

impl AsyncRead for Capped {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let (left, before) = (self.left.load(Relaxed), buffer.filled().len());
        if left == 0 {
            return Poll::Ready(Err(io::ErrorKind::FileTooLarge.into()));
        }
        ready!(Pin::new(&mut self.socket).poll_read(cx, buffer))?;
        self.left.store(left.saturating_sub(buffer.filled().len() - before), Relaxed);
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for Capped {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}
