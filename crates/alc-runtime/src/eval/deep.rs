//! The future of a node. Nodes nest as deep as a program's calls, so it grows the stack as needed.

use std::pin::Pin;
use std::task::{Context, Poll};

use alc_ir::Value;
use futures_util::future::BoxFuture;

use crate::machine::Flow;

/// Enough for what runs below the deepest node, such as a TLS handshake in a debug build.
const ROOM: usize = 512 << 10;
const NEW_STACK: usize = 8 << 20;

pub(crate) struct Deep<'a> {
    /// The result, where there is no future.
    value: Value,
    future: Option<BoxFuture<'a, Flow>>,
}

impl<'a> Deep<'a> {
    pub(super) fn ready(value: Value) -> Deep<'a> {
        Deep { value, future: None }
    }

    pub(super) fn new(future: impl Future<Output = Flow> + Send + 'a) -> Deep<'a> {
        Deep { value: Value::Null, future: Some(Box::pin(future)) }
    }
}

impl Future for Deep<'_> {
    type Output = Flow;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Flow> {
        match &mut self.future {
            Some(future) => stacker::maybe_grow(ROOM, NEW_STACK, || future.as_mut().poll(cx)),
            None => Poll::Ready(Ok(std::mem::take(&mut self.value))),
        }
    }
}

impl Drop for Deep<'_> {
    fn drop(&mut self) {
        if let Some(future) = self.future.take() {
            stacker::maybe_grow(ROOM, NEW_STACK, || drop(future));
        }
    }
}
