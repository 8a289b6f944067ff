//! Runs the README's `console` blocks. Its Rust blocks are doctests: see the end of `src/lib.rs`.

use std::env;
use std::os::unix::fs::symlink;
use std::process::{Command, Stdio};

const README: &str = include_str!("../README.md");

/// Splits a block into a script of its `$ ` lines, and the output that the other lines show.
fn script_and_output(block: &str) -> (String, String) {
    // A terminal shows both outputs as one.
    let (mut script, mut output) = (String::from("exec 2>&1\n"), String::new());
    for line in block.split_inclusive('\n') {
        match line.strip_prefix("$ ") {
            Some(command) => script.push_str(command),
            None => output.push_str(line),
        }
    }
    (script, output)
}

#[test]
fn each_console_block_prints_what_it_shows() {
    let blocks: Vec<_> = README.split("```console\n").skip(1).collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let (script, expected) = script_and_output(block.split_once("```").unwrap().0);
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path();
        symlink(env!("CARGO_BIN_EXE_tailseal"), home.join("tailseal-rust")).unwrap();
        let path = format!("{}:{}", home.display(), env::var("PATH").unwrap());
        let run = Command::new("sh")
            .args(["-c", &script])
            .current_dir(home)
            .env("HOME", home)
            .env("PATH", path)
            .stdin(Stdio::null())
            .output()
            .unwrap();
        assert_eq!(String::from_utf8_lossy(&run.stdout), expected, "{script}");
    }
}
