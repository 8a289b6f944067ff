mod common;

use common::run;

#[test]
fn wrong_usage_names_its_cause() {
    let cases = [
        ("", "no role was given"),
        ("unseal", "unknown role \"unseal\""),
        ("open file", "open: unexpected argument \"file\""),
        ("seal -o parts", "seal: invalid option '-o'"),
        ("split -o parts", "split needs --max-bytes N"),
        ("split --max-bytes 400", "split needs -o DIR"),
        ("split --max-bytes 4k", "cannot parse argument \"4k\""),
        ("split --stream", "split: invalid option '--stream'"),
        ("join --id 5f0c2a9e41d7b368 file", "--id needs --stream"),
        (
            "join --stream --id 5F0C file",
            "16 hexadecimal digits in lower case",
        ),
        ("split -o", "missing argument for option '-o'"),
    ];
    for (line, cause) in cases {
        let run = run(&line.split_whitespace().collect::<Vec<_>>(), b"");
        assert_eq!((run.code, run.stdout), (2, vec![]), "{line}");
        let last_line = run.stderr.lines().last().unwrap();
        assert!(last_line.contains(cause), "{line}: {last_line}");
    }
}

#[test]
fn help_and_version_go_to_standard_output() {
    let version = concat!("tailseal-rust ", env!("CARGO_PKG_VERSION"), "\n");
    let cases = [
        (&["--help"][..], "usage: "),
        (&["split", "-h"], "usage: "),
        (&["--version"], version),
    ];
    for (arguments, start) in cases {
        let run = run(arguments, b"");
        assert_eq!((run.code, &*run.stderr), (0, ""));
        assert!(run.stdout.starts_with(start.as_bytes()));
    }
}
