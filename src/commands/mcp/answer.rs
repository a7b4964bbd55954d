//! What a command printed, in pages that are small enough for an agent's context.

use anyhow::{Result, bail};

const PAGE_BYTES: usize = 6000;

/// Commands that an answer may name and that are no tools, with what to do in their place.
const STAND_INS: [(&str, &str); 7] = [
    ("`pyrity check PYTHON RUST`", "call `check` with `python` and `rust`; an empty crate will do"),
    ("`pyrity capture`", "call `check`, which captures too"),
    ("`pyrity verify", "call `check`, with `only` for one module"),
    ("`pyrity scaffold`", "write the crate's files yourself, with the signatures from `brief`"),
    ("`pyrity suggest --write`", "ask the person whose project this is"),
    ("`pyrity approve`", "ask the person whose project this is"),
    ("more in the report", "call `show` with a module's name"),
];

#[derive(Clone)]
pub struct Answer {
    pub text: String,
    /// Whether there is no result. A gate that fails is one.
    pub is_error: bool,
}

impl Answer {
    /// Each page of several says how to get the next. `number` counts from 1.
    pub fn page(&self, number: usize, tool: &str) -> Result<String> {
        let pages = pages(self.text.trim());
        let (count, Some(page)) = (pages.len(), pages.get(number - 1)) else {
            bail!("there is no page {number}; the last is {}", pages.len());
        };
        let named = STAND_INS.iter().filter(|(words, _)| page.contains(words));
        let notes = named.map(|(words, way)| format!("\n[For {}, {way}.]", words.replace('`', "")));
        let notes: String = notes.collect();
        let page = page.trim_end();
        if number == count {
            return Ok(format!("{page}\n{notes}").trim_end().to_owned());
        }
        // A verdict stands on the last line, and must not be missed.
        let last = self.text.trim().lines().next_back().filter(|_| tool == "check" && number == 1);
        let verdict = last.map(|line| format!("\n…\n{}", &line[..line.floor_char_boundary(400)]));
        Ok(format!(
            "{page}{}\n{notes}\n[Page {number} of {count}. For more, call `{tool}` again with the same arguments and \"page\": {}.]",
            verdict.unwrap_or_default(),
            number + 1
        ))
    }
}

/// Cut between paragraphs where one ends late in the page, and else between lines.
fn pages(mut text: &str) -> Vec<&str> {
    let mut pages = Vec::new();
    while text.len() > PAGE_BYTES {
        let most = &text[..text.floor_char_boundary(PAGE_BYTES)];
        let late = |end: &str| most.rfind(end).filter(|at| *at > PAGE_BYTES / 2);
        let (page, rest) = text.split_at(late("\n\n").or(late("\n")).unwrap_or(most.len()));
        pages.push(page);
        text = rest.trim_start_matches('\n');
    }
    pages.push(text);
    pages
}
