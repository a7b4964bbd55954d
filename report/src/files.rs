//! The folder of reports, which holds those of one run or none.

use std::{fs, io};

use camino::Utf8Path;
use pyrity_verdict::Report;

use crate::{Error, Key, attestation, html, junit, markdown, sarif};

pub(crate) const JSON: &str = "report.json";
pub(crate) const ATTESTATION: &str = "attestation.json";
/// In the order of writing: where `report.json` is, the rest is.
pub const FILES: [&str; 6] =
    ["report.html", "report.md", "junit.xml", "report.sarif", ATTESTATION, JSON];
const UNFINISHED: &str = ".pyrity-unfinished";

#[derive(Default, Clone, Copy)]
pub struct Options<'a> {
    /// Signs the attestation.
    pub key: Option<&'a Key>,
    /// The config's folder, relative to the root of the repository. SARIF's paths start with it.
    pub prefix: &'a str,
    /// The name of the config's file, where SARIF puts a failed gate.
    pub config: Option<&'a str>,
}

pub(crate) fn read(path: &Utf8Path) -> Result<String, Error> {
    let text =
        fs::read_to_string(path).map_err(|cause| Error::Read { path: path.into(), cause })?;
    Ok(text.trim_start_matches('\u{feff}').into())
}

pub(crate) fn parse_report(text: &str, path: &Utf8Path) -> Result<Report, Error> {
    Report::from_json(text).map_err(|cause| Error::Report { path: path.into(), cause })
}

pub fn read_report(path: &Utf8Path) -> Result<Report, Error> {
    parse_report(&read(path)?, path)
}

/// Removes an earlier run's reports. A run does this first, so that if it fails they cannot pass for its own.
pub fn clear(folder: &Utf8Path) -> Result<(), Error> {
    let mut result = Ok(());
    for name in FILES.iter().rev().chain(&[UNFINISHED]) {
        let path = folder.join(name);
        if let Err(cause) = fs::remove_file(&path)
            && path.is_file()
        {
            result = result.and(Err(Error::Clear { path, cause }));
        }
    }
    result
}

/// Writes all of [`FILES`], or none.
pub fn write_all(report: &Report, folder: &Utf8Path, options: &Options<'_>) -> Result<(), Error> {
    clear(folder)?;
    let texts = render(report, options)?;
    let written = FILES.iter().zip(texts).try_for_each(|(name, text)| {
        let path = folder.join(name);
        write(folder, &path, &text).map_err(|cause| Error::Write { path, cause })
    });
    written.or_else(|error| clear(folder).and(Err(error)))
}

fn write(folder: &Utf8Path, path: &Utf8Path, text: &str) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let unfinished = folder.join(UNFINISHED);
    fs::write(&unfinished, text)?;
    fs::rename(unfinished, path)
}

pub(crate) fn pretty(file: &'static str, value: &impl serde::Serialize) -> Result<String, Error> {
    pretty_in(Vec::new(), file, value)
}

fn pretty_in(
    mut bytes: Vec<u8>,
    file: &'static str,
    value: &impl serde::Serialize,
) -> Result<String, Error> {
    let failed = |detail| Error::Render { file, detail };
    serde_json::to_writer_pretty(&mut bytes, value).map_err(|it| failed(it.to_string()))?;
    bytes.push(b'\n');
    String::from_utf8(bytes).map_err(|it| failed(it.to_string()))
}

fn render(report: &Report, options: &Options<'_>) -> Result<[String; 6], Error> {
    // Most of a large one is its ledgers, and to grow would take as much memory again.
    let room = 17 * report.functions().map(|it| it.ledger.matched.count as usize).sum::<usize>();
    let json = pretty_in(Vec::with_capacity(room.min(1 << 30)), JSON, report)?;
    let html = html::render(report)?;
    let markdown = markdown::render(report);
    let junit = junit::render(report)?;
    let sarif = sarif::render(report, options)?;
    let views = FILES.into_iter().zip([&html, &markdown, &junit, &sarif]);
    let attestation = attestation::render(report, views.chain([(JSON, &json)]), options.key)?;
    Ok([html, markdown, junit, sarif, attestation, json])
}
