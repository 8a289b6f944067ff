//! Making frames.
//!
//! Each write becomes one frame at once. Only the start of an unfinished UTF-8 character is kept
//! for the next frame. A frame that failed may be half written, and its number cannot be used
//! again, so after one failure the writer refuses all further work.

use super::frame::Frame;
use super::StreamId;
use std::io::{self, ErrorKind, Read, Write};
use std::{fmt, mem, str};

/// The most data that a [`Writer`] puts in one frame: 1 MiB.
pub const MAX_FRAME_DATA: usize = 1 << 20;

/// A UTF-8 character has at most 4 bytes.
const MAX_HELD_BACK: usize = 3;

/// Writes `input` as a stream, as it arrives, and returns the stream's id.
///
/// The last frame is written at the end of the input, and not after a read error. A pipe also ends
/// when its producer dies, so use a [`Writer`] if you can tell the difference.
///
/// ```
/// let mut frames = Vec::new();
/// tailseal::stream::seal(&b"Go."[..], &mut frames)?;
/// assert_eq!(tailseal::stream::verify(&frames[..])?, Ok(()));
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn seal(mut input: impl Read, output: impl Write) -> io::Result<StreamId> {
    let mut writer = Writer::new(output)?;
    let id = writer.id();
    // With room for the bytes held back, one read never needs two frames.
    let mut buffer = vec![0; MAX_FRAME_DATA - MAX_HELD_BACK];
    loop {
        match uninterrupted(|| input.read(&mut buffer))? {
            0 => return writer.finish().map(|_| id),
            count => writer.write_all(&buffer[..count])?,
        }
    }
}

/// Turns what is written to it into frames. Only [`finish`](Self::finish) completes the stream.
///
/// A writer that is dropped, by an early return or a panic, leaves a stream that is `truncated`.
///
/// Each `write` or `write!` makes one frame, passes it to the output in one `write_all`, and
/// flushes. A frame adds about 180 bytes, so put a [`BufWriter`](io::BufWriter) in front of many
/// small writes. Text is cut only between characters, so each of its frames is text too.
///
/// ```
/// use std::io::Write;
/// use tailseal::{stream, Verdict};
///
/// let mut frames = Vec::new();
/// let mut writer = stream::Writer::new(&mut frames)?;
/// writer.write_all(b"Do not ")?;
/// drop(writer);
/// assert_eq!(stream::verify(&frames[..])?.unwrap_err().verdict(), Verdict::Truncated);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
#[must_use = "a stream is truncated until `finish` is called"]
pub struct Writer<W> {
    output: W,
    id: StreamId,
    next_number: u64,
    held_back: Vec<u8>,
    has_failed: bool,
}

impl<W: Write> Writer<W> {
    /// Starts a stream, and writes nothing yet. Fails if the system gives no random id.
    pub fn new(output: W) -> io::Result<Self> {
        Ok(Self {
            output,
            id: StreamId::random()?,
            next_number: 1,
            held_back: Vec::new(),
            has_failed: false,
        })
    }

    /// The stream's id, for [`Receiver::expecting`](super::Receiver::expecting).
    pub fn id(&self) -> StreamId {
        self.id
    }

    /// The output. If that is a `Vec`, empty it after each write to send frames as messages.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.output
    }

    /// Writes a frame with no data, to show that the producer is still at work.
    pub fn heartbeat(&mut self) -> io::Result<()> {
        self.send(b"", false)
    }

    /// Writes the last frame, and returns the output. Call it only if the producer finished well.
    pub fn finish(mut self) -> io::Result<W> {
        let data = mem::take(&mut self.held_back);
        self.send(&data, true)?;
        Ok(self.output)
    }

    fn send(&mut self, data: &[u8], is_last: bool) -> io::Result<()> {
        self.require_no_failure()?;
        let frame = Frame {
            id: self.id,
            number: self.next_number,
            is_last,
            data,
        };
        // Set first, so that it also stays set if the output panics.
        self.has_failed = true;
        self.output.write_all(&frame.seal())?;
        uninterrupted(|| self.output.flush())?;
        self.has_failed = false;
        self.next_number += 1;
        Ok(())
    }

    fn require_no_failure(&self) -> io::Result<()> {
        if self.has_failed {
            let number = self.next_number;
            let reason = format!("the stream is broken: writing frame {number} failed");
            return Err(io::Error::other(reason));
        }
        Ok(())
    }
}

impl<W: Write> Write for Writer<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.require_no_failure()?;
        let count = bytes.len().min(MAX_FRAME_DATA - self.held_back.len());
        let data = [&self.held_back, &bytes[..count]].concat();
        let (ready, unfinished) = data.split_at(start_of_unfinished_character(&data));
        if !ready.is_empty() {
            self.send(ready, false)?;
        }
        self.held_back = unfinished.to_vec();
        Ok(count)
    }

    /// Every frame is flushed already, and the start of a character stays held back.
    fn flush(&mut self) -> io::Result<()> {
        self.require_no_failure()
    }

    // The default would make a frame of each piece of the format.
    fn write_fmt(&mut self, arguments: fmt::Arguments) -> io::Result<()> {
        self.write_all(fmt::format(arguments).as_bytes())
    }
}

/// The length of `data`, unless it ends in bytes that more bytes could make a character.
fn start_of_unfinished_character(data: &[u8]) -> usize {
    let is_unfinished = |&start: &usize| match str::from_utf8(&data[start..]) {
        Ok(_) => false,
        Err(error) => error.valid_up_to() == 0 && error.error_len().is_none(),
    };
    let mut starts = data.len().saturating_sub(MAX_HELD_BACK)..data.len();
    starts.find(is_unfinished).unwrap_or(data.len())
}

fn uninterrupted<T>(mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    loop {
        match attempt() {
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            result => return result,
        }
    }
}
