//! Other values for the variables and files that a server reads as it starts.
//!
//! Each is of the same sort as the usual one, since a server that does not start shows nothing.

use pyrity_corpora::{Input, Node, Reply, Touch, Value, World};

use super::Maker;
use super::worlds::{spellings, varied_name};
use crate::world::is_varied;

/// Each word is tried in place of the other. The first pair that has a word counts.
const OPPOSITES: [(&str, &str); 10] = [
    ("*", OTHER_HOST),
    ("true", "false"),
    ("yes", "no"),
    ("on", "off"),
    ("info", "error"),
    ("debug", "error"),
    ("warning", "error"),
    ("production", "development"),
    ("utc", "Europe/Berlin"),
    ("hs256", "hs512"),
];
const OTHER_HOST: &str = "other.example";
/// So many of the words that follow a variable's name in the source may be what it is compared with.
const NEIGHBOURS: usize = 3;
/// So many variables are each set by a `.env` file.
const MOST_ASSIGNMENTS: usize = 4;

impl Maker<'_> {
    /// Whether other values can be made for something that a server has used as it started.
    pub(super) fn is_setting(&self, touch: &Touch) -> bool {
        match touch {
            // A library of the port reads variables too. Its source names its own.
            Touch::Setting { name, usual } => {
                self.may_vary(name)
                    && name != "PORT"
                    && (usual.is_some() || self.dictionary.words.contains(name))
            }
            Touch::File(path) => {
                varied_name(path).is_some_and(|it| self.usual_content(&self.base, &it).is_some())
            }
            Touch::Missing(name) => !self.contents_for(name).is_empty(),
            Touch::Listing(_) => true,
            _ => false,
        }
    }

    pub(super) fn with_other_settings(&mut self, input: &Input, touch: &Touch) -> Vec<Input> {
        let whole = self.whole(input);
        let layers = match touch {
            Touch::Setting { name, usual: Some(usual) } => self.other_values(&whole, name, usual),
            Touch::Setting { name, usual: None } => vec![variable(name, Value::str("1"))],
            Touch::File(path) => self.other_files(&whole, path).unwrap_or_default(),
            Touch::Missing(name) => {
                self.contents_for(name).into_iter().map(|it| file(name, Node::file(it))).collect()
            }
            _ => return self.world_traps(input, touch),
        };
        let inputs = layers.iter().map(|layer| self.with_layer(input, layer));
        inputs.map(|it| self.with_the_new_secret(&it, touch).unwrap_or(it)).collect()
    }

    /// Where the requests show a variable's usual value, as they do a token, they show its new one.
    fn with_the_new_secret(&self, input: &Input, touch: &Touch) -> Option<Input> {
        let Touch::Setting { name, usual: Some(usual) } = touch else { return None };
        let Value::Str(new) = input.world.env.get(name)? else { return None };
        let (service_name, service) =
            self.api.service_of(input.entry()).filter(|_| *new == masked(usual))?;
        let renewed = |text: &str| {
            let start = text.strip_suffix(usual.as_str())?;
            (start.is_empty() || start.ends_with(' ')).then(|| format!("{start}{new}"))
        };
        let mut requests = input.requests();
        for request in requests.iter_mut().filter(|it| !it.is_shutdown()) {
            for (header, value) in &service.headers {
                let is_its_own = request.headers.iter().any(|it| it.0.eq_ignore_ascii_case(header));
                if !is_its_own && renewed(value).is_some() {
                    request.headers.push((header.clone(), Some(value.clone())));
                }
            }
            for text in request.texts_mut() {
                *text = renewed(text).unwrap_or(std::mem::take(text));
            }
        }
        Some(service.input(service_name, &requests).in_world(input.world.clone()))
    }

    fn other_values(&self, world: &World, name: &str, usual: &str) -> Vec<World> {
        let is_a_name = |word: &&String| word.contains('_') && **word == word.to_uppercase();
        let following = self.dictionary.words.iter().skip_while(|word| *word != name).skip(1);
        let neighbours = Vec::from_iter(
            following.take(NEIGHBOURS).take_while(|word| !is_a_name(word) && !word.contains('\0')),
        );
        let with = |text: &str| variable(name, Value::str(text));
        let mut layers = Vec::new();
        if usual.is_empty() {
            // The default may stand after an `or`.
            layers.extend(neighbours.iter().take(1).flat_map(|it| alike(world, name, it)));
            layers.extend(["7", "true"].map(with));
        } else {
            layers.extend(alike(world, name, usual));
        }
        if usual.chars().all(char::is_alphabetic) {
            let words = neighbours.iter().filter(|it| it.chars().all(char::is_alphanumeric));
            layers.extend(words.filter(|it| **it != usual).map(|it| with(it)));
        }
        let services = self.api.programs.values().filter_map(|it| it.service.as_ref());
        let compared = services.filter_map(|it| it.words.get(name)).flatten();
        layers.extend(compared.filter(|it| *it != usual).map(|it| with(it)));
        layers.extend(world.env.contains_key(name).then(|| variable(name, Value::None)));
        layers
    }

    fn other_files(&self, world: &World, path: &str) -> Option<Vec<World>> {
        let name = varied_name(path)?;
        let usual = self.usual_content(world, &name)?;
        let edited = str::from_utf8(&usual).into_iter();
        let edited = edited.flat_map(|text| [with_other_numbers(text), with_other_words(text)]);
        let small =
            spellings(&usual).into_iter().filter(|it| it.as_bytes().len() < usual.len() * 2);
        let nodes = edited.map(Value::Str).chain(small).map(Node::file).chain([Node::Absent]);
        let others = nodes.filter(|node| world.files.get(&name) != Some(node));
        Some(others.map(|node| file(&name, node)).collect())
    }

    /// For a file that is not there. An empty one shows what the server does because it is there, but
    /// not how it reads it: see [`Touch::Opened`].
    fn contents_for(&self, name: &str) -> Vec<Value> {
        if !is_varied(name) {
            return Vec::new();
        }
        if let Some(written) = self.usual_content(&self.base, name) {
            return vec![Value::content(written)];
        }
        let assignments = self.experience.tours.variables().filter_map(|(name, usual)| {
            let layer = self.other_values(&self.base, name, usual).into_iter().next()?;
            let text = str::from_utf8(layer.env.get(name)?.as_bytes()).ok()?;
            Some(Value::Str(format!("{name}={text}\n")))
        });
        let assignments = assignments.take(MOST_ASSIGNMENTS).filter(|_| name.ends_with(".env"));
        assignments.chain([Value::str("")]).collect()
    }
}

