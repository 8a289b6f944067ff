//! Waiting for streams that are not ready.

use std::io::{self, ErrorKind, Read, Write};
use std::thread;
use std::time::Duration;

const FIRST_PAUSE: Duration = Duration::from_micros(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// Waits for a non-blocking stream that is not ready, instead of failing with `WouldBlock`.
///
/// A socket's time-out can also show as `WouldBlock`, so do not wrap a socket that has one.
///
/// ```
/// use tailseal::{verify, Blocking, Verdict};
///
/// let input = &b"TAILSEAL/1 BEGIN"[..]; // or a pipe that may be non-blocking
/// assert_eq!(verify(Blocking(input))?, Verdict::Truncated);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Blocking<S>(
    /// The stream to wait for.
    pub S,
);

impl<S: Read> Read for Blocking<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        when_ready(|| self.0.read(buffer))
    }
}

impl<S: Write> Write for Blocking<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        when_ready(|| self.0.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        when_ready(|| self.0.flush())
    }
}

// The standard library has no poll. Backing off keeps a busy pipe quick and an idle one cheap.
fn when_ready<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let mut pause = FIRST_PAUSE;
    loop {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::WouldBlock => thread::sleep(pause),
            result => return result,
        }
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
