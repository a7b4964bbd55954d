//! The store on a real disk, with its files as git and editors leave them.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;
use std::sync::mpsc;

use camino::{Utf8Path, Utf8PathBuf};
use pyrity_corpora::store::{Capture, Error, Index, Store};
use pyrity_corpora::{
    Api, Call, Coverage, End, Fields, Hash, Origin, PythonVersions, Signature, SourcedInput, Value,
    Vector,
};

fn found(module: &str, x: u32) -> SourcedInput {
    let args = Fields(vec![("x".into(), Value::int(x))]);
    SourcedInput { origin: Origin::Explored, input: Call::new(format!("{module}.f"), args).into() }
}

fn vectors(module: &str, count: u32) -> Vec<Vector> {
    let vector = |x| Vector::new(found(module, x), vec![End::Returned(Value::str("é\r\n")).into()]);
    let mut vectors: Vec<_> = (0..count).map(vector).collect();
    vectors.sort_by_key(|vector| vector.id);
    vectors
}

fn how() -> Capture {
    let mut capture = Capture::new(Hash::of(b"settings"), Hash::of(b"inputs"));
    capture.files.opened.insert("a.py".into(), Hash::of(b"a"));
    capture
}

/// Commits modules with that many vectors each.
fn capture(store: &Store, sizes: &[(&str, u32)]) -> Index {
    let writer = store.writer(|| ()).unwrap();
    let mut index = Index::new(Api::default(), PythonVersions::default(), BTreeMap::new());
    for &(module, count) in sizes {
        let name = format!("{module}.f");
        let coverage = [(name.clone(), Coverage::default())].into();
        let entry = writer.write_module(module, &vectors(module, count), &coverage, how());
        index.modules.insert(module.into(), entry.unwrap());
        let signature = Signature {
            name: name.clone(),
            module: module.into(),
            line: 7,
            ..Signature::default()
        };
        index.api.functions.insert(name, signature);
    }
    writer.commit(&index).unwrap();
    index
}

fn new_store() -> (tempfile::TempDir, Store) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(Utf8Path::from_path(folder.path()).unwrap().join("my parity"));
    (folder, store)
}

fn rewrite(path: &Utf8Path, change: impl Fn(&str) -> String) {
    fs::write(path, change(&fs::read_to_string(path).unwrap())).unwrap();
}

fn file_of(store: &Store, index: &Index, module: &str) -> Utf8PathBuf {
    store.folder().join(&index.modules[module].corpus.file)
}

fn refusal(store: &Store) -> Error {
    store.index().and_then(|index| store.check(&index.unwrap())).unwrap_err()
}

fn git(store: &Store, script: &[&str]) -> bool {
    script.iter().all(|arguments| {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
        git.args(["-c", "user.name=test", "-c", "user.email=test@example.invalid"]);
        git.args(arguments.split(' '))
            .current_dir(store.folder())
            .output()
            .unwrap()
            .status
            .success()
    })
}

type Change = fn(&str) -> String;

const POINTER: &str = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n";

#[test]
fn what_was_written_comes_back_and_old_files_go() {
    let (_folder, store) = new_store();
    assert_eq!(store.index().unwrap(), None);
    let old = capture(&store, &[("a", 3), ("gone", 1)]);
    fs::write(store.folder().join("corpus/notes.jsonl"), "mine").unwrap();
    let index = capture(&store, &[("a", 5000), ("größe", 0)]);
    assert_eq!(store.index().unwrap().as_ref(), Some(&index));
    assert_eq!(index.hash(), Hash::of(&fs::read(store.folder().join("corpus.json")).unwrap()));
    let entry = &index.modules["a"];
    assert!(store.batches(entry).unwrap().count() > 1);
    let read: Result<Vec<_>, _> = store.vectors(entry).unwrap().collect();
    assert_eq!((read.unwrap(), entry.vectors), (vectors("a", 5000), 5000));
    assert_eq!(store.coverage(entry).unwrap(), [("a.f".into(), Coverage::default())].into());
    store.check(&index).unwrap();
    assert!(!file_of(&store, &old, "a").exists() && !file_of(&store, &old, "gone").exists());
    assert!(store.folder().join("corpus/notes.jsonl").exists());
}

#[test]
fn files_as_people_save_them_are_the_same_corpus() {
    let saved: [Change; 4] = [
        |text| text.replace('\n', "\r\n"),
        |text| format!("\u{feff}{text}"),
        |text| text.trim_end().into(),
        |text| format!("\u{feff}{text}\n").replace('\n', "\r\n"),
    ];
    for change in saved {
        let (_folder, store) = new_store();
        let index = capture(&store, &[("a", 3000)]);
        store.writer(|| ()).unwrap().add_found("a", vec![found("a", 1)]).unwrap();
        let inputs = store.found_hash("a").unwrap();
        assert_ne!(inputs, store.found_hash("b").unwrap());
        let files = index.modules["a"].files().map(|stored| stored.file.as_str());
        for file in files.chain(["corpus.json", "inputs/a.jsonl"]) {
            rewrite(&store.folder().join(file), change);
        }
        assert_eq!(store.index().unwrap().unwrap().hash(), index.hash());
        store.check(&index).unwrap();
        let read: Result<Vec<_>, _> = store.vectors(&index.modules["a"]).unwrap().collect();
        assert_eq!(read.unwrap(), vectors("a", 3000));
        assert_eq!(store.found("a").unwrap(), [found("a", 1)]);
        assert_eq!(store.found_hash("a").unwrap(), inputs);
    }
}