fn file(name: &str, node: Node) -> World {
    World { files: [(name.into(), node)].into(), ..World::default() }
}

fn variable(name: &str, value: Value) -> World {
    World { env: [(name.into(), value)].into(), ..World::default() }
}

/// The variable with other values of the sort of this one. The replies of a host and the files at a path
/// move with it.
fn alike(world: &World, name: &str, usual: &str) -> Vec<World> {
    let with = |text: String| variable(name, Value::Str(text));
    if let Ok(number) = usual.parse::<i64>() {
        // A small bound shows on few and short values. A low port is not the server's to take.
        let small = (!name.ends_with("PORT")).then_some(i64::from(number != 1));
        let numbers = small.into_iter().chain([number.saturating_add(7)]);
        return numbers.map(|it| with(it.to_string())).collect();
    }
    if let Some(opposite) = opposite(usual) {
        return vec![with(opposite)];
    }
    if let Ok(number) = usual.parse::<f64>() {
        return vec![with((number / 2.0 + 0.125).to_string())];
    }
    let is_a_url = usual.starts_with("http://") || usual.starts_with("https://");
    let part = match is_a_url {
        true => usual.split('/').nth(2).and_then(|it| it.rsplit('@').next()),
        false => usual.trim_end_matches('/').rsplit('/').next(),
    };
    let Some(part) = part.filter(|it| !it.is_empty()) else { return Vec::new() };
    let path = usual.strip_prefix("sqlite:///").unwrap_or(usual).trim_end_matches('/');
    let path = World::name_of(path).unwrap_or_else(|| path.trim_start_matches("./").into());
    let within = Vec::from_iter(world.files.iter().filter_map(|(name, node)| {
        let rest = name.strip_prefix(&path).filter(|it| it.is_empty() || it.starts_with('/'))?;
        Some((name, rest, node))
    }));
    if within.is_empty() && !usual.contains(['/', '.']) {
        return Vec::from_iter(Some(masked(usual)).filter(|it| it != usual).map(with));
    }
    let new = if is_a_url { OTHER_HOST.into() } else { format!("other-{part}") };
    let moved = |text: &str| {
        let at = if is_a_url { text.find(part) } else { text.rfind(part) };
        at.map_or(text.into(), |at| [&text[..at], &new, &text[at + part.len()..]].concat())
    };
    let mut layer = with(moved(usual));
    for (name, rest, node) in within {
        layer.files.extend([(name.clone(), Node::Absent), (moved(&path) + rest, node.clone())]);
    }
    let replies = world.replies.iter().filter(|it| it.to.contains(&format!("://{part}")));
    layer.replies.extend(replies.map(|it| Reply { to: moved(&it.to), ..it.clone() }));
    vec![layer]
}

