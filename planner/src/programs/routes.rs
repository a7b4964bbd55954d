//! The routes of a service as its source writes them. Only running it shows their whole paths.

use camino::Utf8Path;
use pyrity_corpora::service::METHODS;

use crate::SourceModule;
use crate::migration::read_plain;

/// Such as `GET /orders/{id}`, for the package of the module in which a service starts.
pub fn written_routes(
    root: &Utf8Path,
    start: &SourceModule,
    modules: &[SourceModule],
) -> Vec<String> {
    let top = |module: &SourceModule| module.name.split('.').next().map(String::from);
    let near =
        modules.iter().filter(|module| top(module) == top(start) || module.name.ends_with(".urls"));
    near.filter_map(|module| read_plain(root, &module.path))
        .flat_map(|text| in_file(&text))
        .collect()
}

fn first_text(code: &str) -> Option<&str> {
    let quoted = code.trim_start().trim_start_matches('r');
    let quote = quoted.chars().next().filter(|char| matches!(char, '"' | '\''))?;
    Some(quoted[1..].split_once(quote)?.0)
}

fn in_file(text: &str) -> Vec<String> {
    let prefix_of = |router: &str| {
        let made = text.split_once(&format!("\n{router} = "))?.1.split(")\n").next()?;
        first_text(made.split_once("prefix=")?.1)
    };
    let mut routes = Vec::new();
    for (at, _) in text.match_indices('(') {
        let callee = text[..at].rsplit('\n').next().unwrap_or_default().trim_start();
        let Some(path) = first_text(&text[at + 1..]) else { continue };
        let arguments = text[at..].split(")\n").next().unwrap_or_default();
        match callee.strip_prefix('@').and_then(|callee| callee.rsplit_once('.')) {
            Some((router, verb)) => {
                let is_listed = |method: &str| {
                    arguments.contains(method)
                        || (method == "GET" && !arguments.contains("methods"))
                };
                let methods = METHODS.iter().filter(|it| {
                    it.eq_ignore_ascii_case(verb) || (verb.ends_with("route") && is_listed(it))
                });
                routes.extend(methods.map(|method| {
                    format!("{method} {}{path}", prefix_of(router).unwrap_or_default())
                }));
            }
            None if matches!(callee, "path" | "re_path")
                && !arguments.split('\n').next().is_some_and(|it| it.contains("include(")) =>
            {
                routes.push(format!("/{path}"))
            }
            None => {}
        }
    }
    routes
}
