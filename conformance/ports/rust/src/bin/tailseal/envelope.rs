//! The roles `verify`, `open` and `seal`.

use crate::files::note;
use crate::BODY_LIMIT;
use std::io::{self, Read, Write};
use tailseal::Verdict;

pub fn verify(input: impl Read) -> io::Result<Verdict> {
    tailseal::verify(input).map(explain)
}

pub fn open(input: impl Read, mut output: impl Write) -> io::Result<Verdict> {
    match tailseal::open(input, BODY_LIMIT)? {
        Ok(body) => output.write_all(&body)?,
        Err(verdict) => return Ok(explain(verdict)),
    }
    Ok(Verdict::Intact)
}

pub fn seal(input: impl Read, output: impl Write) -> io::Result<Verdict> {
    let body = tailseal::read_body(input, BODY_LIMIT)?;
    tailseal::seal(&body, output)?;
    Ok(Verdict::Intact)
}

fn explain(verdict: Verdict) -> Verdict {
    if verdict != Verdict::Intact {
        note(verdict);
    }
    verdict
}
