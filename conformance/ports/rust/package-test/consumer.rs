//! A user's program, which `run.sh` builds against the unpacked package.

use std::error::Error;
use std::io::Write;
use tailseal::{parts, stream, Verdict};

type Outcome = Result<(), Box<dyn Error>>;

fn main() -> Outcome {
    let text = "Do not publish.\n".repeat(50);
    send_in_an_envelope(&text)?;
    send_in_parts(&text)?;
    send_as_a_stream(&text)?;
    println!("envelopes, parts and streams work from the package");
    Ok(())
}

fn send_in_an_envelope(text: &str) -> Outcome {
    let message = tailseal::seal_str(text);
    assert_eq!(tailseal::open_str(&message)?, text);
    let cut = &message.as_bytes()[..100];
    assert_eq!(tailseal::verify(cut)?, Verdict::Truncated);
    Ok(())
}

fn send_in_parts(text: &str) -> Outcome {
    let sent = parts::split_str(text, 400)?;
    assert_eq!(parts::join(sent.iter().rev())?, text.as_bytes());
    let error = parts::join(&sent[1..]).unwrap_err();
    assert_eq!(error.missing().to_string(), "1");
    Ok(())
}

fn send_as_a_stream(text: &str) -> Outcome {
    let mut writer = stream::Writer::new(Vec::new())?;
    writer.write_all(text.as_bytes())?;
    let so_far = stream::verify(&writer.get_mut()[..])?.unwrap_err();
    assert_eq!(so_far.missing().to_string(), "2 onwards");

    let mut data = Vec::new();
    stream::open(&writer.finish()?[..], &mut data)??;
    assert_eq!(data, text.as_bytes());
    Ok(())
}
