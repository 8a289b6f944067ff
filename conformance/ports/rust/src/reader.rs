//! The one-pass reader. It follows the grammar and stops once the verdict is certain.
//!
//! Each method of [`Reader`] matches one piece of the grammar, and returns [`Stop`] if it cannot.
//! While all has matched so far, the end of the input means `truncated`, and a wrong byte after the
//! version means `altered`. The end line is not parsed: the reader builds the one that this body
//! needs and compares. Nothing is kept but the hash's state, so memory is constant.

use crate::syntax::{end_before_digest, MAX_LENGTH};
use crate::trace::{TraceSearch, MARKER};
use crate::Report;
use crate::Verdict::{self, Altered, Intact, Truncated, Unsealed, Unsupported};
use sha2::{Digest, Sha256};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};

const BOM: &[u8] = b"\xef\xbb\xbf";
const BUFFER_BYTES: usize = 128 * 1024;

/// Gives `input` a buffer that is large enough for hashing, not system calls, to set the pace.
pub(crate) fn buffered<R: Read>(input: R) -> BufReader<R> {
    BufReader::with_capacity(BUFFER_BYTES, input)
}

enum Stop {
    Rejected(Verdict),
    Failed(io::Error),
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

fn require(holds: bool, otherwise: Verdict) -> Result<(), Stop> {
    holds.then_some(()).ok_or(Stop::Rejected(otherwise))
}

/// Private to the crate because a `body` gets its bytes before the verdict is known.
#[derive(Debug)]
pub(crate) struct Reader<R> {
    input: R,
    /// How many bytes of the input have been used.
    position: u64,
    declared_bytes: Option<u64>,
    body_offset: u64,
    received_bytes: u64,
}

impl<R: BufRead> Reader<R> {
    pub(crate) fn new(input: R) -> Self {
        Self {
            input,
            position: 0,
            declared_bytes: None,
            body_offset: 0,
            received_bytes: 0,
        }
    }

    /// Judges the whole input as one message.
    pub(crate) fn judge(&mut self, body: impl Write) -> io::Result<Report> {
        let outcome = self.message(body);
        self.report(outcome)
    }

    /// Judges the envelope at the start of the input, and leaves what follows it unread.
    /// Any verdict but `intact` is that of the whole input.
    pub(crate) fn judge_first(&mut self, body: impl Write) -> io::Result<Report> {
        let outcome = self.first_envelope(body);
        self.report(outcome)
    }

    /// Judges an envelope that starts at the very next byte, and leaves what follows it unread.
    /// The verdict is `intact`, `truncated` or `altered`.
    pub(crate) fn judge_next(&mut self, body: impl Write) -> io::Result<Report> {
        self.declared_bytes = None;
        self.received_bytes = 0;
        let outcome = self.literal(b"TAILSEAL/1");
        let outcome = outcome.and_then(|()| self.after_version(body));
        self.report(outcome)
    }

    /// Where in the input the latest body started.
    pub(crate) fn body_offset(&self) -> u64 {
        self.body_offset
    }

    fn report(&self, outcome: Result<(), Stop>) -> io::Result<Report> {
        let verdict = match outcome {
            Ok(()) => Intact,
            Err(Stop::Rejected(verdict)) => verdict,
            Err(Stop::Failed(error)) => return Err(error),
        };
        Ok(Report {
            verdict,
            declared_bytes: self.declared_bytes,
            received_bytes: self.received_bytes,
        })
    }

    fn message(&mut self, body: impl Write) -> Result<(), Stop> {
        self.first_envelope(body)?;
        let has_more = self.skip_padding()?;
        require(!has_more, Altered)
    }

    fn first_envelope(&mut self, body: impl Write) -> Result<(), Stop> {
        self.marker()?;
        self.version()?;
        self.after_version(body)
    }

    /// Reads up to the last digit of the digest, and does not wait for a byte more.
    fn after_version(&mut self, body: impl Write) -> Result<(), Stop> {
        self.literal(b" BEGIN bytes=")?;
        let length = self.length()?;
        self.literal(b"\n\n")?;
        let digest = self.body(length, body)?;
        self.literal(end_before_digest(length).as_bytes())?;
        for digit in digest.bytes() {
            require(self.take()?.eq_ignore_ascii_case(&digit), Altered)?;
        }
        Ok(())
    }

