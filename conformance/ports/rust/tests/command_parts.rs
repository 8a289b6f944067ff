mod common;

use common::{run, run_on_files, text_of, Run};
use std::fs;
use std::path::Path;
use tailseal::parts::split;
use tempfile::tempdir;

fn run_split(cap: &str, folder: &Path, whole: &[u8]) -> Run {
    run(&["split", "--max-bytes", cap, "-o", text_of(folder)], whole)
}

fn names_in(folder: &Path) -> Vec<String> {
    let name = |entry: fs::DirEntry| entry.file_name().into_string().unwrap();
    let mut names: Vec<_> = fs::read_dir(folder).unwrap().flatten().map(name).collect();
    names.sort();
    names
}

#[test]
fn split_makes_the_folder_and_names_that_sort() {
    let scratch = tempdir().unwrap();
    let folder = scratch.path().join("new/parts");
    assert_eq!(run_split("400", &folder, &[7; 1700]).code, 0);
    let names = names_in(&folder);
    assert_eq!([&names[0], &names[10]], ["part-01-of-11", "part-11-of-11"]);
    let written = names
        .iter()
        .map(|name| fs::read(folder.join(name)).unwrap());
    assert!(written.eq(split(&[7; 1700], 400).unwrap()));
}

#[test]
fn a_small_cap_leaves_nothing_behind() {
    let scratch = tempdir().unwrap();
    let run = run_split("399", &scratch.path().join("parts"), b"Go.");
    assert_eq!(run.code, 1);
    assert!(run.stderr.contains("399 bytes is too small"));
    assert!(names_in(scratch.path()).is_empty());
}

#[test]
fn split_overwrites_nothing_and_leaves_no_half_set() {
    let folder = tempdir().unwrap();
    let in_the_way = folder.path().join("part-2-of-3");
    fs::write(&in_the_way, "mine").unwrap();
    let run = run_split("400", folder.path(), &[7; 400]);
    assert_eq!(run.code, 1);
    assert!(run
        .stderr
        .contains(&format!("cannot create {}", in_the_way.display())));
    assert_eq!(names_in(folder.path()), ["part-2-of-3"]);
    assert_eq!(fs::read(in_the_way).unwrap(), b"mine");
}

#[test]
fn join_names_what_is_damaged_and_what_is_missing() {
    let parts: Vec<_> = split(&[7; 400], 400).unwrap().collect();
    let cut = &parts[1][..20];

    let run = run_on_files(&["join"], &[&parts[2][..], cut]);
    assert_eq!((run.code, run.stdout), (20, vec![]));
    let text = "tailseal-rust: 1: truncated\ntailseal-rust: truncated; missing parts: 1 to 2\n";
    assert_eq!(run.stderr, text);

    let run = run_on_files(&["join"], &[&parts[2][..], cut, &parts[0], &parts[1]]);
    assert_eq!((run.code, run.stdout), (0, vec![7; 400]));
    assert_eq!(run.stderr, "tailseal-rust: 1: truncated\n");
}

#[test]
fn join_says_so_if_it_has_no_path() {
    let run = run(&["join"], b"");
    assert_eq!(run.code, 20);
    assert!(run.stderr.contains("no path was given"));
}

#[test]
fn a_path_that_cannot_be_read_is_a_failure_and_no_verdict() {
    let folder = tempdir().unwrap();
    for path in [folder.path(), &folder.path().join("absent")] {
        let run = run(&["join", text_of(path)], b"");
        assert_eq!(run.code, 1);
        assert!(run
            .stderr
            .contains(&format!("cannot read {}: ", path.display())));
    }
}
