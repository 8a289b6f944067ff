//! A verdict with its counts, as a value and as an error.

use crate::Verdict;
use std::error::Error;
use std::fmt;

/// A verdict, and how much of the body arrived.
///
/// ```
/// let report = tailseal::inspect_bytes(b"TAILSEAL/1 BEGIN bytes=16\n\nDo not");
/// assert_eq!(report.verdict, tailseal::Verdict::Truncated);
/// assert_eq!((report.received_bytes, report.declared_bytes), (6, Some(16)));
/// assert_eq!(report.to_string(), "truncated (6 of 16 body bytes arrived)");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Report {
    /// The verdict of the input.
    pub verdict: Verdict,
    /// The body's length as the begin line states it, if that line and its two LFs are sound.
    pub declared_bytes: Option<u64>,
    /// How many bytes arrived in the body's place, which is at most the declared length.
    /// Unless the verdict is `intact`, they need not be the right ones.
    pub received_bytes: u64,
}

impl Report {
    /// Turns any verdict but `intact` into an error, for use with `?`.
    ///
    /// ```
    /// use tailseal::{inspect_bytes, seal_bytes};
    ///
    /// assert!(inspect_bytes(&seal_bytes(b"Go.")).into_result().is_ok());
    /// assert!(inspect_bytes(b"Go.").into_result().is_err());
    /// ```
    pub fn into_result(self) -> Result<(), NotIntact> {
        match self.verdict {
            Verdict::Intact => Ok(()),
            _ => Err(NotIntact(self)),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.verdict)?;
        if let Some(declared) = self.declared_bytes {
            let received = self.received_bytes;
            write!(formatter, " ({received} of {declared} body bytes arrived)")?;
        }
        Ok(())
    }
}

/// The error for an input that is not an intact envelope.
///
/// ```
/// let error = tailseal::open_str("Do not publish.").unwrap_err();
/// assert_eq!(error.verdict(), tailseal::Verdict::Unsealed);
/// assert_eq!(error.report().declared_bytes, None);
/// assert_eq!(error.to_string(), "the message is unsealed");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NotIntact(Report);

impl NotIntact {
    /// The verdict, which is never [`Verdict::Intact`].
    pub fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    /// The verdict with its counts.
    pub fn report(&self) -> Report {
        self.0
    }
}

impl fmt::Display for NotIntact {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the message is {}", self.0)
    }
}

impl Error for NotIntact {}
