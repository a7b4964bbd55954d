//! The baseline of the benchmark of `plan`: parses every Python file under a folder, and no more.

use rayon::prelude::*;
use tree_sitter::Parser;

fn main() {
    let root = std::env::args().nth(1).expect("usage: bare_parse FOLDER");
    let entries = ignore::WalkBuilder::new(root).standard_filters(false).build().flatten();
    let files: Vec<_> =
        entries.filter(|entry| entry.path().extension().is_some_and(|it| it == "py")).collect();
    let parser = || {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_python::LANGUAGE.into()).expect("the grammar fits");
        parser
    };
    let parsed = files.par_iter().map_init(parser, |parser, file| {
        parser.parse(std::fs::read(file.path()).ok()?, None).map(drop)
    });
    println!("{} files", parsed.flatten().count());
}
