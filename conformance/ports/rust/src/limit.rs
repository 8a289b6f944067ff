//! Holding a body in memory, up to a limit.

use crate::{NotIntact, Report};
use std::error::Error;
use std::io::{self, Write};

/// Collects the bytes written to it, and fails the write that would pass the limit.
pub(crate) struct HeldBody {
    pub(crate) bytes: Vec<u8>,
    limit: usize,
    is_over_limit: bool,
}

impl HeldBody {
    pub(crate) fn new(limit: usize) -> Self {
        Self {
            bytes: Vec::new(),
            limit,
            is_over_limit: false,
        }
    }

    /// Returns the body that `judge` writes if it is intact, or `None` if it passes the limit.
    pub(crate) fn collect(
        limit: usize,
        judge: impl FnOnce(&mut Self) -> io::Result<Report>,
    ) -> io::Result<Option<Result<Vec<u8>, NotIntact>>> {
        let mut body = Self::new(limit);
        match judge(&mut body) {
            Ok(report) => Ok(Some(report.into_result().map(|()| body.bytes))),
            Err(_) if body.is_over_limit => Ok(None),
            Err(error) => Err(error),
        }
    }
}

impl Write for HeldBody {
    fn write(&mut self, chunk: &[u8]) -> io::Result<usize> {
        if chunk.len() > self.limit - self.bytes.len() {
            self.is_over_limit = true;
            return Err(body_too_large(self.limit));
        }
        // Growing a Vec the usual way aborts when memory runs out.
        self.bytes.try_reserve(chunk.len())?;
        self.bytes.write(chunk)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(crate) fn body_too_large(limit: usize) -> io::Error {
    too_large(format!("the body is over the limit of {limit} bytes"))
}

/// An error of the kind `FileTooLarge`.
pub(crate) fn too_large(reason: impl Into<Box<dyn Error + Send + Sync>>) -> io::Error {
    // Rust has this kind in 1.78, but lets code name it only from 1.83. So it is taken from the
    // system's own error number: ERROR_FILE_TOO_LARGE on Windows, and otherwise EFBIG.
    let number = if cfg!(windows) {
        223
    } else if cfg!(target_os = "wasi") {
        22
    } else {
        27
    };
    io::Error::new(io::Error::from_raw_os_error(number).kind(), reason)
}
