//! Checks the missing numbers of the stream vectors, which the conformance runner cannot see.
//!
//! The vectors are not in the packaged crate, so these tests run only on request, as by `make test`.

use base64::prelude::{Engine, BASE64_STANDARD};
use serde_json::{json, Value};
use std::fs;
use std::path::Path;
use tailseal::stream::{self, Receiver};
use tailseal::{Missing, Verdict};

fn read_json(name: &str) -> Value {
    let crate_folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    let path = crate_folder.join("../../../vectors/stream").join(name);
    let text = fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_slice(&text).unwrap()
}

/// The id and the content of each vector for `role` that expects `verdict`.
fn vectors(role: &str, verdict: Verdict) -> Vec<(String, Value)> {
    let manifest = read_json("manifest.json");
    let mut found = Vec::new();
    for entry in manifest["vectors"].as_array().unwrap() {
        let has_role = entry["roles"].as_array().unwrap().contains(&json!(role));
        if has_role && entry["expected"]["verdict"] == verdict.to_string() {
            let content = read_json(entry["file"].as_str().unwrap());
            found.push((entry["id"].to_string(), content));
        }
    }
    assert!(!found.is_empty(), "no {verdict} vector for {role}");
    found
}

/// Vectors give bytes as text, as Base64, as a repetition, or as a list of those.
fn bytes_of(value: &Value) -> Vec<u8> {
    match value {
        Value::String(text) => text.clone().into_bytes(),
        Value::Array(pieces) => pieces.iter().map(bytes_of).collect::<Vec<_>>().concat(),
        _ => match (value["base64"].as_str(), value["times"].as_u64()) {
            (Some(text), None) => BASE64_STANDARD.decode(text).unwrap(),
            (None, Some(times)) => bytes_of(&value["repeat"]).repeat(times as usize),
            _ => panic!("an unknown form of bytes: {value}"),
        },
    }
}

fn as_json(missing: &Missing) -> Value {
    let ranges = missing.ranges().iter();
    ranges
        .map(|range| json!([range.first, range.last]))
        .collect()
}

/// A receiver that has been given all of the vector's messages.
fn receiver_after(id: &str, vector: &Value) -> Receiver {
    let mut receiver = match vector["id"].as_str() {
        Some(stream_id) => Receiver::expecting(stream_id.parse().unwrap()),
        None => Receiver::new(),
    };
    let messages = vector["messages"].as_array().unwrap().iter();
    // A message with a fault releases nothing, and the receiver goes on.
    let released = messages.filter_map(|message| receiver.receive(bytes_of(message)).ok());
    let released = released.collect::<Vec<_>>().concat();
    assert!(released == bytes_of(&vector["released"]), "{id}");
    receiver
}

#[test]
#[ignore = "needs the repository's vectors"]
fn a_truncated_pipe_names_the_missing_numbers() {
    for (id, vector) in vectors("verify-stream", Verdict::Truncated) {
        let outcome = stream::verify(&bytes_of(&vector["input"])[..]).unwrap();
        let error = outcome.expect_err(&id);
        assert_eq!(error.verdict(), Verdict::Truncated, "{id}");
        assert_eq!(as_json(error.missing()), vector["missing"], "{id}");
    }
}

#[test]
#[ignore = "needs the repository's vectors"]
fn a_receiver_names_the_missing_numbers() {
    for (id, vector) in vectors("join-stream", Verdict::Truncated) {
        let receiver = receiver_after(&id, &vector);
        assert_eq!(receiver.verdict(), Verdict::Truncated, "{id}");
        assert_eq!(as_json(&receiver.missing()), vector["missing"], "{id}");
    }
}

#[test]
#[ignore = "needs the repository's vectors"]
fn a_receiver_of_a_whole_stream_misses_nothing() {
    for (id, vector) in vectors("join-stream", Verdict::Intact) {
        let receiver = receiver_after(&id, &vector);
        assert_eq!(receiver.verdict(), Verdict::Intact, "{id}");
        assert_eq!(receiver.missing().ranges(), [], "{id}");
    }
}
