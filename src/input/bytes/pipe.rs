//! A stream that may stall, as one that never does.
//!
//! A thread of its own does the blocking reads. A worker takes what has arrived within a moment,
//! so a slow producer's boards are answered promptly, and a run can end without waiting for it.

use std::{
    io::{self, Cursor, Read},
    sync::{Arc, Condvar, Mutex, PoisonError},
    time::Duration,
};

use super::ByteStream;
use crate::sync::lock;

const MOMENT: Duration = Duration::from_millis(20);
/// So many buffered bytes are worth waking a worker for. The reading thread buffers twice as many.
const PLENTY: usize = 256 << 10;

#[derive(Default)]
struct Channel {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    bytes: Vec<u8>,
    /// Whether either end has gone.
    is_closed: bool,
    error: Option<io::Error>,
}

struct End(Arc<Channel>);

impl Drop for End {
    fn drop(&mut self) {
        lock(&self.0.state).is_closed = true;
        self.0.changed.notify_all();
    }
}

/// Fails with [`io::ErrorKind::WouldBlock`] each time that the producer falls behind.
pub(super) struct Pipe {
    end: End,
    arrived: Cursor<Vec<u8>>,
    is_behind: bool,
}

/// Returns a pipe, and what its thread is to run.
pub(super) fn pipe<'a>(
    open: impl FnOnce() -> ByteStream<'a> + Send,
) -> (Pipe, impl FnOnce() + Send) {
    let channel = Arc::new(Channel::default());
    let end = End(channel.clone());
    let pump = move || {
        let error = pump(open(), &end.0).err();
        lock(&end.0.state).error = error;
    };
    (Pipe { end: End(channel), arrived: Cursor::default(), is_behind: false }, pump)
}

fn pump(mut stream: ByteStream<'_>, channel: &Channel) -> io::Result<()> {
    let mut buffer = vec![0; 1 << 16];
    loop {
        let read = match stream.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                return Err(io::Error::other(error));
            }
            read => read?,
        };
        let is_full = |state: &mut State| state.bytes.len() >= 2 * PLENTY && !state.is_closed;
        let mut state = channel
            .changed
            .wait_while(lock(&channel.state), is_full)
            .unwrap_or_else(PoisonError::into_inner);
        if read == 0 || state.is_closed {
            return Ok(());
        }
        state.bytes.extend(&buffer[..read]);
        if state.bytes.len() >= PLENTY {
            channel.changed.notify_all();
        }
    }
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            if let read @ 1.. = self.arrived.read(buffer)? {
                return Ok(read);
            }
            if std::mem::take(&mut self.is_behind) {
                return Err(io::ErrorKind::WouldBlock.into());
            }
            let Channel { state, changed } = &*self.end.0;
            let is_short = |state: &mut State| state.bytes.len() < PLENTY && !state.is_closed;
            let (mut state, wait) = changed
                .wait_timeout_while(lock(state), MOMENT, is_short)
                .unwrap_or_else(PoisonError::into_inner);
            if state.bytes.is_empty() && state.is_closed {
                return state.error.take().map_or(Ok(0), Err);
            }
            self.is_behind = wait.timed_out();
            self.arrived.set_position(0);
            self.arrived.get_mut().clear();
            std::mem::swap(self.arrived.get_mut(), &mut state.bytes);
            changed.notify_all();
        }
    }
}
