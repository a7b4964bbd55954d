//! Any text as `corpus.json`, as a module's vectors and as its found inputs.

#![no_main]

use std::fs;

use pyrity_corpora::Hash;
use pyrity_corpora::store::{Capture, Entry, Store, Stored};
use pyrity_fuzz::{path_of, survives_json};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::at(path_of(&folder));
    fs::create_dir(store.folder().join("inputs")).unwrap();
    for file in ["corpus.json", "inputs/m.jsonl"] {
        fs::write(store.folder().join(file), bytes).unwrap();
    }
    for index in store.index().ok().flatten().into_iter().chain(store.salvage()) {
        survives_json(&index);
        index.hash();
        for stored in index.modules.values().flat_map(Entry::files) {
            let (inside, name) = stored.file.split_once('/').unwrap();
            assert!(matches!(inside, "corpus" | "coverage") && !name.contains('/'));
        }
    }
    store.found("m").iter().flatten().for_each(survives_json);

    let hash = Hash::of_text(bytes);
    let stored = Stored { file: "inputs/m.jsonl".into(), hash };
    let capture = Capture::new(hash, hash);
    let entry = Entry { corpus: stored.clone(), vectors: 0, coverage: Some(stored), capture };
    store.vectors(&entry).unwrap().flatten().for_each(|vector| survives_json(&vector));
    store.coverage(&entry).iter().for_each(survives_json);
});