    fn marker(&mut self) -> Result<(), Stop> {
        if (1..BOM.len()).contains(&self.take_prefix_of(BOM)?) {
            return Err(Stop::Rejected(self.search_for_trace(b"")?));
        }
        // A terminal reports its end only once, so it must not be read again.
        require(self.skip_padding()?, Truncated)?;
        let matched = self.take_prefix_of(MARKER)?;
        if matched < MARKER.len() {
            return Err(Stop::Rejected(self.search_for_trace(&MARKER[..matched])?));
        }
        Ok(())
    }

    fn version(&mut self) -> Result<(), Stop> {
        match self.take()? {
            b'1' => require(!self.peek()?.is_ascii_digit(), Unsupported),
            b'0'..=b'9' => Err(Stop::Rejected(Unsupported)),
            _ => Err(Stop::Rejected(Altered)),
        }
    }

    fn length(&mut self) -> Result<u64, Stop> {
        let first = self.take()?;
        require(first.is_ascii_digit(), Altered)?;
        let mut length = u64::from(first - b'0');
        while self.peek()?.is_ascii_digit() {
            let has_leading_zero = length == 0;
            length = length * 10 + u64::from(self.take()? - b'0');
            require(!has_leading_zero && length <= MAX_LENGTH, Altered)?;
        }
        Ok(length)
    }

    /// Copies the body to `sink` and returns its digest in lower-case hex.
    fn body(&mut self, length: u64, mut sink: impl Write) -> Result<String, Stop> {
        self.declared_bytes = Some(length);
        self.body_offset = self.position;
        let mut hasher = Sha256::new();
        while self.received_bytes < length {
            let remaining = length - self.received_bytes;
            let chunk = self.fill()?;
            require(!chunk.is_empty(), Truncated)?;
            let count = remaining.min(chunk.len() as u64) as usize;
            hasher.update(&chunk[..count]);
            sink.write_all(&chunk[..count])?;
            self.consume(count);
            self.received_bytes += count as u64;
        }
        Ok(format!("{:x}", hasher.finalize()))
    }

    /// A trace can start in the bytes that were `already_taken`.
    fn search_for_trace(&mut self, already_taken: &[u8]) -> io::Result<Verdict> {
        let mut search = TraceSearch::default();
        let mut found = search.feed(already_taken);
        while !found {
            let chunk = self.fill()?;
            let count = chunk.len();
            if count == 0 {
                return Ok(Unsealed);
            }
            found = search.feed(chunk);
            self.consume(count);
        }
        Ok(Altered)
    }

    /// Returns whether any input follows the padding.
    pub(crate) fn skip_padding(&mut self) -> io::Result<bool> {
        loop {
            let chunk = self.fill()?;
            let available = chunk.len();
            let padding = count_padding(chunk);
            self.consume(padding);
            if available == 0 || padding < available {
                return Ok(available > 0);
            }
        }
    }

    fn literal(&mut self, expected: &[u8]) -> Result<(), Stop> {
        require(self.take_prefix_of(expected)? == expected.len(), Altered)
    }

    /// Returns how many bytes matched, and leaves the first other byte unread.
    fn take_prefix_of(&mut self, expected: &[u8]) -> Result<usize, Stop> {
        let mut matched = 0;
        while matched < expected.len() && self.peek()? == expected[matched] {
            self.consume(1);
            matched += 1;
        }
        Ok(matched)
    }

    fn take(&mut self) -> Result<u8, Stop> {
        let byte = self.peek()?;
        self.consume(1);
        Ok(byte)
    }

    /// Only called while all has matched so far, so the end of the input is a cut.
    fn peek(&mut self) -> Result<u8, Stop> {
        let next = self.fill()?.first().copied();
        next.ok_or(Stop::Rejected(Truncated))
    }

    /// Empty only at the end of the input.
    fn fill(&mut self) -> io::Result<&[u8]> {
        loop {
            match self.input.fill_buf() {
                Ok([]) => return Ok(&[]),
                Ok(_) => break,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        // The borrow checker will not let the loop return the bytes. This call does not read again.
        self.input.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.input.consume(count);
        self.position += count as u64;
    }
}

fn count_padding(bytes: &[u8]) -> usize {
    // Not `is_ascii_whitespace`, which accepts form feed.
    let is_padding = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\r' | b'\n');
    bytes.iter().take_while(is_padding).count()
}