#[test]
fn a_changed_file_of_vectors_is_refused_by_name() {
    let rows: [(Change, &str); 6] = [
        (|text| text.replacen('é', "e", 1), "was edited"),
        (|text| text.split_once('\n').unwrap().1.into(), "was edited"),
        (|text| text[..20].into(), "cut short"),
        (|_| String::new(), "cut short"),
        (|_| POINTER.into(), "git lfs pull"),
        (|text| format!("<<<<<<<< a\n{text}========\n>>>>>>>> b\n"), "merge conflict"),
    ];
    for (change, expected) in rows {
        let (_folder, store) = new_store();
        let index = capture(&store, &[("a", 2), ("b", 3)]);
        let path = file_of(&store, &index, "b");
        rewrite(&path, change);
        let message = refusal(&store).to_string();
        assert!(message.contains(path.as_str()) && message.contains(expected), "{message}");
        let stream = store.vectors(&index.modules["b"]).unwrap();
        assert!(stream.last().unwrap().is_err());
        assert!(store.salvage()[0].modules.keys().eq(["a"]));
        assert_eq!(capture(&store, &[("a", 2), ("b", 3)]), index);
        store.check(&index).unwrap();
        fs::remove_file(&path).unwrap();
        assert!(matches!(refusal(&store), Error::Missing { path: named } if named == path));
    }
}

#[test]
fn a_changed_index_is_refused_by_name() {
    let rows: [(Change, &str, bool); 7] = [
        (|text| text.replace("\"line\":7", "\"line\":8"), "\"a\" was edited", true),
        (|text| text.replace("\"vectors\": 2", "\"vectors\": 1"), "\"a\" was edited", true),
        (|text| text.replace("corpus/a", "../a"), "\"a\" was edited", true),
        (|text| text[..40].into(), "is damaged", true),
        (|text| format!("<<<<<<< a\n{text}=======\n>>>>>>> b\n"), "merge conflict", true),
        (|_| POINTER.into(), "git lfs pull", false),
        (|_| "{\"format\": 3}".into(), "one that reads format 3", false),
    ];
    for (change, expected, mendable) in rows {
        let (_folder, store) = new_store();
        capture(&store, &[("a", 2)]);
        rewrite(&store.folder().join("corpus.json"), change);
        let error = refusal(&store);
        let message = error.to_string();
        assert!(message.contains("corpus.json") && message.contains(expected), "{message}");
        assert_eq!(error.capture_mends(), mendable, "{message}");
    }
}

#[test]
fn what_would_break_the_corpus_is_not_written() {
    let (_folder, store) = new_store();
    let old = capture(&store, &[("a", 2)]);
    let new = capture(&store, &[("a", 3)]);
    let writer = store.writer(|| ()).unwrap();
    let write =
        |name, vectors: Vec<Vector>| writer.write_module(name, &vectors, &BTreeMap::new(), how());
    let doubled = [vectors("a", 1), vectors("a", 1)].concat();
    assert!(matches!(write("a", doubled), Err(Error::Unsorted(_))));
    assert!(matches!(write("../a", Vec::new()), Err(Error::BadName(_))));
    assert!(matches!(writer.commit(&old), Err(Error::Missing { .. })));
    assert_eq!(store.index().unwrap(), Some(new));
}

#[test]
fn found_inputs_are_kept_once_and_conflict_markers_lose_none() {
    let (_folder, store) = new_store();
    let writer = store.writer(|| ()).unwrap();
    let witness = SourcedInput { origin: Origin::Witness, ..found("a", 1) };
    assert!(writer.add_found("a", vec![found("a", 1), found("a", 2)]).unwrap());
    assert!(writer.add_found("a", vec![found("a", 3), witness.clone()]).unwrap());
    assert!(!writer.add_found("a", vec![found("a", 1), found("a", 3)]).unwrap());
    let all = store.found("a").unwrap();
    assert!(all.contains(&witness) && all.is_sorted_by_key(|found| found.input.id()));

    let path = store.folder().join("inputs/a.jsonl");
    let clean = fs::read_to_string(&path).unwrap();
    let [one, two, three] = clean.lines().collect::<Vec<_>>()[..] else { panic!("{clean}") };
    fs::write(
        &path,
        format!("<<<<<<< a\n{three}\n{one}\n||||||| base\n=======\n{two}\n{one}\n>>>>>>> b\n"),
    )
    .unwrap();
    writer.mend_found("a").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), clean);

    let broken = format!("{one}\n{{\"origin\n");
    fs::write(&path, &broken).unwrap();
    let message = writer.add_found("a", vec![found("a", 4)]).unwrap_err().to_string();
    assert!(message.contains("a.jsonl:2 is not an input"), "{message}");
    assert_eq!(fs::read_to_string(&path).unwrap(), broken);
}

