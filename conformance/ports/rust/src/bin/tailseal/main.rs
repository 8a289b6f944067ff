//! The Unix command: runs one role, and turns its outcome into an exit code.

mod adapter;
mod arguments;
mod envelope;
mod files;
mod parts;
mod stream;

use arguments::{Command, USAGE};
use files::{note, print_error};
use std::env;
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::process::ExitCode;
use tailseal::Verdict;

/// The most bytes of a body or of a whole that a role holds in memory.
const BODY_LIMIT: usize = 1 << 30;
const FAILURE: u8 = 1;
const WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    ExitCode::from(run_on_standard_streams().unwrap_or_else(fail))
}

fn run_on_standard_streams() -> io::Result<u8> {
    let (mut input, mut output) = (files::stdin()?, files::stdout()?);
    let code = run(env::args_os().skip(1).collect(), &mut input, &mut output);
    output.close()?;
    Ok(code)
}

/// All that the command does, on any input and output. Returns the exit code.
fn run(arguments: Vec<OsString>, input: &mut dyn Read, output: &mut dyn Write) -> u8 {
    match arguments::parse(arguments) {
        Ok(command) => perform(command, input, output).map_or_else(fail, |verdict| verdict as u8),
        Err(reason) => {
            print_error(USAGE);
            note(reason);
            WRONG_USAGE
        }
    }
}

fn fail(reason: io::Error) -> u8 {
    note(reason);
    FAILURE
}

/// A role explains any verdict but `intact` itself. One that judges nothing returns `intact`.
fn perform(command: Command, input: &mut dyn Read, output: &mut dyn Write) -> io::Result<Verdict> {
    if matches!(&command, Command::Join { paths } | Command::JoinStream { paths, .. } if paths.is_empty())
    {
        // That nothing arrived has a verdict, but it can also be a slip.
        note("no path was given, and join does not read standard input");
    }
    match command {
        Command::Help => print(USAGE, output),
        Command::Version => print(concat!("tailseal-rust ", env!("CARGO_PKG_VERSION")), output),
        Command::Adapter => adapter::serve(input, output).map(|()| Verdict::Intact),
        Command::Verify => envelope::verify(input),
        Command::Open => envelope::open(input, output),
        Command::Seal => envelope::seal(input, output),
        Command::Split { max_bytes, folder } => parts::split(input, max_bytes, &folder),
        Command::Join { paths } => parts::join(&paths, output),
        Command::VerifyStream => stream::verify(input),
        Command::OpenStream => stream::open(input, output),
        Command::SealStream => stream::seal(input, output),
        Command::JoinStream { id, paths } => stream::join(id, &paths, output),
    }
}

fn print(text: &str, mut output: impl Write) -> io::Result<Verdict> {
    writeln!(output, "{text}")?;
    Ok(Verdict::Intact)
}
