//! What a goal asks for, read by its verbs, languages and names.

use super::language;

#[rustfmt::skip]
const MOVES: &[&str] = &[
    "rewrite", "port", "migrate", "translate", "convert", "reimplement", "re-implement", "transpile", "move",
    "replace", "switch", "rewriting", "porting", "migrating", "migration",
];
const REMOVES: &[&str] = &["remove", "delete", "drop", "destroy", "decommission", "retire"];
const REPLACES: &[&str] = &["replace", "recreate", "rename", "swap"];
#[rustfmt::skip]
const CHANGES: &[&str] = &[
    "add", "fix", "change", "modify", "update", "upgrade", "refactor", "extend", "improve", "raise", "increase",
    "lower", "reduce", "bump", "optimize", "optimise", "speed", "split", "scale", "resize", "enable", "disable", "keep",
];
const EXCEPTS: &[&str] = &["except", "excluding", "without", "not"];
const TOWARDS: &[&str] = &["to", "into", "in", "with", "using", "as", "by"];
#[rustfmt::skip]
const FILLERS: &[&str] = &[
    "a", "an", "the", "this", "that", "these", "our", "my", "its", "it", "all", "whole", "entire", "everything", "and",
    "or", "but", "of", "for", "on", "at", "from", "so", "is", "be", "we", "i", "up", "over", "please", "want", "need",
    "should", "make", "build", "create", "write", "new", "existing", "legacy", "old", "idiomatic", "safe", "only",
    "repo", "repository", "project", "package", "packages", "module", "modules", "library", "code", "codebase", "source",
    "file", "files", "function", "functions", "class", "crate",
];
/// Words that mean the whole project unless something in it has that name.
const WHOLES: &[&str] = &["service", "app", "application", "backend", "tool", "system", "logic"];

#[derive(Debug, Default, PartialEq)]
pub(super) struct Goal {
    /// The language that it starts from.
    pub source: Option<&'static str>,
    /// The language that it wants code in.
    pub target: Option<&'static str>,
    /// Whether it asks to carry existing code over.
    pub moves: bool,
    /// Whether it speaks of code that must exist already.
    pub needs_baseline: bool,
    pub names: Vec<Name>,
}

/// A word that may name a module, file, symbol or resource.
#[derive(Debug, PartialEq)]
pub(super) struct Name {
    pub text: String,
    /// What the nearest verb before it does.
    pub action: Action,
    /// Quoted, or shaped like a path or an identifier, so it is no mere word.
    pub is_code: bool,
    /// Whether it says what is to be moved, as `payments` does in "port payments to Rust".
    pub is_subject: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    Change,
    Replace,
    Remove,
    Except,
}

impl Goal {
    pub fn parse(text: &str) -> Self {
        let mut goal = Self::default();
        let (mut action, mut before) = (Action::Change, String::new());
        for raw in text.split(|char: char| char.is_whitespace() || ",;()".contains(char)) {
            let quoted = raw.starts_with(['`', '"', '\'']);
            let bare = raw.trim_end_matches(['.', ':', '!', '?', '`', '"', '\'']);
            let bare = bare.trim_start_matches(['`', '"', '\'']).trim_end_matches("'s");
            let word = bare.to_lowercase();
            if word.is_empty() {
                continue;
            }
            let is = |words: &[&str]| !quoted && words.contains(&word.as_str());
            let is_noun = word == "port" && (goal.needs_baseline || before == "the");
            if let Some(language) = named_language(bare, &word, &before).filter(|_| !quoted) {
                goal.mention(language, &before);
            } else if (is(MOVES) && !is_noun) || is(REMOVES) || is(REPLACES) || is(CHANGES) {
                goal.moves |= is(MOVES);
                goal.needs_baseline = true;
                action = match (is(REMOVES), is(REPLACES)) {
                    (true, _) => Action::Remove,
                    (_, true) => Action::Replace,
                    _ => Action::Change,
                };
            } else if is(EXCEPTS) {
                action = Action::Except;
            } else if is(TOWARDS) || is(&["from"]) {
                // In "remove the cache from api", api is only changed.
                action = if action == Action::Except { action } else { Action::Change };
            } else if !is(FILLERS) {
                goal.names.push(Name {
                    text: bare.trim_start_matches("./").trim_end_matches('/').to_owned(),
                    action,
                    is_code: quoted || looks_like_code(bare),
                    is_subject: goal.moves && goal.target.is_none() && !is(WHOLES),
                });
            }
            before = word;
        }
        goal.moves |= goal.source.is_some() && goal.target.is_some();
        goal.needs_baseline |= goal.moves;
        goal
    }

    fn mention(&mut self, language: &'static str, before: &str) {
        if before == "from" {
            self.source = Some(language);
        } else if TOWARDS.contains(&before) {
            // In "port the Python code to Rust", the first language turns out to be the source.
            let earlier = self.target.replace(language);
            self.source = self.source.or(earlier.filter(|earlier| *earlier != language));
        } else if self.moves && self.source.is_none() && language == language::PYTHON {
            self.source = Some(language);
        } else {
            self.target = self.target.or(Some(language));
        }
    }
}

/// `go`, `c` and `swift` are languages only where they are written or placed like one.
fn named_language(written: &str, word: &str, before: &str) -> Option<&'static str> {
    let is_plain_word = matches!(word, "go" | "c" | "swift");
    let placed = matches!(before, "from" | "in" | "into" | "to");
    let capital = written != word && !before.is_empty();
    language::of_word(word).filter(|_| !is_plain_word || placed || capital)
}

fn looks_like_code(word: &str) -> bool {
    let has_inner_capital = word.chars().skip(1).any(char::is_uppercase);
    let has_lower = word.chars().any(char::is_lowercase);
    has_lower && (word.contains(['/', '.', '_']) || (has_inner_capital && word.len() > 8))
}
