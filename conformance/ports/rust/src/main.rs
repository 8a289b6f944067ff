use std::env;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::AsFd;
use std::process::ExitCode;
use tailseal::{Blocking, Verdict};

const BODY_LIMIT: usize = 1 << 30;
const WRONG_USAGE: u8 = 2;

fn main() -> ExitCode {
    let arguments: Vec<_> = env::args_os().skip(1).collect();
    let outcome = match arguments.as_slice() {
        [role] if role == "verify" => verify(),
        [role] if role == "open" => open(),
        [role] if role == "seal" => seal(),
        _ => return report("usage: tailseal-rust verify|open|seal < input", WRONG_USAGE),
    };
    match outcome {
        Ok(Verdict::Intact) => ExitCode::SUCCESS,
        Ok(verdict) => report(&format!("tailseal-rust: {verdict}"), verdict as u8),
        Err(reason) => report(&format!("tailseal-rust: {reason}"), 1),
    }
}

fn verify() -> Result<Verdict, String> {
    read_stdin(tailseal::verify)
}

fn open() -> Result<Verdict, String> {
    match read_stdin(|input| tailseal::open(input, BODY_LIMIT))? {
        Ok(body) => write_stdout(|mut output| output.write_all(&body))?,
        Err(verdict) => return Ok(verdict),
    }
    Ok(Verdict::Intact)
}

fn seal() -> Result<Verdict, String> {
    let body = read_stdin(|input| tailseal::read_body(input, BODY_LIMIT))?;
    write_stdout(|output| tailseal::seal(&body, output))?;
    Ok(Verdict::Intact)
}

fn read_stdin<T>(read: impl FnOnce(Blocking<File>) -> io::Result<T>) -> Result<T, String> {
    let result = raw_stream(io::stdin()).and_then(read);
    result.map_err(|error| format!("cannot read standard input: {error}"))
}

fn write_stdout(write: impl FnOnce(Blocking<File>) -> io::Result<()>) -> Result<(), String> {
    let result = raw_stream(io::stdout()).and_then(write);
    result.map_err(|error| format!("cannot write standard output: {error}"))
}

// `Stdin` and `Stdout` pass off EBADF as the end of the input and as a successful write.
fn raw_stream(stream: impl AsFd) -> io::Result<Blocking<File>> {
    Ok(Blocking(stream.as_fd().try_clone_to_owned()?.into()))
}

fn report(line: &str, exit_code: u8) -> ExitCode {
    // `eprintln!` would panic on a broken stderr and lose the exit code.
    let _ = writeln!(io::stderr(), "{line}");
    ExitCode::from(exit_code)
}
