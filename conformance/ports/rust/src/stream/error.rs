//! Why the stream in a pipe is not intact.

use super::Fault;
use crate::{Missing, Verdict};
use std::error::Error;
use std::fmt;

/// The error for a pipe or a file that does not hold a whole stream and nothing else.
///
/// ```
/// let error = tailseal::stream::verify(&b"TAILSEAL/1 BEGIN"[..])?.unwrap_err();
/// assert_eq!(error.verdict(), tailseal::Verdict::Truncated);
/// assert_eq!(error.to_string(), "truncated; missing frames: 1 onwards; envelope 1: truncated");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StreamError {
    pub(super) verdict: Verdict,
    pub(super) missing: Missing,
    pub(super) fault: Option<Fault>,
    /// How many envelopes were begun, which makes it the place of the one at fault.
    pub(super) envelope_count: u64,
}

impl StreamError {
    /// The stream's verdict, which is never [`Verdict::Intact`].
    pub fn verdict(&self) -> Verdict {
        self.verdict
    }

    /// The numbers of the frames that were not read.
    pub fn missing(&self) -> &Missing {
        &self.missing
    }

    /// What stopped the reader, or `None` if the input ended between envelopes.
    /// An input that ends before any envelope counts as a first one that is `truncated`.
    pub fn fault(&self) -> Option<Fault> {
        self.fault
    }
}

impl fmt::Display for StreamError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.verdict)?;
        if self.verdict == Verdict::Truncated {
            write!(formatter, "; missing frames: {}", self.missing)?;
        }
        if let Some(fault) = self.fault {
            write!(formatter, "; envelope {}: {fault}", self.envelope_count)?;
        }
        Ok(())
    }
}

impl Error for StreamError {}
