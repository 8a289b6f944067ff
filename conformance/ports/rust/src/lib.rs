//! The Tailseal envelope, version 1: did all of a message arrive, unchanged?
//!
//! ```
//! use tailseal::{open, seal, verify, Verdict};
//!
//! let mut message = Vec::new();
//! seal(b"Do not publish.\n", &mut message)?;
//! assert_eq!(open(&message[..], 1024)?, Ok(b"Do not publish.\n".to_vec()));
//! assert_eq!(verify(&message[..40])?, Verdict::Truncated);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! Wrap a stream that may be non-blocking in [`Blocking`].

#![forbid(unsafe_code)]
#![warn(missing_docs)]

mod blocking;
mod reader;
mod trace;

use sha2::{Digest, Sha256};
use std::fmt;
use std::io::{self, ErrorKind, Read, Write};

pub use blocking::Blocking;

/// What a reader says about an input. The discriminant is the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[repr(u8)]
pub enum Verdict {
    /// All of the body arrived, unchanged.
    Intact = 0,
    /// The input ends before it should.
    Truncated = 20,
    /// There was an envelope, and something changed it.
    Altered = 21,
    /// No trace of an envelope.
    Unsealed = 22,
    /// Another version of this format.
    Unsupported = 23,
}

impl fmt::Display for Verdict {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(match self {
            Self::Intact => "intact",
            Self::Truncated => "truncated",
            Self::Altered => "altered",
            Self::Unsealed => "unsealed",
            Self::Unsupported => "unsupported",
        })
    }
}

/// Gives an input of any size its verdict, in one pass and constant memory.
pub fn verify(input: impl Read) -> io::Result<Verdict> {
    reader::judge(input, io::sink())
}

/// Returns the body if the input is intact, and otherwise the verdict.
///
/// Fails on a read error, or once more than `limit` bytes of body have arrived.
pub fn open(input: impl Read, limit: usize) -> io::Result<Result<Vec<u8>, Verdict>> {
    let mut body = HeldBody::new(limit);
    Ok(match reader::judge(input, &mut body)? {
        Verdict::Intact => Ok(body.bytes),
        verdict => Err(verdict),
    })
}

/// Writes the envelope of `body` and its final LF.
pub fn seal(body: &[u8], mut output: impl Write) -> io::Result<()> {
    let length = body.len();
    let digest = Sha256::digest(body);
    let head = format!("TAILSEAL/1 BEGIN bytes={length}\n\n");
    let tail = format!("\nTAILSEAL/1 END bytes={length} sha256={digest:x}\n");
    output.write_all(head.as_bytes())?;
    output.write_all(body)?;
    output.write_all(tail.as_bytes())
}

/// Reads a body for [`seal`]. Fails on a read error, or past `limit` bytes.
pub fn read_body(mut input: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut body = HeldBody::new(limit);
    io::copy(&mut input, &mut body)?;
    Ok(body.bytes)
}

struct HeldBody {
    bytes: Vec<u8>,
    limit: usize,
}

impl HeldBody {
    fn new(limit: usize) -> Self {
        let bytes = Vec::new();
        Self { bytes, limit }
    }
}

impl Write for HeldBody {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        if chunk.len() > self.limit - self.bytes.len() {
            let reason = format!("the body is over the limit of {} bytes", self.limit);
            return Err(io::Error::new(ErrorKind::FileTooLarge, reason));
        }
        // Growing a Vec the usual way aborts when memory runs out.
        self.bytes.try_reserve(chunk.len())?;
        self.bytes.write(chunk)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
