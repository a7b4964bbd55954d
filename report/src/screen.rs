//! Lines for a terminal. All text passes through [`plain`], so the only escapes are these styles.

use anstyle::{AnsiColor, Style};
use pyrity_verdict::{Status, grouped};

use crate::text::plain;

pub(crate) const PLAIN: Style = Style::new();
pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default();
pub(crate) const BAD: Style = AnsiColor::Red.on_default();
pub(crate) const WARN: Style = AnsiColor::Yellow.on_default();

pub(crate) fn style_of(status: Status) -> Style {
    match status {
        Status::Matched => GOOD,
        Status::Diverged => BAD,
        Status::Partial | Status::NotRun => WARN,
    }
}

pub(crate) struct Screen {
    text: String,
    colour: bool,
    /// The most items of any list.
    room: usize,
}

impl Screen {
    pub fn new(colour: bool) -> Self {
        Self { text: String::new(), colour, room: usize::MAX }
    }

    /// Shows at most this many items of any list.
    pub fn with_room(self, room: usize) -> Self {
        Self { room, ..self }
    }

    /// How many items to show of a list that has room for `most`.
    pub fn room(&self, most: usize) -> usize {
        most.min(self.room)
    }

    pub fn spans(&mut self, spans: &[(Style, &str)]) {
        for &(style, text) in spans.iter().filter(|(_, text)| !text.is_empty()) {
            let style = if self.colour { style } else { PLAIN };
            self.text += &format!("{style}{}{style:#}", plain(text));
        }
        self.text.truncate(self.text.trim_end_matches(' ').len());
        self.text.push('\n');
    }

    pub fn line(&mut self, style: Style, text: &str) {
        self.spans(&[(style, text)]);
    }

    /// Starts a paragraph.
    pub fn gap(&mut self) {
        if !self.text.is_empty() && !self.text.ends_with("\n\n") {
            self.text.push('\n');
        }
    }

    /// The first `most` lines of a text, each behind `indent`.
    pub fn indented(&mut self, indent: &str, style: Style, text: &str, most: usize) {
        for line in text.lines().take(most) {
            self.spans(&[(PLAIN, indent), (style, line)]);
        }
        self.more(indent, text.lines().count().saturating_sub(most));
    }

    /// A paragraph with a heading and the first `most` items; nothing if there are no items.
    pub fn list(
        &mut self,
        style: Style,
        heading: &str,
        items: impl Iterator<Item = String>,
        most: usize,
    ) {
        let mut items = items.peekable();
        if items.peek().is_some() {
            self.gap();
            self.line(style, heading);
            for item in items.by_ref().take(self.room(most)) {
                self.spans(&[(PLAIN, "  "), (PLAIN, &item)]);
            }
            self.more("  ", items.count());
        }
    }

    pub fn more(&mut self, indent: &str, left_out: usize) {
        if left_out > 0 {
            self.line(DIM, &format!("{indent}and {} more in the report", grouped(left_out as u64)));
        }
    }

    pub fn finish(self) -> String {
        self.text
    }
}
