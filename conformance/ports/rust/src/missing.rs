//! The numbers of the parts or frames that have not arrived.
//!
//! They are kept as ranges, because one short header can declare 10^15 of them.

use std::fmt;

/// The numbers from `first` to `last`, both included.
///
/// ```
/// use tailseal::NumberRange;
///
/// assert_eq!(NumberRange { first: 2, last: Some(3) }.to_string(), "2 to 3");
/// assert_eq!(NumberRange { first: 5, last: None }.to_string(), "5 onwards");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberRange {
    /// The lowest number.
    pub first: u64,
    /// The highest number, or `None` if nothing has said yet how many there are.
    pub last: Option<u64>,
}

impl fmt::Display for NumberRange {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let first = self.first;
        match self.last {
            None => write!(formatter, "{first} onwards"),
            Some(last) if last == first => write!(formatter, "{first}"),
            Some(last) => write!(formatter, "{first} to {last}"),
        }
    }
}

/// The numbers to ask the sender for again.
///
/// ```
/// let parts: Vec<_> = tailseal::parts::split(&[0; 1000], 400)?.collect();
/// let error = tailseal::parts::join([&parts[0], &parts[3]]).unwrap_err();
/// assert_eq!(error.missing().to_string(), "2 to 3, 5 to 7");
/// assert_eq!(error.missing().ranges()[0].first, 2);
/// assert!(!error.missing().is_empty());
/// # Ok::<(), tailseal::parts::CapTooSmall>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Missing(Vec<NumberRange>);

impl Missing {
    /// All numbers from `first` to `last` but those `present`, which ascend within those bounds.
    pub(crate) fn between(
        mut first: u64,
        last: Option<u64>,
        present: impl Iterator<Item = u64>,
    ) -> Self {
        let mut ranges = Vec::new();
        for number in present {
            if number > first {
                let last = Some(number - 1);
                ranges.push(NumberRange { first, last });
            }
            first = number + 1;
        }
        if last.map_or(true, |last| first <= last) {
            ranges.push(NumberRange { first, last });
        }
        Self(ranges)
    }

    /// The ranges, in ascending order. Only the final one can have no end.
    pub fn ranges(&self) -> &[NumberRange] {
        &self.0
    }

    /// Whether no number is missing.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Display for Missing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Some((first, others)) = self.0.split_first() else {
            return formatter.write_str("none");
        };
        write!(formatter, "{first}")?;
        others
            .iter()
            .try_for_each(|range| write!(formatter, ", {range}"))
    }
}
