//! The future of a node. Nodes nest as deep as a program's calls, so it grows the stack as needed.

use std::pin::Pin;
use std::task::{Context, Poll};

use super::Pending;
use crate::Value;

/// Enough for what runs below the deepest node, such as a TLS handshake in a debug build.
const ROOM: usize = 512 << 10;
const NEW_STACK: usize = 8 << 20;

pub struct Deep<'a, Stop> {
    /// The result, where there is no future.
    value: Value,
    future: Option<Pending<'a, Value, Stop>>,
}

impl<'a, Stop> Deep<'a, Stop> {
    pub(super) fn ready(value: Value) -> Self {
        Deep { value, future: None }
    }

    pub(super) fn new(future: impl Future<Output = Result<Value, Stop>> + Send + 'a) -> Self {
        Deep { value: Value::Null, future: Some(Box::pin(future)) }
    }
}

impl<Stop> Future for Deep<'_, Stop> {
    type Output = Result<Value, Stop>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        match &mut self.future {
            Some(future) => stacker::maybe_grow(ROOM, NEW_STACK, || future.as_mut().poll(cx)),
            None => Poll::Ready(Ok(std::mem::take(&mut self.value))),
        }
    }
}

impl<Stop> Drop for Deep<'_, Stop> {
    fn drop(&mut self) {
        if let Some(future) = self.future.take() {
            stacker::maybe_grow(ROOM, NEW_STACK, || drop(future));
        }
    }
}
