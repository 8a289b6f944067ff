//! The id that tells one stream from another.

use std::error::Error;
use std::str::FromStr;
use std::{fmt, io};

pub(super) const ID_DIGITS: usize = 16;

/// A stream's id, written as 16 hexadecimal digits in lower case.
///
/// ```
/// let id: tailseal::stream::StreamId = "5f0c2a9e41d7b368".parse()?;
/// assert_eq!(id.to_string(), "5f0c2a9e41d7b368");
/// # Ok::<(), tailseal::stream::InvalidId>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct StreamId(u64);

impl StreamId {
    pub(super) fn random() -> io::Result<Self> {
        let bytes = random_bytes().map_err(|error| {
            io::Error::new(error.kind(), format!("cannot draw a stream's id: {error}"))
        })?;
        Ok(Self(u64::from_be_bytes(bytes)))
    }
}

#[cfg(not(all(target_family = "wasm", target_os = "unknown")))]
fn random_bytes() -> io::Result<[u8; 8]> {
    let mut bytes = [0; 8];
    getrandom::getrandom(&mut bytes)?;
    Ok(bytes)
}

#[cfg(all(target_family = "wasm", target_os = "unknown"))]
fn random_bytes() -> io::Result<[u8; 8]> {
    let reason = "this target has no random source";
    Err(io::Error::new(io::ErrorKind::Unsupported, reason))
}

impl FromStr for StreamId {
    type Err = InvalidId;

    fn from_str(text: &str) -> Result<Self, InvalidId> {
        // `from_str_radix` alone would also accept upper case and a plus sign.
        let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        if text.len() != ID_DIGITS || !text.bytes().all(is_digit) {
            return Err(InvalidId);
        }
        u64::from_str_radix(text, 16).map(Self).or(Err(InvalidId))
    }
}

impl fmt::Display for StreamId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{:0ID_DIGITS$x}", self.0)
    }
}

impl fmt::Debug for StreamId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "StreamId({self})")
    }
}

/// The error for text that is not a [`StreamId`].
///
/// ```
/// let error = "5F0C2A9E41D7B368".parse::<tailseal::stream::StreamId>().unwrap_err();
/// assert_eq!(error.to_string(), "a stream's id is 16 hexadecimal digits in lower case");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct InvalidId;

impl fmt::Display for InvalidId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a stream's id is 16 hexadecimal digits in lower case")
    }
}

impl Error for InvalidId {}
