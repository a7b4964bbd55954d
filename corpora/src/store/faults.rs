//! Fails each write of a capture in turn, and looks at what is left.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::io;
use std::ops::Range;

use camino::Utf8Path;

use super::{Capture, Error, Index, Store, disk};
use crate::{
    Api, Call, Coverage, End, Fields, Hash, Origin, PythonVersions, SourcedInput, Value, Vector,
};

thread_local! {
    static STEP: Cell<u32> = const { Cell::new(0) };
    static FAILING: RefCell<Range<u32>> = const { RefCell::new(0..0) };
}

pub(super) fn permit() -> io::Result<()> {
    let step = STEP.replace(STEP.get() + 1);
    if FAILING.with_borrow(|failing| failing.contains(&step)) {
        return Err(io::ErrorKind::StorageFull.into());
    }
    Ok(())
}

fn fail(steps: Range<u32>) {
    STEP.set(0);
    FAILING.set(steps);
}

fn found(module: &str, version: u8) -> SourcedInput {
    let args = Fields(vec![("x".into(), Value::int(version))]);
    SourcedInput { origin: Origin::Witness, input: Call::new(format!("{module}.f"), args).into() }
}

/// Captures two modules, and tells `written` of each that it could not reuse.
fn capture(store: &Store, version: u8, written: &mut Vec<&str>) -> Result<Index, Error> {
    let writer = store.writer(|| panic!("the lock was left behind"))?;
    let mut modules = BTreeMap::new();
    for module in ["a", "b"] {
        writer.add_found(module, vec![found(module, version)])?;
        let entry = match writer.finished(module) {
            Some(entry) => entry,
            None => {
                let outcome = End::Returned(Value::int(version)).into();
                let vector = Vector::new(found(module, version), vec![outcome]);
                let coverage = [(format!("{module}.f{version}"), Coverage::default())].into();
                let capture = Capture::new(Hash::of(&[version]), Hash::of(&[version]));
                let entry = writer.write_module(module, &[vector], &coverage, capture)?;
                written.push(module);
                entry
            }
        };
        modules.insert(module.into(), entry);
    }
    let index = Index::new(Api::default(), PythonVersions::default(), modules);
    writer.commit(&index)?;
    Ok(index)
}

fn fail_each_step(failing: fn(u32) -> Range<u32>) {
    let mut seen = [0, 0];
    for step in 0.. {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::at(Utf8Path::from_path(folder.path()).unwrap());
        fail(0..0);
        let old = capture(&store, 1, &mut Vec::new()).unwrap();
        fail(failing(step));
        let mut finished = Vec::new();
        let result = capture(&store, 2, &mut finished);
        if STEP.get() <= step {
            break;
        }
        fail(0..0);
        let left = store.index().unwrap().unwrap();
        store.check(&left).unwrap();
        assert_eq!(&left, result.as_ref().unwrap_or(&old), "step {step}");
        assert!(store.found("a").unwrap().contains(&found("a", 1)));
        seen[usize::from(result.is_ok())] += 1;

        let mut again = Vec::new();
        let new = capture(&store, 2, &mut again).unwrap();
        store.check(&new).unwrap();
        assert_ne!(new, old);
        if result.is_err() {
            assert_eq!([finished, again].concat(), ["a", "b"], "step {step}");
        }
        let top = disk::names(store.folder()).unwrap();
        assert_eq!(top, [".gitignore", "corpus", "corpus.json", "coverage", "inputs"]);
        let files = disk::names(&store.folder().join("corpus")).unwrap();
        assert_eq!(files.len(), 2, "step {step}");
    }
    assert!(seen[0] > 20 && seen[1] > 2, "{seen:?}");
}

#[test]
fn one_failed_write_leaves_the_old_corpus_or_the_new() {
    fail_each_step(|step| step..step + 1);
}

#[test]
fn a_run_that_stops_at_any_write_leaves_a_whole_corpus_and_its_finished_modules() {
    fail_each_step(|step| step..u32::MAX);
}
