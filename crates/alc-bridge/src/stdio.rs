//! The two streams to the host, and its death.

use std::fs::File;
use std::io;

use tokio::io::{AsyncRead, AsyncWrite};

pub(crate) type Input = Box<dyn AsyncRead + Send + Unpin>;
pub(crate) type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Python gives pipes, and Node sockets. Either is polled; anything else goes through a thread.
#[cfg(unix)]
pub(crate) fn open() -> io::Result<(Input, Output)> {
    use std::os::fd::{AsFd, OwnedFd};
    use std::os::unix::fs::FileTypeExt;

    use tokio::net::UnixStream;
    use tokio::net::unix::pipe::{Receiver, Sender};

    fn socket(file: File) -> io::Result<UnixStream> {
        let socket = std::os::unix::net::UnixStream::from(OwnedFd::from(file));
        socket.set_nonblocking(true)?;
        UnixStream::from_std(socket)
    }

    let file = File::from(io::stdin().as_fd().try_clone_to_owned()?);
    let input: Input = match file.metadata()?.file_type() {
        kind if kind.is_fifo() => Box::new(Receiver::from_file(file)?),
        kind if kind.is_socket() => Box::new(socket(file)?),
        _ => Box::new(tokio::fs::File::from(file)),
    };
    let file = File::from(io::stdout().as_fd().try_clone_to_owned()?);
    let output: Output = match file.metadata()?.file_type() {
        kind if kind.is_fifo() => Box::new(Sender::from_file(file)?),
        kind if kind.is_socket() => Box::new(socket(file)?),
        _ => Box::new(tokio::fs::File::from(file)),
    };
    Ok((input, output))
}

#[cfg(windows)]
pub(crate) fn open() -> io::Result<(Input, Output)> {
    use std::os::windows::io::AsHandle;

    let input = File::from(io::stdin().as_handle().try_clone_to_owned()?);
    let output = File::from(io::stdout().as_handle().try_clone_to_owned()?);
    Ok((Box::new(tokio::fs::File::from(input)), Box::new(tokio::fs::File::from(output))))
}

/// The end of stdin tells of the host's death sooner, unless a process that it forked holds the pipe.
#[cfg(unix)]
pub(crate) async fn orphaned() {
    let host = std::os::unix::process::parent_id();
    while std::os::unix::process::parent_id() == host {
        tokio::time::sleep(std::time::Duration::from_millis(500)).await;
    }
}

#[cfg(windows)]
pub(crate) async fn orphaned() {
    std::future::pending().await
}
