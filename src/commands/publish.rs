//! What `check`, `verify` and `merge` do with a verdict: ratchet it, write its reports and print it.

use anyhow::{Context as _, Result};
use camino::{Utf8Path, Utf8PathBuf};
use pyrity_report::{Key, View};
use pyrity_verdict::{Changes, Report};

use crate::cli::{Context, Exit};
use crate::pipeline::Source;
use crate::project::{absolute, relative, shown};
use crate::work::Work;

#[derive(Debug, clap::Args)]
pub struct ReportArgs {
    /// Where the reports go [default: .pyrity/report]
    #[arg(long, value_name = "DIR")]
    out: Option<Utf8PathBuf>,
    /// Pass as long as nothing is worse than in this report.json
    #[arg(long, value_name = "REPORT")]
    baseline: Option<Utf8PathBuf>,
    /// Sign attestation.json with this SSH private key
    #[arg(long, value_name = "KEY")]
    sign: Option<Utf8PathBuf>,
    /// Print only the first few of each list, and no tests; `pyrity show` has the rest
    #[arg(long)]
    short: bool,
}

pub struct Publisher<'a> {
    context: &'a Context,
    /// That of the config, or else the working folder.
    folder: Utf8PathBuf,
    config: Option<Utf8PathBuf>,
    out: Utf8PathBuf,
    baseline: Option<Report>,
    key: Option<Key>,
    short: bool,
}

impl ReportArgs {
    /// Call this before anything that can fail: it removes older reports, which would look current.
    pub fn begin(self, context: &Context) -> Result<Publisher<'_>> {
        // It may be the very report that is about to go.
        let baseline = self.baseline.as_deref().map(pyrity_report::read_report);
        let config = context.config_file()?;
        let folder = config.as_deref().and_then(Utf8Path::parent).unwrap_or(".".as_ref());
        let folder = absolute(folder)?;
        let out = match &self.out {
            Some(out) => absolute(out)?,
            None => Work::reports_of(&folder),
        };
        pyrity_report::clear(&out)?;
        Ok(Publisher {
            baseline: baseline.transpose()?,
            key: self.sign.as_deref().map(Key::read).transpose()?,
            short: self.short,
            context,
            folder,
            config,
            out,
        })
    }
}

impl Publisher<'_> {
    /// The project's source. A run that this one had to wait for has left reports, which go too.
    pub fn source(&self) -> Result<Source> {
        let clear = || Ok(pyrity_report::clear(&self.out)?);
        Source::open(self.context.project()?, self.context.console.clone(), clear)
    }

    pub fn publish(&self, report: &mut Report, changes: Option<&Changes>) -> Result<Exit> {
        if let Some(baseline) = &self.baseline {
            pyrity_verdict::ratchet(report, baseline).context("cannot use the baseline")?;
        }
        if self.out == Work::reports_of(&self.folder) {
            Work::open(&self.folder)?;
        }
        let repository = self.folder.ancestors().find(|folder| folder.join(".git").exists());
        let prefix = relative(&self.folder, repository.unwrap_or(&self.folder));
        let options = pyrity_report::Options {
            key: self.key.as_ref(),
            prefix: if prefix == "." { "" } else { prefix.as_str() },
            config: self.config.as_deref().and_then(Utf8Path::file_name),
        };
        pyrity_report::write_all(report, &self.out, &options)?;
        let console = &self.context.console;
        console.note(format!("Report: {}\n", shown(&self.out.join("report.html"))));
        if let Some(changes) = changes.filter(|_| self.context.globals.json) {
            console.note(pyrity_report::changes(changes));
        }
        let view = View { colour: console.colour(), short: self.short, changes };
        console.result(report, || view.of(report))?;
        Ok(Exit::from(&*report))
    }
}