/// In the same case.
fn opposite(word: &str) -> Option<String> {
    let mut pairs = OPPOSITES.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]);
    let (known, other) = pairs.find(|(known, _)| known.eq_ignore_ascii_case(word))?;
    Some(match () {
        () if word == known || other.contains('/') => other.into(),
        () if word == word.to_uppercase() => other.to_uppercase(),
        () => other[..1].to_uppercase() + &other[1..],
    })
}

/// A text of the same length and the same kinds of characters, which gives no secret away.
fn masked(text: &str) -> String {
    let other = |char: char| match char {
        'a' => 'b',
        'A' => 'B',
        '1' => '2',
        _ if char.is_ascii_digit() => '1',
        _ if char.is_ascii_lowercase() => 'a',
        _ if char.is_ascii_uppercase() => 'A',
        _ => char,
    };
    text.chars().map(other).collect()
}

/// The last digit of each number changes, but not in a word such as `utf8`.
fn with_other_numbers(text: &str) -> String {
    let other = |word: &str| {
        let digits = word.trim_end_matches(|char: char| !char.is_alphanumeric());
        match digits.parse::<u64>() {
            Ok(number) => {
                let (head, last) = (&digits[..digits.len() - 1], number % 10 % 9 + 1);
                format!("{head}{last}{}", &word[digits.len()..])
            }
            Err(_) => word.into(),
        }
    };
    text.split_inclusive(|char: char| !char.is_alphanumeric()).map(other).collect()
}

/// Each word that ends a line or a quoted value gets another letter. Keys and flags stay as they are.
fn with_other_words(text: &str) -> String {
    let mut other = String::new();
    for (at, char) in text.char_indices() {
        other.push(char);
        let rest = &text[at + char.len_utf8()..];
        let is_a_value = match rest.strip_prefix('"') {
            Some(after) => !after.trim_start().starts_with([':', '=']),
            None => rest.is_empty() || rest.starts_with(['\n', '\r']),
        };
        let is_a_flag = ["true", "false", "null"].iter().any(|it| other.ends_with(it));
        other.extend((char.is_alphabetic() && is_a_value && !is_a_flag).then_some('x'));
    }
    other
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn another_value_is_of_the_same_sort() {
        let rows: [(&str, &[&str]); 8] = [
            ("30", &["1", "37"]),
            ("0.5", &["0.375"]),
            ("False", &["True"]),
            ("INFO", &["ERROR"]),
            ("k3-Tea", &["a1-Aab"]),
            ("https://u:p@pay.example:8443/v1", &["https://u:p@other.example/v1"]),
            ("sqlite:///var/shop.db", &["sqlite:///var/other-shop.db"]),
            ("uploads/", &["other-uploads/"]),
        ];
        for (usual, others) in rows {
            let wanted = Vec::from_iter(others.iter().map(|&it| variable("A", Value::str(it))));
            assert_eq!(alike(&World::default(), "A", usual), wanted);
        }
    }

    #[test]
    fn files_and_replies_move_with_the_variable_that_names_them() {
        let (file, reply) =
            (Node::file(Value::str("1")), |to: &str| Reply { to: to.into(), ..Reply::default() });
        let world = World {
            files: [("data/a".into(), file.clone()), ("database".into(), Node::Folder)].into(),
            replies: vec![reply("GET https://pay.example/*"), reply("GET https://b.example/")],
            ..World::default()
        };
        let files = [("data/a".into(), Node::Absent), ("other-data/a".into(), file)];
        assert_eq!(alike(&world, "A", "data")[0].files, files.into());
        let replies = [reply("GET https://other.example/*")];
        assert_eq!(alike(&world, "A", "https://pay.example")[0].replies, replies);
    }

    #[test]
    fn a_file_keeps_its_keys_and_its_syntax() {
        let json = r#"{"utf8": 19, "name": "tea", "on": true}"#;
        assert_eq!(with_other_numbers(json), r#"{"utf8": 11, "name": "tea", "on": true}"#);
        assert_eq!(with_other_words(json), r#"{"utf8": 19, "name": "teax", "on": true}"#);
        assert_eq!(with_other_words("[a]\nb = c\nd = true\n"), "[a]\nb = cx\nd = true\n");
    }
}
