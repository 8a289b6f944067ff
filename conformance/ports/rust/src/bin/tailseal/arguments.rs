//! The command line.

use lexopt::Arg::{Long, Short, Value};
use lexopt::{Error, Parser, ValueExt};
use std::ffi::OsString;
use std::path::PathBuf;
use tailseal::stream::StreamId;

pub const USAGE: &str = "\
usage: tailseal-rust verify|open|seal < input
       tailseal-rust split --max-bytes N -o DIR < input
       tailseal-rust join PATH...
       tailseal-rust verify|open|seal --stream < input
       tailseal-rust join --stream [--id ID] PATH...
       tailseal-rust adapter
       tailseal-rust --help|--version

exit codes: 0 intact, 20 truncated, 21 altered, 22 unsealed, 23 unsupported,
            1 failure, 2 wrong usage";

pub enum Command {
    Help,
    Version,
    Adapter,
    Verify,
    Open,
    Seal,
    Split {
        max_bytes: usize,
        folder: PathBuf,
    },
    Join {
        paths: Vec<PathBuf>,
    },
    VerifyStream,
    OpenStream,
    SealStream,
    JoinStream {
        id: Option<StreamId>,
        paths: Vec<PathBuf>,
    },
}

pub fn parse(arguments: Vec<OsString>) -> Result<Command, Error> {
    let mut parser = Parser::from_args(arguments);
    let role = match parser.next()?.ok_or("no role was given")? {
        Short('h') | Long("help") => return Ok(Command::Help),
        Long("version") => return Ok(Command::Version),
        Value(role) => role.string()?,
        other => return Err(other.unexpected()),
    };

    let (mut max_bytes, mut folder, mut paths) = (None, None, Vec::new());
    let (mut is_stream, mut id) = (false, None);
    while let Some(argument) = parser.next()? {
        match (role.as_str(), argument) {
            (_, Short('h') | Long("help")) => return Ok(Command::Help),
            ("split", Long("max-bytes")) => max_bytes = Some(parser.value()?.parse()?),
            ("split", Short('o')) => folder = Some(parser.value()?.into()),
            ("verify" | "open" | "seal" | "join", Long("stream")) => is_stream = true,
            ("join", Long("id")) => id = Some(parser.value()?.parse()?),
            ("join", Value(path)) => paths.push(path.into()),
            (_, other) => return Err(format!("{role}: {}", other.unexpected()).into()),
        }
    }

    Ok(match role.as_str() {
        "verify" if is_stream => Command::VerifyStream,
        "open" if is_stream => Command::OpenStream,
        "seal" if is_stream => Command::SealStream,
        "join" if is_stream => Command::JoinStream { id, paths },
        "join" if id.is_some() => return Err("--id needs --stream".into()),
        "adapter" => Command::Adapter,
        "verify" => Command::Verify,
        "open" => Command::Open,
        "seal" => Command::Seal,
        "split" => Command::Split {
            max_bytes: max_bytes.ok_or("split needs --max-bytes N")?,
            folder: folder.ok_or("split needs -o DIR")?,
        },
        "join" => Command::Join { paths },
        _ => return Err(format!("unknown role {role:?}").into()),
    })
}
