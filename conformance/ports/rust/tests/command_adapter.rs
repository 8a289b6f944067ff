mod common;

use common::{run, BODY, MESSAGE};

const GREETING: &[u8] = b"TAILSEAL-ADAPTER/1\n";

#[test]
fn each_request_gets_the_reply_of_the_command() {
    // `verify` is certain after ten bytes, and leaves the rest of this input unread.
    let unread = format!("1 1000010\nverify\nTAILSEAL/2{}", "x".repeat(1_000_000));
    let requests = [
        unread.as_bytes(),
        b"1 16\nseal\n",
        BODY,
        b"2 0\nopen\n--stream\n0 0\n",
    ];
    let sealed = format!("0 {}\n", MESSAGE.len());
    let replies = [
        GREETING,
        b"23 0\n",
        sealed.as_bytes(),
        MESSAGE,
        b"20 0\n2 0\n",
    ];
    let run = run(&["adapter"], &requests.concat());
    assert_eq!((run.code, run.stdout), (0, replies.concat()));
}

#[test]
fn a_bad_request_fails_with_no_reply() {
    for request in [
        "1 0",
        "1 0\nseal",
        "1 3\nseal\nHi",
        "1 -1\nseal\n",
        "seal\n",
    ] {
        let run = run(&["adapter"], request.as_bytes());
        assert_eq!((run.code, &*run.stdout), (1, GREETING), "{request:?}");
    }
}
