//! Why an envelope or a message was not taken into a stream.

use super::{StreamId, LIMIT};
use crate::NotIntact;
use std::error::Error;
use std::fmt;

/// What is wrong with one message, or with one envelope in a pipe.
///
/// ```
/// use tailseal::stream::{Fault, Receiver};
///
/// assert_eq!(Receiver::new().receive(tailseal::seal_str("Go.")), Err(Fault::NotAFrame));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Fault {
    /// It is not an intact envelope.
    Damaged(NotIntact),
    /// It is an intact envelope, but its body has no frame's header.
    NotAFrame,
    /// It is a frame of another stream.
    OtherStream {
        /// The id of this stream.
        expected: StreamId,
        /// The id in the frame.
        found: StreamId,
    },
    /// It and an earlier frame disagree on where the stream ends. The stream is `altered` for good.
    Conflict {
        /// The number of the frame that is marked as the last.
        last: u64,
        /// The higher number of the other frame.
        beyond: u64,
    },
    /// It is a new frame, but came after a conflict.
    AfterConflict,
    /// Its body is longer than [`LIMIT`].
    TooLarge,
    /// It has to wait for a lower number, and the frames that wait would pass [`LIMIT`].
    TooMuchHeld,
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Damaged(error) => error.report().fmt(formatter),
            Self::NotAFrame => formatter.write_str("intact, but not a frame"),
            Self::OtherStream { expected, found } => {
                write!(formatter, "a frame of stream {found}, not of {expected}")
            }
            Self::Conflict { last, beyond } => {
                write!(
                    formatter,
                    "frame {last} is marked last, but there is a frame {beyond}"
                )
            }
            Self::AfterConflict => formatter.write_str("not taken, after an earlier conflict"),
            Self::TooLarge => write!(formatter, "the body is over the limit of {LIMIT} bytes"),
            Self::TooMuchHeld => {
                write!(
                    formatter,
                    "the frames out of order are over the limit of {LIMIT} bytes"
                )
            }
        }
    }
}

impl Error for Fault {}
