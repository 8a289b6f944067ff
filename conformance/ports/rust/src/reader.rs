//! The one-pass reader. It follows the grammar and stops once the verdict is certain.

use crate::trace::{TraceSearch, MARKER};
use crate::Verdict::{self, Altered, Intact, Truncated, Unsealed, Unsupported};
use sha2::{Digest, Sha256};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};

const BOM: &[u8] = b"\xef\xbb\xbf";
const MAX_LENGTH: u64 = 999_999_999_999_999;
const BUFFER_BYTES: usize = 128 * 1024;

/// Private because `body` gets its bytes before the verdict is known.
pub(crate) fn judge(input: impl Read, body: impl Write) -> io::Result<Verdict> {
    let mut reader = Reader(BufReader::with_capacity(BUFFER_BYTES, input));
    match reader.message(body) {
        Ok(()) => Ok(Intact),
        Err(Stop::Rejected(verdict)) => Ok(verdict),
        Err(Stop::Failed(error)) => Err(error),
    }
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

struct Reader<R>(BufReader<R>);

impl<R: Read> Reader<R> {
    fn message(&mut self, body: impl Write) -> Result<(), Stop> {
        self.marker()?;
        self.version()?;
        self.literal(b" BEGIN bytes=")?;
        let length = self.length()?;
        self.literal(b"\n\n")?;
        let digest = self.body(length, body)?;
        self.literal(format!("\nTAILSEAL/1 END bytes={length} sha256=").as_bytes())?;
        for digit in digest.bytes() {
            require(self.take()?.eq_ignore_ascii_case(&digit), Altered)?;
        }
        let has_more = self.skip_padding()?;
        require(!has_more, Altered)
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
    fn body(&mut self, mut remaining: u64, mut sink: impl Write) -> Result<String, Stop> {
        let mut hasher = Sha256::new();
        while remaining > 0 {
            let chunk = self.fill()?;
            require(!chunk.is_empty(), Truncated)?;
            let count = remaining.min(chunk.len() as u64) as usize;
            hasher.update(&chunk[..count]);
            sink.write_all(&chunk[..count])?;
            self.0.consume(count);
            remaining -= count as u64;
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
            self.0.consume(count);
        }
        Ok(Altered)
    }

    /// Returns whether any input follows the padding.
    fn skip_padding(&mut self) -> io::Result<bool> {
        loop {
            let chunk = self.fill()?;
            let available = chunk.len();
            let padding = count_padding(chunk);
            self.0.consume(padding);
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
            self.0.consume(1);
            matched += 1;
        }
        Ok(matched)
    }

    fn take(&mut self) -> Result<u8, Stop> {
        let byte = self.peek()?;
        self.0.consume(1);
        Ok(byte)
    }

    /// Only called while all has matched so far, so the end of the input is a cut.
    fn peek(&mut self) -> Result<u8, Stop> {
        let next = self.fill()?.first().copied();
        next.ok_or(Stop::Rejected(Truncated))
    }

    /// Empty only at the end of the input.
    fn fill(&mut self) -> io::Result<&[u8]> {
        while let Err(error) = self.0.fill_buf() {
            if error.kind() != ErrorKind::Interrupted {
                return Err(error);
            }
        }
        Ok(self.0.buffer())
    }
}

fn count_padding(bytes: &[u8]) -> usize {
    // Not `is_ascii_whitespace`, which accepts form feed.
    let is_padding = |byte: &&u8| matches!(byte, b' ' | b'\t' | b'\r' | b'\n');
    bytes.iter().take_while(is_padding).count()
}
