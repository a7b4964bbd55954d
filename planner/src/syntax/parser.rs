//! Calls the parser, within a budget.

use std::cell::RefCell;
use std::ops::ControlFlow;

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

/// What bounds time and memory, since a table of small numbers has many times the tokens of code of
/// its size. A token takes about three steps.
pub const MAX_STEPS: usize = 3_000_000;
/// How often the parser reports its progress.
const STEPS_PER_REPORT: usize = 100;

/// `None` if the text takes more than [`MAX_STEPS`].
pub fn parse(text: &str) -> Option<Tree> {
    thread_local! {
        static PARSER: RefCell<Parser> = RefCell::new({
            let mut parser = Parser::new();
            let python = tree_sitter_python::LANGUAGE.into();
            parser.set_language(&python).expect("the grammar is built for this tree-sitter");
            parser
        });
    }
    let mut steps = 0;
    let mut count = |_: &ParseState| {
        steps += STEPS_PER_REPORT;
        if steps > MAX_STEPS { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let options = ParseOptions::new().progress_callback(&mut count);
    let mut rest = |start, _| text.as_bytes().get(start..).unwrap_or_default();
    PARSER.with_borrow_mut(|parser| {
        let tree = parser.parse_with_options(&mut rest, None, Some(options));
        // Else the next text would be taken for the rest of one that was given up.
        parser.reset();
        tree
    })
}
