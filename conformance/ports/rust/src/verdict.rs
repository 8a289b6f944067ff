//! The five verdicts.

use std::fmt;

/// What a reader says about an input. The discriminant is the exit code.
///
/// Only [`Intact`](Self::Intact) says anything about the body.
///
/// ```
/// use tailseal::Verdict;
///
/// assert_eq!(Verdict::Truncated as u8, 20);
/// assert_eq!(Verdict::Truncated.to_string(), "truncated");
/// ```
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
