//! The `curl` script that repeats the requests of a finding outside pyrity.

use pyrity_corpora::program::quote;
use pyrity_corpora::service::{Body, Reference, Request, Service, substitute, to_json};
use pyrity_corpora::{Input, is_invisible};

const HEAD: &str = r#"#!/usr/bin/env bash
# Start one side's server on a new database, and give it the address: bash repeat.sh http://localhost:8000
at=$1; cd "$(mktemp -d)" || exit
send() { n=$1; shift; curl -gs -D "$n.head" -o "$n" "$@"; head -1 "$n.head"; cat "$n"; echo; }
"#;
/// For a script that has references. Like pyrity, it also takes an id from the end of `Location`.
const LOOK_UP: &str = r#"get() { jq -er "$2" "$1" 2>/dev/null || sed -n "s#^${3:-location:.*/}\([^;/[:space:]]*\).*#\1#Ip" "$1.head"; }
"#;
/// No text of a request that is shown holds it, since it is no character.
const MARK: char = '\u{ffff}';

pub(crate) fn script(service: &Service, input: &Input) -> String {
    let requests = input.requests();
    let mut text = String::from(HEAD);
    if requests.iter().any(|request| !request.references().is_empty()) {
        text += LOOK_UP;
    }
    if !input.world.is_empty() {
        text += &format!(
            "# It needs a world where {}\n",
            input.world.to_string().replace(is_invisible, " ")
        );
    }
    // A lifetime may start with any request, so where time matters each comes at its instant.
    let is_timed = requests.iter().any(|request| !request.after.is_zero());
    for (request, number) in requests.iter().zip(1..) {
        let gap = request.gap(&requests[..number]).as_secs_f64();
        if request.is_shutdown() {
            text += "# Now send the server SIGTERM, and look at what it leaves.\n";
            continue;
        }
        let mut request = request.clone();
        // curl can drop only the cookies that end with the browser.
        let is_reopened =
            request.headers.iter().flat_map(|it| &it.1).any(|it| it.ends_with(".lasting_cookie"));
        if is_reopened {
            request.set_header("Cookie", None);
            text +=
                "# Of the HttpOnly cookies in `jar`, only the longest lived are to be sent now.\n";
        }
        if is_timed && gap > 0.0 {
            text += &format!("sleep {gap} # or move the server's clock on\n");
        }
        let mut words = vec![format!(
            "send {number} -X {} \"$at\"{}",
            quote(request.method.as_bytes()),
            word(&request.target(), false)
        )];
        let has =
            |name: &str| request.headers.iter().any(|(own, _)| own.eq_ignore_ascii_case(name));
        let configured = service
            .headers
            .iter()
            .filter(|(name, _)| !has(name))
            .map(|(name, it)| (name, Some(it)));
        for (name, value) in
            configured.chain(request.headers.iter().map(|(name, it)| (name, it.as_ref())))
        {
            let line = value.map_or(format!("{name}:"), |value| {
                if value.is_empty() { format!("{name};") } else { format!("{name}: {value}") }
            });
            words.push(format!("-H {}", word(&line, false)));
        }
        words.extend((requests.len() > 1 && !has("cookie")).then(|| "-b jar -c jar".into()));
        words.extend(is_reopened.then(|| "-j".into()));
        words.extend(match &request.body {
            Body::None => None,
            Body::Json(json) if has("content-type") => {
                Some(format!("--data-raw {}", word(&to_json(json), true)))
            }
            Body::Json(json) => Some(format!("--json {}", word(&to_json(json), true))),
            Body::Form(pairs) => {
                Some(format!("--data-raw {}", word(&Request::joined(pairs), false)))
            }
            Body::Raw(content) => Some(format!("--data-raw {}", quote(content.as_bytes()))),
        });
        text += &(words.join(" ") + "\n");
    }
    text
}

/// A text as one word, in which the shell looks each reference up.
fn word(text: &str, is_json: bool) -> String {
    let mut references = Vec::new();
    let marked = substitute(&text.replace(MARK, "\\uffff"), "$", |reference| {
        references.push(reference);
        MARK.into()
    });
    let mut parts: Vec<String> = marked.split(MARK).map(String::from).collect();
    let mut done = String::new();
    for (at, Reference { reply, field }) in references.iter().enumerate() {
        let keys = if field.is_empty() { ".id" } else { field }.split('.').skip(1);
        let path = String::from_iter(keys.map(|key| {
            if key.parse::<usize>().is_ok() { format!("[{key}]") } else { format!("[\"{key}\"]") }
        }));
        let in_head = match field.split('.').collect::<Vec<_>>()[..] {
            ["", "headers", name] => format!(" '{name}: *'"),
            ["", "cookies", name] => format!(" 'set-cookie: *{name}='"),
            ["", "cookie"] => " 'set-cookie: *'".into(),
            _ => String::new(),
        };
        // All of a JSON value keeps its type.
        let is_whole = is_json
            && in_head.is_empty()
            && parts[at].ends_with(": \"")
            && parts[at + 1].starts_with('"');
        let look_up = match is_whole {
            true => {
                parts[at].pop();
                parts[at + 1].remove(0);
                format!("jq '.{path}' {reply}")
            }
            false => format!("get {reply} '.{path}'{in_head}"),
        };
        done += &format!("{}\"$({look_up})\"", literal(&parts[at]));
    }
    done + &literal(&parts[references.len()])
}

fn literal(text: &str) -> String {
    if text.is_empty() { String::new() } else { quote(text.as_bytes()) }
}
