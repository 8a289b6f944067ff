//! The roles `verify`, `open` and `seal`.

use crate::files::{note, stdin, stdout};
use crate::BODY_LIMIT;
use std::io::{self, Write};
use tailseal::Verdict;

pub fn verify() -> io::Result<Verdict> {
    tailseal::verify(stdin()?).map(explain)
}

pub fn open() -> io::Result<Verdict> {
    match tailseal::open(stdin()?, BODY_LIMIT)? {
        Ok(body) => stdout()?.write_all(&body)?,
        Err(verdict) => return Ok(explain(verdict)),
    }
    Ok(Verdict::Intact)
}

pub fn seal() -> io::Result<Verdict> {
    let body = tailseal::read_body(stdin()?, BODY_LIMIT)?;
    tailseal::seal(&body, stdout()?)?;
    Ok(Verdict::Intact)
}

fn explain(verdict: Verdict) -> Verdict {
    if verdict != Verdict::Intact {
        note(verdict);
    }
    verdict
}
