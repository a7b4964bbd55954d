//! The languages that a repository is written in and that a goal can name.

pub const PYTHON: &str = "python";
pub const RUST: &str = "rust";

/// Its name, other words for it, and its file extensions with the usual one first.
#[rustfmt::skip]
const LANGUAGES: &[(&str, &[&str], &[&str])] = &[
    (PYTHON, &["python3", "cpython"], &["py", "pyx"]),
    (RUST, &[], &["rs"]),
    ("go", &["golang"], &["go"]),
    ("typescript", &[], &["ts", "tsx"]),
    ("javascript", &["nodejs", "node.js"], &["js", "jsx", "mjs"]),
    ("java", &[], &["java"]),
    ("kotlin", &[], &["kt"]),
    ("scala", &[], &["scala"]),
    ("c", &[], &["c"]),
    ("c++", &["cpp"], &["cpp", "cc", "cxx"]),
    ("c#", &["csharp"], &["cs"]),
    ("ruby", &[], &["rb"]),
    ("php", &[], &["php"]),
    ("swift", &[], &["swift"]),
    ("elixir", &[], &["ex"]),
    ("haskell", &[], &["hs"]),
    ("zig", &[], &["zig"]),
    ("hcl", &["terraform"], &["tf"]),
];

pub(super) fn of_word(word: &str) -> Option<&'static str> {
    let mut known = LANGUAGES.iter();
    let found = known.find(|(name, words, _)| *name == word || words.contains(&word));
    found.map(|(name, ..)| *name)
}

pub(super) fn of_path(path: &str) -> Option<&'static str> {
    let (_, extension) = path.rsplit_once('.')?;
    let mut known = LANGUAGES.iter();
    let found = known.find(|(.., extensions)| extensions.contains(&extension));
    found.map(|(name, ..)| *name)
}

pub(super) fn extension(language: &str) -> &'static str {
    let found = LANGUAGES.iter().find(|(name, ..)| *name == language);
    found.map_or("rs", |(.., extensions)| extensions[0])
}
