//! Writes Markdown in which text from a repository stays text.

use pyrity_corpora::is_invisible;

pub struct Page {
    text: String,
    /// How many rows a table or a list shows.
    rows: usize,
}

impl Page {
    /// Unless `full`, long tables and lists are cut short.
    pub fn new(full: bool) -> Self {
        Self { text: String::new(), rows: if full { usize::MAX } else { 12 } }
    }

    /// Adds Markdown as a block of its own.
    pub fn block(&mut self, markdown: impl AsRef<str>) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
        self.text.push_str(markdown.as_ref().trim_end());
        self.text.push('\n');
    }

    /// Adds a heading and its items, or nothing if there are none.
    pub fn list(&mut self, heading: &str, items: impl IntoIterator<Item = String>) {
        let items = items.into_iter().map(|item| format!("- {item}"));
        self.lines(heading, String::new(), items.collect());
    }

    /// Adds a heading and its table, or nothing if there are no rows.
    pub fn table<const N: usize>(
        &mut self,
        heading: &str,
        columns: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) {
        let line = |cells: [String; N]| {
            format!("| {} |", cells.map(|cell| cell.replace('|', "\\|")).join(" | "))
        };
        let head = format!("{}\n|{}\n", line(columns.map(str::to_owned)), "---|".repeat(N));
        self.lines(heading, head, rows.into_iter().map(line).collect());
    }

    fn lines(&mut self, heading: &str, head: String, lines: Vec<String>) {
        if lines.is_empty() {
            return;
        }
        if !heading.is_empty() {
            self.block(heading);
        }
        let shown = if lines.len() > self.rows.saturating_add(4) { self.rows } else { lines.len() };
        self.block(head + &lines[..shown].join("\n"));
        if shown < lines.len() {
            self.block(format!("… and {} more; `--full` shows them.", number(lines.len() - shown)));
        }
    }

    /// Adds source code, in a fence that it cannot close.
    pub fn fenced(&mut self, language: &str, source: &str) {
        let fence = "`".repeat(longest_ticks(source).max(2) + 1);
        let lines: Vec<String> = source
            .lines()
            .map(|line| line.split('\t').map(visible).collect::<Vec<_>>().join("\t"))
            .collect();
        self.block(format!("{fence}{language}\n{}\n{fence}", lines.join("\n")));
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// Any text as a code span.
pub fn code(text: &str) -> String {
    let ticks = "`".repeat(longest_ticks(text) + 1);
    let space = if ticks.len() > 1 || text.is_empty() { " " } else { "" };
    format!("{ticks}{space}{}{space}{ticks}", visible(text))
}

/// Any text as prose.
pub fn text(text: &str) -> String {
    let escaped = |char| ("\\`*[]<>&".contains(char).then_some('\\')).into_iter().chain([char]);
    visible(text).chars().flat_map(escaped).collect()
}

pub fn place(path: &str, line: u32) -> String {
    code(&format!("{path}:{line}"))
}

/// The first few names as code spans, and how many more there are.
pub fn some<T: AsRef<str>>(names: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 3;
    let mut names = names.into_iter();
    let shown: Vec<String> = names.by_ref().take(SHOWN).map(|name| code(name.as_ref())).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {} more", shown.join(", "), number(more)),
    }
}

/// Such as `1 module` and `1,200 modules`.
pub fn count(amount: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(amount), if amount == 1 { "" } else { "s" })
}

pub fn number(amount: usize) -> String {
    match amount / 1000 {
        0 => amount.to_string(),
        thousands => format!("{},{:03}", number(thousands), amount % 1000),
    }
}

fn longest_ticks(text: &str) -> usize {
    text.split(|char| char != '`').map(str::len).max().unwrap_or(0)
}

/// The text on one line, with the characters that cannot be seen spelled out.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for char in text.chars() {
        match char.is_control() || is_invisible(char) {
            true => shown.extend(char.escape_default()),
            false => shown.push(char),
        }
    }
    shown
}
