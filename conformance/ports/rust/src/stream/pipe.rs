//! Reading frames that follow each other in a pipe or a file.
//!
//! The envelope reader takes one envelope at a time, up to the last digit of its digest, and a
//! [`Receiver`] puts the frames in order. Unlike a receiver, this reader stops at the first fault,
//! since whatever it found by searching on could be a quotation.
//!
//! How it stopped is kept and told again on every later read. So an error can never be followed by
//! what looks like a clean end, and a terminal is not read again after it has reported its end.

use super::{Fault, Receiver, StreamError, StreamId, LIMIT};
use crate::limit::{too_large, HeldBody};
use crate::reader::{self, buffered};
use crate::Verdict::{self, Altered, Intact, Truncated};
use std::io::{self, BufRead, BufReader, Cursor, ErrorKind, Read, Write};

/// Writes a stream's data to `output` as it is released, and says whether that was all of it.
///
/// Fails on a read or write error, or past [`LIMIT`].
///
/// ```
/// let mut frames = Vec::new();
/// tailseal::stream::seal(&b"Go."[..], &mut frames)?;
///
/// let mut data = Vec::new();
/// let error = tailseal::stream::open(&frames[..200], &mut data)?.unwrap_err();
/// assert_eq!(data, b"Go.");
/// assert_eq!(error.missing().to_string(), "2 onwards");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn open(input: impl Read, mut output: impl Write) -> io::Result<Result<(), StreamError>> {
    let mut reader = Reader::new(input);
    loop {
        let data = match reader.fill_buf() {
            Ok([]) => return Ok(Ok(())),
            Ok(data) => data,
            Err(error) => return reader.error().cloned().map(Err).ok_or(error),
        };
        output.write_all(data)?;
        output.flush()?;
        let count = data.len();
        reader.consume(count);
    }
}

/// Like [`open`], but throws the data away.
///
/// ```
/// let error = tailseal::stream::verify(&b"Go."[..])?.unwrap_err();
/// assert_eq!(error.verdict(), tailseal::Verdict::Unsealed);
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn verify(input: impl Read) -> io::Result<Result<(), StreamError>> {
    open(input, io::sink())
}

/// Gives a stream's data as it is released. It reaches its end only if the stream is `intact`.
///
/// Any other verdict is an error of the kind `InvalidData` that holds a [`StreamError`]. Every error
/// is final, `WouldBlock` too, so wrap a non-blocking input in [`Blocking`](crate::Blocking).
///
/// ```
/// use std::io::{BufRead, Write};
/// use tailseal::stream::{Reader, Writer};
///
/// let mut frames = Vec::new();
/// Writer::new(&mut frames)?.write_all(b"Step 1\n")?; // never finished
///
/// let mut reader = Reader::new(&frames[..]);
/// let mut line = String::new();
/// reader.read_line(&mut line)?;
/// assert_eq!(line, "Step 1\n");
/// assert!(reader.read_line(&mut line).is_err());
/// assert_eq!(reader.error().unwrap().verdict(), tailseal::Verdict::Truncated);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Reader<R> {
    envelopes: reader::Reader<BufReader<R>>,
    envelope_count: u64,
    receiver: Receiver,
    released: Cursor<Vec<u8>>,
    state: State,
}

#[derive(Debug)]
enum State {
    Reading,
    Intact,
    NotIntact(StreamError),
    /// The text of an error that is no verdict. Told again as `WouldBlock`, it could be retried
    /// for ever, so its kind is not kept.
    Failed(String),
}

impl<R: Read> Reader<R> {
    /// Reads nothing yet. The reader has its own buffer.
    pub fn new(input: R) -> Self {
        Self {
            envelopes: reader::Reader::new(buffered(input)),
            envelope_count: 0,
            receiver: Receiver::new(),
            released: Cursor::default(),
            state: State::Reading,
        }
    }

    /// The stream's id, once a frame has been taken.
    pub fn id(&self) -> Option<StreamId> {
        self.receiver.id()
    }

    /// The verdict behind a failed read. `None` if no read failed, or the failure is no verdict.
    pub fn error(&self) -> Option<&StreamError> {
        match &self.state {
            State::NotIntact(error) => Some(error),
            _ => None,
        }
    }

    /// Reads one envelope, or finds the end of the input.
    fn advance(&mut self) -> io::Result<State> {
        let is_first = self.envelope_count == 0;
        if !is_first && !self.envelopes.skip_padding()? {
            return Ok(self.stop(self.receiver.verdict(), None));
        }
        self.envelope_count += 1;
        let opened = HeldBody::collect(LIMIT, |body| {
            if is_first {
                self.envelopes.judge_first(body)
            } else {
                self.envelopes.judge_next(body)
            }
        })?;
        match self.receiver.receive_opened(opened) {
            Ok(data) => {
                self.released = Cursor::new(data);
                Ok(State::Reading)
            }
            Err(fault) => Ok(self.stop(self.verdict_after(fault)?, Some(fault))),
        }
    }

    /// Fails for a passed limit, which is no verdict.
    fn verdict_after(&self, fault: Fault) -> io::Result<Verdict> {
        match fault {
            Fault::TooLarge | Fault::TooMuchHeld => Err(too_large(format!(
                "envelope {}: {fault}",
                self.envelope_count
            ))),
            // After a whole stream, a cut envelope is stray text and not a sign of more to come.
            Fault::Damaged(error) if self.receiver.verdict() == Truncated => Ok(error.verdict()),
            _ => Ok(Altered),
        }
    }

    fn stop(&self, verdict: Verdict, fault: Option<Fault>) -> State {
        if verdict == Intact {
            return State::Intact;
        }
        State::NotIntact(StreamError {
            verdict,
            missing: self.receiver.missing(),
            fault,
            envelope_count: self.envelope_count,
        })
    }
}

impl<R: Read> BufRead for Reader<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.released.fill_buf()?.is_empty() {
            match &self.state {
                State::Reading => match self.advance() {
                    Ok(state) => self.state = state,
                    Err(error) => {
                        self.state = State::Failed(format!("an earlier read failed: {error}"));
                        return Err(error);
                    }
                },
                State::Intact => break,
                // Not `UnexpectedEof`, which many callers take for a clean end.
                State::NotIntact(error) => {
                    return Err(io::Error::new(ErrorKind::InvalidData, error.clone()));
                }
                State::Failed(text) => return Err(io::Error::other(text.clone())),
            }
        }
        self.released.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.released.consume(count);
    }
}

impl<R: Read> Read for Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if !buffer.is_empty() {
            self.fill_buf()?;
        }
        self.released.read(buffer)
    }
}
