//! Takes inputs from the project's own tests, or from any program, as they run.

use std::collections::BTreeMap;
use std::fs;

use anyhow::Result;
use pyrity_corpora::{Api, Hash, SourcedInput};
use pyrity_oracle::{Recording, Suite, TEST_SETTINGS};
use pyrity_verdict::counted;

use super::Source;

const NOTE: &str = "recorded";
/// How many causes of inputs that cannot be stored are spelled out.
const CAUSES_SHOWN: usize = 8;

/// What the tests gave when they last ran, if neither they nor the source have changed since.
/// With `retry`, a run that had trouble does not count: what it lacked may be installed by now.
pub(super) fn recalled_tests(source: &Source, retry: bool) -> Option<Vec<SourcedInput>> {
    let (inputs, had_trouble): (_, bool) = source.work.recall(NOTE, tests_key(source))?;
    (!(retry && had_trouble)).then_some(inputs)
}

pub(super) fn record_tests(source: &Source, api: &Api) -> Result<Vec<SourcedInput>> {
    let key = tests_key(source);
    let (inputs, had_trouble) =
        record(source, api, Suite::Tests(source.analysis.inspection.tests.clone()))?;
    source.work.remember(NOTE, key, &(&inputs, had_trouble));
    if had_trouble {
        source.console.note("`pyrity capture` runs the tests again.");
    }
    Ok(inputs)
}

pub(super) fn record_command(source: &Source, api: &Api, line: &str) -> Result<Vec<SourcedInput>> {
    let here = crate::project::absolute(".".as_ref())?;
    let inside = here.starts_with(&source.project.folder);
    let folder = if inside { here } else { source.project.folder.clone() };
    let (inputs, _) = record(source, api, Suite::Command { line: line.into(), folder })?;
    match inputs.len() as u64 {
        0 => source.console.warn(format!("`{line}` made no call that could be recorded")),
        count => source.console.note(format!("Recorded {} of `{line}`.", counted(count, "input"))),
    }
    Ok(inputs)
}

/// The inputs, and whether the run had trouble.
fn record(source: &Source, api: &Api, suite: Suite) -> Result<(Vec<SourcedInput>, bool)> {
    let step = source.console.step("Recording", None);
    step.working_on(match &suite {
        Suite::Tests(_) => "the project's tests",
        Suite::Command { line, .. } => line,
    });
    let Recording { inputs, unstorable, notes } = source.oracle()?.record(api, suite)?;
    for note in &notes {
        source.console.note(format!("While recording: {note}"));
    }
    let calls: u64 = unstorable.iter().map(|cause| cause.calls).sum();
    if calls > 0 {
        let mut text =
            format!("The inputs of {} cannot be stored:", counted(calls, "recorded call"));
        for cause in unstorable.iter().take(CAUSES_SHOWN) {
            let calls = counted(cause.calls, "call");
            text += &format!("\n  {}: {} ({calls})", cause.function, cause.reason);
        }
        if unstorable.len() > CAUSES_SHOWN {
            text += &format!("\n  and {} more", unstorable.len() - CAUSES_SHOWN);
        }
        source.console.note(text);
    }
    Ok((inputs, !notes.is_empty()))
}

fn tests_key(source: &Source) -> Hash {
    let walk = |tests| ignore::WalkBuilder::new(tests).standard_filters(false).hidden(true).build();
    let tests = &source.analysis.inspection.tests;
    let above = tests.iter().flat_map(|path| path.ancestors().skip(1));
    let settings: Vec<_> = above
        .filter(|folder| folder.starts_with(&source.project.visible().project))
        .flat_map(|folder| TEST_SETTINGS.iter().map(move |name| folder.join(name)))
        .collect();
    let files = tests.iter().chain(&settings).flat_map(walk).flatten();
    let files = files.filter(|file| file.file_type().is_some_and(|kind| kind.is_file()));
    let hashes: BTreeMap<String, Option<Hash>> = files
        .filter(|file| file.path().extension().is_none_or(|extension| extension != "pyc"))
        .map(|file| {
            let hash = fs::read(file.path()).ok().map(|bytes| Hash::of_text(&bytes));
            (file.path().display().to_string(), hash)
        })
        .collect();
    let world = &source.analysis.world;
    let (source, api, config) =
        (source.analysis.hash_of_modules(), &source.analysis.manifest.api, &source.project.config);
    Hash::of_json(&(
        hashes,
        source,
        api,
        &config.source.python,
        &config.source.data,
        config.type_terms(),
        &config.report.redact,
        world,
    ))
}
