//! Why a join gave out nothing.

use crate::{Missing, NotIntact, Verdict};
use std::error::Error;
use std::fmt;

/// What is wrong with one input of a join.
///
/// ```
/// use tailseal::parts::{join, FaultKind};
///
/// let error = join([tailseal::seal_str("Go.")]).unwrap_err();
/// assert_eq!((error.faults()[0].input, error.faults()[0].kind), (0, FaultKind::NotAPart));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fault {
    /// The input's index, from 0, in the order in which the inputs were given.
    /// A damaged part cannot be named by its number, since its header proves nothing.
    pub input: usize,
    /// What is wrong with it.
    pub kind: FaultKind,
}

/// The kinds of [`Fault`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum FaultKind {
    /// The input is not an intact envelope.
    Damaged(NotIntact),
    /// The input is an intact envelope, but its body has no part's header.
    NotAPart,
    /// The input is a part of another message, or of another split of this one.
    OtherSet,
    /// An earlier input has the same number and another slice.
    Conflict {
        /// The number that both have.
        number: u64,
    },
}

impl FaultKind {
    /// Whether the fault leaves it open which whole was meant, so that no resent part can help.
    pub(super) fn is_fatal(self) -> bool {
        matches!(self, Self::OtherSet | Self::Conflict { .. })
    }

    fn is_a_cut(self) -> bool {
        matches!(self, Self::Damaged(error) if error.verdict() == Verdict::Truncated)
    }
}

impl fmt::Display for FaultKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Damaged(error) => error.report().fmt(formatter),
            Self::NotAPart => formatter.write_str("intact, but not a part"),
            Self::OtherSet => formatter.write_str("a part of another set"),
            Self::Conflict { number } => {
                write!(formatter, "differs from an earlier copy of part {number}")
            }
        }
    }
}

/// The error for inputs that do not prove a whole. It lists what is missing and what is damaged.
///
/// ```
/// use tailseal::parts::{join, split};
///
/// let parts: Vec<_> = split(&[0; 400], 400)?.collect();
/// let error = join([&parts[0][..], &parts[1][..20]]).unwrap_err();
/// assert_eq!(error.verdict(), tailseal::Verdict::Truncated);
/// assert_eq!(error.summary(), "truncated; missing parts: 2 to 3");
/// assert_eq!(error.to_string(), "truncated; missing parts: 2 to 3; inputs[1]: truncated");
/// # Ok::<(), tailseal::parts::CapTooSmall>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JoinError {
    pub(super) missing: Missing,
    pub(super) faults: Vec<Fault>,
    pub(super) failed_proof: bool,
}

impl JoinError {
    /// `Truncated` if all that is wrong is absent parts and cut inputs, and otherwise `Altered`.
    pub fn verdict(&self) -> Verdict {
        if !self.failed_proof && self.faults.iter().all(|fault| fault.kind.is_a_cut()) {
            Verdict::Truncated
        } else {
            Verdict::Altered
        }
    }

    /// The numbers of which no intact copy came. If no part came at all, that is "1 onwards".
    pub fn missing(&self) -> &Missing {
        &self.missing
    }

    /// The inputs that something is wrong with, in order.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// The error's text without the faults, for a caller that has better names for its inputs.
    pub fn summary(&self) -> String {
        let verdict = self.verdict();
        if self.failed_proof {
            format!("{verdict}; the slices do not have the stated length and SHA-256")
        } else if self.missing.is_empty() {
            format!("{verdict}; the parts disagree")
        } else {
            format!("{verdict}; missing parts: {}", self.missing)
        }
    }
}

impl fmt::Display for JoinError {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.summary())?;
        for Fault { input, kind } in &self.faults {
            write!(formatter, "; inputs[{input}]: {kind}")?;
        }
        Ok(())
    }
}

impl Error for JoinError {}
