//! Parts: a message cut to fit a channel that caps a message's size.
//!
//! [`split`] cuts a *whole* into *parts*. Each is an ordinary envelope, whose body names the whole
//! and holds one *slice* of it. [`join`] takes them in any order, and gives out the whole only when
//! its length and SHA-256 match. Never take one part of several for the whole message.
//!
//! ```
//! use tailseal::parts::{join, split_str};
//!
//! let whole = "Do not publish.\n".repeat(20);
//! let mut parts = split_str(&whole, 400)?;
//! parts.reverse();
//! assert_eq!(join(&parts)?, whole.as_bytes());
//! assert_eq!(join(&parts[1..]).unwrap_err().missing().to_string(), "3");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod error;
mod header;
mod join;
mod split;

pub use error::{Fault, FaultKind, JoinError};
pub use join::{join, Joiner};
pub use split::{split, split_str, CapTooSmall, Parts, MIN_CAP};
