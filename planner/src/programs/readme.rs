//! The runs that a README shows. Those of one block share a world.

use camino::Utf8Path;
use pyrity_corpora::Input;
use pyrity_corpora::program::{Launch, Program, Run};

use super::offered::home;
use crate::migration::read_plain;

const MOST_RUNS_OF_A_BLOCK: usize = 12;

pub(super) fn inputs(root: &Utf8Path, name: &str, program: &Program) -> Vec<Input> {
    let files = ["README.md", "README.rst", "README.txt", "README"].into_iter();
    let text: String = files.filter_map(|file| read_plain(home(root), file)).collect();
    let (mut blocks, mut is_fenced) = (vec![Vec::new()], false);
    for line in text.lines() {
        let is_fence = line.trim_start().starts_with("```");
        is_fenced ^= is_fence;
        let is_code =
            !is_fence && (is_fenced || line.is_empty() || line.starts_with([' ', '\t', '$']));
        match blocks.last_mut().filter(|_| is_code) {
            Some(block) => block.extend(runs(line, name, program)),
            None => blocks.push(Vec::new()),
        }
    }
    let blocks = blocks.iter().flat_map(|block| block.chunks(MOST_RUNS_OF_A_BLOCK));
    blocks.map(|runs| program.input(name, runs)).collect()
}

/// None for a line that needs a shell, or that is a synopsis.
fn runs(line: &str, name: &str, program: &Program) -> Vec<Run> {
    let line = line.trim().trim_start_matches("$ ");
    let line = line
        .split(" #")
        .next()
        .filter(|line| !line.contains(['$', '`', '[', '*']))
        .unwrap_or_default();
    let package = match &program.launch {
        Launch::Function(module, _) | Launch::Module(module) => {
            module.split('.').next().unwrap_or(module)
        }
        Launch::Script(_) => name,
        Launch::Application(..) => return Vec::new(),
    };
    let own = |mut run: Run| {
        let is_it = |word: &str| {
            word.rsplit('/').next().is_some_and(|file| file.trim_end_matches(".py") == name)
        };
        let skipped = match Vec::from_iter(run.words.iter().map(String::as_str))[..] {
            [first, ..] if is_it(first) => 1,
            ["python" | "python3", script, ..] if is_it(script) => 2,
            ["python" | "python3", "-m", module, ..] if module == package => 3,
            _ => return None,
        };
        run.words.drain(..skipped);
        Some(run).filter(|run| program.may_generate(run))
    };
    Run::parse_all(line).unwrap_or_default().into_iter().filter_map(own).collect()
}
