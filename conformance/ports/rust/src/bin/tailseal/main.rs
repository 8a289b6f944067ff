//! The Unix command: runs one role, and turns its outcome into an exit code.

mod arguments;
mod envelope;
mod files;
mod parts;
mod stream;

use arguments::{Command, USAGE};
use files::{note, print_error};
use std::io::{self, Write};
use std::process::ExitCode;
use tailseal::Verdict;

/// The most bytes of a body or of a whole that a role holds in memory.
const BODY_LIMIT: usize = 1 << 30;
const WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    let command = match arguments::parse() {
        Ok(command) => command,
        Err(reason) => {
            print_error(USAGE);
            note(reason);
            return ExitCode::from(WRONG_USAGE);
        }
    };
    match run(command) {
        Ok(verdict) => ExitCode::from(verdict as u8),
        Err(reason) => {
            note(reason);
            ExitCode::FAILURE
        }
    }
}

/// A role explains any verdict but `intact` itself. One that judges nothing returns `intact`.
fn run(command: Command) -> io::Result<Verdict> {
    if matches!(&command, Command::Join { paths } | Command::JoinStream { paths, .. } if paths.is_empty())
    {
        // That nothing arrived has a verdict, but it can also be a slip.
        note("no path was given, and join does not read standard input");
    }
    match command {
        Command::Help => print(USAGE),
        Command::Version => print(concat!("tailseal-rust ", env!("CARGO_PKG_VERSION"))),
        Command::Verify => envelope::verify(),
        Command::Open => envelope::open(),
        Command::Seal => envelope::seal(),
        Command::Split { max_bytes, folder } => parts::split(max_bytes, &folder),
        Command::Join { paths } => parts::join(&paths),
        Command::VerifyStream => stream::verify(),
        Command::OpenStream => stream::open(),
        Command::SealStream => stream::seal(),
        Command::JoinStream { id, paths } => stream::join(id, &paths),
    }
}

fn print(text: &str) -> io::Result<Verdict> {
    writeln!(files::stdout()?, "{text}")?;
    Ok(Verdict::Intact)
}