#[test]
fn a_large_unsorted_file_of_inputs_is_listed_in_order_with_those_added() {
    let (_folder, store) = new_store();
    let line = |x| serde_json::to_string(&found("a", x)).unwrap() + "\r\n";
    let text: String = (0..30_000).chain(0..10).map(line).collect();
    fs::create_dir_all(store.folder().join("inputs")).unwrap();
    fs::write(store.folder().join("inputs/a.jsonl"), format!("\u{feff}{text}")).unwrap();

    let added = vec![found("a", 5), found("a", 30_000)];
    let without_zero = |own: SourcedInput| (own != found("a", 0)).then_some(own);
    let listing = store.listing("a", added, without_zero).unwrap();
    let mut expected: Vec<SourcedInput> = (1..=30_000).map(|x| found("a", x)).collect();
    expected.sort_by_cached_key(|own| own.input.id());
    assert!(listing.load(&listing.entries["a.f"]).unwrap() == expected);
}

#[test]
fn runs_join_in_order_whichever_came_first_and_may_not_overlap() {
    let (_folder, store) = new_store();
    let (writer, all) = (store.writer(|| ()).unwrap(), vectors("a", 9));
    let write = |parts: &[&[Vector]]| {
        let draft = writer.draft("a").unwrap();
        draft.set_aside(&all[2..5]).unwrap().expect("a run that is then left out");
        let runs = parts.iter().filter_map(|part| draft.set_aside(part).unwrap()).collect();
        draft.finish(runs, &BTreeMap::new(), how())
    };
    let entry = write(&[&all[6..], &[], &all[..3], &all[3..6]]).unwrap();
    assert_eq!(store.vectors(&entry).unwrap().map(Result::unwrap).collect::<Vec<_>>(), all);
    assert_eq!(entry.vectors, 9);
    assert!(matches!(write(&[&all[..4], &all[3..]]), Err(Error::Unsorted(_))));
}

/// Captures on two branches, with a found input on each, and says whether git merged them cleanly.
fn merge(store: &Store, ours: &[(&str, u32)], theirs: &[(&str, u32)]) -> bool {
    let base = [("a", 2), ("b", 2)];
    let branches =
        [(&base[..], "init -b base"), (theirs, "switch -c theirs"), (ours, "switch -c ours base")];
    fs::create_dir(store.folder()).unwrap();
    for ((sizes, start), x) in branches.into_iter().zip(0..) {
        assert!(git(store, &[start]));
        capture(store, sizes);
        store.writer(|| ()).unwrap().add_found("a", vec![found("a", x)]).unwrap();
        assert!(git(store, &["add .", "commit -m capture"]));
    }
    git(store, &["merge theirs -m merge"])
}

#[test]
#[ignore = "needs git"]
fn branches_that_capture_different_modules_merge_cleanly() {
    let (_folder, store) = new_store();
    assert!(merge(&store, &[("a", 3), ("b", 2)], &[("a", 2), ("b", 3)]));
    let index = store.index().unwrap().unwrap();
    store.check(&index).unwrap();
    assert!(index.modules.values().all(|entry| entry.vectors == 3));
    assert_eq!(store.found("a").unwrap().len(), 3);
}

#[test]
#[ignore = "needs git"]
fn a_conflict_over_one_module_spares_the_others_and_every_input() {
    let (_folder, store) = new_store();
    assert!(!merge(&store, &[("a", 3), ("b", 2)], &[("a", 4), ("b", 2)]));
    assert!(matches!(refusal(&store), Error::Conflict { .. }));
    assert!(store.salvage()[0].modules.contains_key("b"));
    assert_eq!(store.found("a").unwrap().len(), 3);
}

#[test]
fn a_second_run_waits_for_a_writer_and_readers_write_nothing() {
    let (_folder, store) = new_store();
    drop(store.lock_shared(|| panic!("nothing to wait for")).unwrap());
    assert!(!store.folder().exists());
    type Run = fn(&Store, &dyn Fn());
    let seconds: [Run; 2] = [
        |store, waiting| drop(store.writer(waiting).unwrap()),
        |store, waiting| drop(store.lock_shared(waiting).unwrap()),
    ];
    for second in seconds {
        let first = store.writer(|| ()).unwrap();
        let (tell, told) = mpsc::channel();
        std::thread::scope(|scope| {
            scope.spawn(|| {
                second(&store, &|| tell.send("waiting").unwrap());
                tell.send("in").unwrap();
            });
            assert_eq!(told.recv(), Ok("waiting"));
            assert!(told.try_recv().is_err());
            drop(first);
            assert_eq!(told.recv(), Ok("in"));
        });
    }
    assert_eq!(fs::read_dir(store.folder()).unwrap().count(), 0);
}
