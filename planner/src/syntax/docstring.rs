//! What a docstring tells: its summary, its doctests and the types of parameters.

use super::{Expr, Guard, Stmt, expression, statements};

pub fn summary(doc: &str) -> String {
    let is_prose = |line: &&str| !line.is_empty() && !line.starts_with([':', '>']);
    let paragraph: Vec<_> = doc.trim().lines().map(str::trim).take_while(is_prose).collect();
    paragraph.join(" ")
}

/// The statements of every `>>>` example in a text.
pub fn doctests(doc: &str) -> Vec<Stmt> {
    let mut all = Vec::new();
    let mut lines = doc.lines().map(str::trim_start).peekable();
    while let Some(line) = lines.next() {
        let Some(first) = line.strip_prefix(">>>") else { continue };
        let mut code = first.trim_start().to_owned();
        while let Some(more) = lines.next_if(|line| *line == "..." || line.starts_with("... ")) {
            code.extend(["\n", more.get(4..).unwrap_or_default()]);
        }
        let example = statements(&code).unwrap_or_default();
        match lines.peek() {
            Some(next) if next.starts_with("Traceback") => {
                all.push(Stmt::Branch(Guard::MayRaise, example))
            }
            _ => all.extend(example),
        }
    }
    all
}

/// The hints in Sphinx, Google and NumPy style.
pub fn documented(doc: &str) -> Vec<(String, Expr)> {
    let mut found = Vec::new();
    let mut in_parameters = false;
    let mut lines = doc.lines().map(str::trim).peekable();
    while let Some(line) = lines.next() {
        let is_underlined = lines.peek().is_some_and(|next| next.starts_with("---"));
        let is_label = line.ends_with(':')
            && line.starts_with(char::is_uppercase)
            && line.split(' ').count() <= 2;
        if is_underlined || is_label {
            let title = line.trim_end_matches(':').rsplit(' ').next();
            in_parameters = matches!(
                title,
                Some("Args" | "Arguments" | "Parameters" | "Params" | "Attributes")
            );
            continue;
        }
        let entry = sphinx(line).or_else(|| google_or_numpy(line).filter(|_| in_parameters));
        if let Some((names, hint)) = entry.and_then(|(names, prose)| Some((names, hint(prose)?))) {
            let names = names.split(',').map(|name| name.trim_matches([' ', '*', '\\']));
            found.extend(names.map(|name| (name.to_owned(), hint.clone())));
        }
    }
    found
}

fn sphinx(line: &str) -> Option<(&str, &str)> {
    if let Some(rest) = line.strip_prefix(":type ").or(line.strip_prefix("@type ")) {
        return rest.split_once(':');
    }
    let (head, _) = line.strip_prefix(":param ")?.split_once(':')?;
    head.rsplit_once(' ').map(|(prose, name)| (name, prose))
}

fn google_or_numpy(line: &str) -> Option<(&str, &str)> {
    let google = || {
        let (name, rest) = line.split_once('(')?;
        Some((name.trim(), rest.split_once("):")?.0))
    };
    google().filter(|(name, _)| !name.contains(' ')).or(line.split_once(" : "))
}

/// Prose such as `list of int or None, optional` as a hint.
fn hint(prose: &str) -> Option<Expr> {
    let plain = prose.replace(":class:", "").replace(":obj:", "").replace(['`', '~'], "");
    let plain = plain.split(", optional").next()?.split(", default").next()?;
    let option = |text: &str| {
        let words: Vec<_> =
            text.trim().trim_end_matches('.').split(" of ").map(type_name).collect();
        match words.as_slice() {
            ["tuple", item] => format!("tuple[{item}, ...]"),
            _ => words.join("[") + &"]".repeat(words.len() - 1),
        }
    };
    let options: Vec<_> = plain.split(" or ").map(option).collect();
    expression(&options.join(" | ")).map(|hint| match hint {
        Expr::Set(choices) => Expr::Index(Expr::Name("Literal".to_owned()).into(), choices),
        hint => hint,
    })
}

fn type_name(word: &str) -> &str {
    match word {
        "string" | "strings" | "unicode" | "text" => "str",
        "integer" | "integers" | "ints" => "int",
        "boolean" | "booleans" => "bool",
        "floats" | "number" | "numbers" => "float",
        "sequence" | "iterable" | "lists" => "list",
        "dictionary" | "mapping" => "dict",
        other => other,
    }
}
