//! The terminal: the result on stdout; progress, warnings and errors on stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::ops::Deref;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use anstyle::{AnsiColor, Style};
use anyhow::{Context, Result};
use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use pyrity_verdict::grouped;
use serde::Serialize;

use crate::error::ErrorKind;

/// How often a step that is not drawn says how far it is.
const HEARTBEAT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Console {
    json: bool,
    verbose: bool,
    began: Instant,
    bars: MultiProgress,
}

/// A line of progress, which goes when it is dropped. It is drawn on a terminal; elsewhere it is
/// written out when it starts, and again as it goes on.
pub struct Step {
    bar: ProgressBar,
    label: &'static str,
    console: Console,
    /// Dropping it ends the heartbeat.
    _alive: Sender<()>,
}

impl Console {
    pub fn new(json: bool, verbose: bool) -> Self {
        Self { json, verbose, began: Instant::now(), bars: MultiProgress::new() }
    }

    /// Whether stdout shows colour.
    pub fn colour(&self) -> bool {
        anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never
    }

    /// Prints a command's result: `value` with `--json`, else `text`, which must be safe to show.
    pub fn result(&self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        if !self.json {
            return self.print(&text());
        }
        self.write(|stdout| Ok(serde_json::to_writer_pretty(stdout, value)?))
    }

    /// Prints text as it is, ending its last line.
    pub fn print(&self, text: &str) -> Result<()> {
        self.write(|stdout| stdout.write_all(text.strip_suffix('\n').unwrap_or(text).as_bytes()))
    }

    /// A reader that has gone is no error.
    fn write(&self, body: impl FnOnce(&mut BufWriter<Stdout>) -> io::Result<()>) -> Result<()> {
        let written = self.bars.suspend(|| {
            let mut stdout = BufWriter::with_capacity(1 << 16, io::stdout());
            body(&mut stdout)?;
            writeln!(stdout)?;
            stdout.flush()
        });
        match written {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot write to stdout"),
        }
    }

    pub fn note(&self, text: impl Display) {
        self.say("", Style::new(), text);
    }

    pub fn warn(&self, text: impl Display) {
        self.say("warning: ", AnsiColor::Yellow.on_default().bold(), text);
    }

    pub fn error(&self, error: &anyhow::Error) {
        let mut text = String::new();
        // Many errors spell out their cause and also name it as their source.
        for cause in error.chain().map(ToString::to_string) {
            if text.is_empty() {
                text = cause;
            } else if !text.contains(&cause) {
                text = format!("{text}: {cause}");
            }
        }
        if self.json {
            let error =
                serde_json::json!({ "error": { "kind": ErrorKind::of(error), "message": text } });
            // The same goes to stderr, so a stdout that cannot be written loses nothing.
            let _ = self.result(&error, String::new);
        }
        self.say("error: ", AnsiColor::Red.on_default().bold(), text);
    }

    fn progress(&self, text: impl Display) {
        self.note(format!("[{:6.1} s] {text}", self.began.elapsed().as_secs_f64()));
    }

    fn say(&self, label: &str, style: Style, text: impl Display) {
        let text = text.to_string();
        let lines: Vec<String> = text.lines().map(pyrity_report::plain).collect();
        let text = lines.join("\n");
        self.bars.suspend(|| {
            // Nothing can be done about a stderr that cannot be written.
            let _ = writeln!(anstream::stderr(), "{style}{label}{style:#}{text}");
        });
    }

    /// Starts a line of progress: a bar if the step has a `length`, else a spinner.
    pub fn step(&self, label: &'static str, length: Option<u64>) -> Step {
        let template = match length {
            Some(_) => "{prefix:>10.cyan.bold} [{bar:24}] {human_pos}/{human_len} {wide_msg}",
            None => "{prefix:>10.cyan.bold} {spinner} {wide_msg}",
        };
        let style = ProgressStyle::with_template(template).expect("the templates are constant");
        let bar = self.bars.add(ProgressBar::new(length.unwrap_or(0)));
        bar.set_style(style.progress_chars("=> "));
        bar.set_prefix(label);
        if self.verbose || (bar.is_hidden() && length != Some(0)) {
            self.progress(label);
        }
        let (alive, ended) = mpsc::channel();
        if bar.is_hidden() {
            let (console, bar) = (self.clone(), bar.clone());
            // Without the thread, the step is only quieter.
            let _ = thread::Builder::new().spawn(move || {
                while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                    console.progress(how_far(label, &bar));
                }
            });
        } else {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Step { bar, label, console: self.clone(), _alive: alive }
    }
}

/// `Capturing 3 of 12: billing.fees`
fn how_far(label: &str, bar: &ProgressBar) -> String {
    let count = bar.length().filter(|length| *length > 0);
    let count = count.map(|length| format!(" {} of {}", grouped(bar.position()), grouped(length)));
    let message = Some(bar.message()).filter(|it| !it.is_empty()).map(|it| format!(": {it}"));
    format!("{label}{}{}", count.unwrap_or_default(), message.unwrap_or_default())
}

impl Step {
    /// Shows what the step is working on.
    pub fn working_on(&self, text: &str) {
        self.detail(text);
        self.bar.set_message(pyrity_report::plain(text));
    }

    /// Says something of the step, with `--verbose` only.
    pub fn detail(&self, text: &str) {
        if self.console.verbose {
            self.console.progress(format_args!("{} {text}", self.label));
        }
    }
}

impl Deref for Step {
    type Target = ProgressBar;

    fn deref(&self) -> &ProgressBar {
        &self.bar
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
