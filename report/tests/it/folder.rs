//! The folder of reports holds those of one run, or none.

use std::fs;

use pyrity_report::{FILES, Options, clear, read_report, write_all};

use crate::case::{Case, Fate, Written};

fn passing() -> Written {
    Written::new(&Case::default().with("m.f", &[(Fate::Matches, 3)]).report())
}

#[test]
fn a_report_reads_back_and_is_written_the_same_each_time() {
    let report = Case::billing().report();
    let [one, other] = [Written::new(&report), Written::new(&report)];
    assert_eq!(read_report(&one.folder.join("report.json")).unwrap(), report);
    assert_eq!(FILES.map(|file| one.text(file)), FILES.map(|file| other.text(file)));
}

#[test]
fn clearing_removes_the_reports_and_nothing_else() {
    let written = passing();
    fs::write(written.folder.join("notes.txt"), "mine").unwrap();
    clear(&written.folder).unwrap();
    let left: Vec<_> =
        fs::read_dir(&written.folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert_eq!(left, ["notes.txt"]);
    clear(&written.folder.join("absent")).unwrap();
}

#[test]
fn whichever_write_fails_no_report_is_left() {
    let failing = Case::billing().report();
    for blocked in FILES {
        let written = passing();
        let path = written.folder.join(blocked);
        fs::remove_file(&path).unwrap();
        fs::create_dir(&path).unwrap();
        let error = write_all(&failing, &written.folder, &Options::default()).unwrap_err();
        assert!(error.to_string().contains(path.as_str()), "{error}");
        assert_eq!(fs::read_dir(&written.folder).unwrap().count(), 1, "{blocked}");
    }
}

#[test]
fn a_report_of_a_newer_format_names_the_version_that_it_needs() {
    let path = passing().folder.join("absent.json");
    assert!(read_report(&path).unwrap_err().to_string().contains("absent.json"));
    let written = passing();
    let path = written.folder.join("report.json");
    fs::write(&path, r#"{"format": 3, "provenance": {"version": "7.1.2"}}"#).unwrap();
    let message = read_report(&path).unwrap_err().to_string();
    assert!(message.contains("report.json") && message.contains("pyrity 7.1.2"), "{message}");
}
