//! Works around the grammar's belief that indentation matters inside brackets.

/// The text with each line that continues a bracket indented like its statement. Lines and their
/// meaning stay as they are. `None` if nothing changes.
pub fn indent_continuations(text: &str) -> Option<String> {
    let mut mended = String::with_capacity(text.len());
    let mut state = State::default();
    let mut indent = "";
    for line in text.split_inclusive('\n') {
        match state {
            State { quote: Some(_), .. } => {}
            State { depth: 0, .. } => {
                indent = &line
                    [..(line.len() - line.trim_start_matches([' ', '\t']).len()).min(MAX_INDENT)]
            }
            _ if !line.starts_with(indent) => mended.push_str(indent),
            _ => {}
        }
        mended.push_str(line);
        state.read(line.as_bytes());
    }
    (mended.len() > text.len()).then_some(mended)
}

const MAX_INDENT: usize = 200;

#[derive(Clone, Copy, Default)]
struct State {
    depth: usize,
    /// What ends the string that is open.
    quote: Option<&'static [u8]>,
}

impl State {
    fn read(&mut self, mut rest: &[u8]) {
        const QUOTES: [&[u8]; 4] = [b"\"\"\"", b"'''", b"\"", b"'"];
        while let Some(&byte) = rest.first() {
            let mut length = 1;
            match (self.quote, byte) {
                (Some(_), b'\\') => length = 2,
                (Some(quote), _) if rest.starts_with(quote) => {
                    (self.quote, length) = (None, quote.len())
                }
                (None, b'#') => return,
                (None, b'(' | b'[' | b'{') => self.depth += 1,
                (None, b')' | b']' | b'}') => self.depth = self.depth.saturating_sub(1),
                (None, b'"' | b'\'') => {
                    self.quote = QUOTES.into_iter().find(|quote| rest.starts_with(quote));
                    length = self.quote.map_or(1, <[u8]>::len);
                }
                _ => {}
            }
            rest = rest.get(length..).unwrap_or_default();
        }
    }
}
