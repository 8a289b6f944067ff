//! The roles `split` and `join`.

use crate::files::{self, cannot, note};
use crate::BODY_LIMIT;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use tailseal::parts::{Joiner, Parts};
use tailseal::Verdict;

pub fn split(input: impl Read, max_bytes: usize, folder: &Path) -> io::Result<Verdict> {
    let whole = tailseal::read_body(input, BODY_LIMIT)?;
    let parts = tailseal::parts::split(&whole, max_bytes).map_err(io::Error::other)?;
    fs::create_dir_all(folder).map_err(cannot("create", folder.display()))?;

    let mut created = Vec::new();
    if let Err(error) = write_parts(parts, folder, &mut created) {
        // Half a set would spoil a later join, and stand in the way of a second try.
        for path in created {
            if let Err(error) = fs::remove_file(&path) {
                note(cannot("remove", path.display())(error));
            }
        }
        return Err(error);
    }
    Ok(Verdict::Intact)
}

fn write_parts(parts: Parts, folder: &Path, created: &mut Vec<PathBuf>) -> io::Result<()> {
    let count = parts.len();
    // With numbers of one width, the names sort in the order of the parts.
    let width = count.to_string().len();
    for (number, part) in (1_u64..).zip(parts) {
        let path = folder.join(format!("part-{number:0width$}-of-{count}"));
        let mut file = files::create(&path)?;
        created.push(path);
        file.write_all(&part)?;
        file.close()?;
    }
    Ok(())
}

pub fn join(paths: &[PathBuf], mut output: impl Write) -> io::Result<Verdict> {
    let mut joiner = Joiner::new();
    for path in paths {
        joiner.add_from(files::open(path)?, BODY_LIMIT)?;
    }
    for fault in joiner.faults() {
        note(format!("{}: {}", paths[fault.input].display(), fault.kind));
    }
    match joiner.finish() {
        Ok(whole) => output.write_all(&whole)?,
        Err(error) => {
            note(error.summary());
            return Ok(error.verdict());
        }
    }
    Ok(Verdict::Intact)
}
