//! The entries of `[errors]` that name nothing in the port, as they do after a rename.

use std::collections::BTreeSet;

use pyrity_corpora::Port;

use crate::Report;

impl Report {
    /// An error of another crate may be absent from the port's source, so an entry that some call
    /// answered with is known too. A shard has seen too few calls to tell.
    pub fn note_unknown_errors(&mut self, port: &dyn Port) {
        if self.evidence.is_some() {
            return;
        }
        let answers = Vec::from_iter(self.functions().flat_map(|function| &function.error_pairs));
        let is_unknown = |entry: &&String| {
            !matches!(entry.as_str(), "Err" | "None" | "panic" | "exit")
                && !port.has_name(entry)
                && !answers.iter().any(|pair| pair.port.borrowed().is_allowed_by(entry))
        };
        let maps = self.terms.functions.values().chain([&self.terms.default]);
        let entries = maps.flat_map(|rules| rules.errors.values().flatten());
        let unknown: BTreeSet<_> = entries.filter(is_unknown).cloned().collect();
        if !unknown.is_empty() {
            let names = Vec::from_iter(unknown.iter().map(|entry| format!("`{entry}`"))).join(", ");
            self.extras.notes.push(format!(
                "[errors] names what is in neither the port's source nor its answers: {names}. After a \
                 rename, the new name counts as a wrong error; `pyrity suggest` mends the lines."
            ));
        }
        self.extras.unknown_errors = unknown;
    }
}
