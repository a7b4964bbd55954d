//! Variants of an input's world, in the parts that its calls were seen to use.

use jiff::Timestamp;
use pyrity_corpora::{Input, Node, Outcome, Reply, Touch, Type, Value, World};

use super::{Maker, pick};

/// The ends of a month and a year, a leap day, both changes of summer time, and a time past 2038.
pub(super) const INSTANTS: [&str; 7] = [
    "2027-01-31T23:30:00Z",
    "2027-07-04T02:15:09.875Z",
    "2027-12-31T23:59:59.5Z",
    "2028-02-29T12:00:00Z",
    "2027-03-28T00:59:59Z",
    "2027-11-07T05:30:00Z",
    "2040-06-02T17:45:30.25Z",
];
const ZONES: [&str; 5] =
    ["Europe/Berlin", "America/New_York", "Asia/Kolkata", "Pacific/Auckland", "America/St_Johns"];
const TEXTS: [&str; 8] = ["", "1", "0", "a", "true", "7", " a ", "é"];
const STATUSES: [u16; 8] = [429, 500, 404, 0, 503, 401, 400, 201];
/// Larger data is given as it is.
const LARGEST_VARIED: usize = 32 << 10;
/// Of so many files that calls have written, and of this size at most, the content is kept.
const MOST_KEPT: usize = 16;
const LARGEST_KEPT: usize = 400;
/// Libraries read these for their own sake.
const FOREIGN_FILES: [&str; 6] = ["netrc", ".pgpass", "-journal", "-wal", "-shm", ".pyc"];

/// The name of a file that is worth varying. One that a call has made up for itself is not.
pub fn varied_name(path: &str) -> Option<String> {
    let name = World::name_of(path).filter(|name| World::path_of(name).is_some())?;
    let last = name.rsplit('/').next()?;
    let is_made_up = last.trim_start_matches('.').starts_with("tmp") && last.len() >= 9
        || last.split(|char: char| !char.is_ascii_hexdigit()).any(|run| run.len() >= 12);
    (!is_made_up
        && !name.starts_with("~/.postgresql")
        && !FOREIGN_FILES.iter().any(|end| name.ends_with(end)))
    .then_some(name)
}

fn content_of(node: Option<&Node>) -> Option<&[u8]> {
    match node {
        Some(Node::File { content, .. }) => {
            Some(content.as_bytes()).filter(|bytes| bytes.len() <= LARGEST_VARIED)
        }
        _ => None,
    }
}

/// Sizes just past the usual buffers. The smaller is for Python that the larger takes past its steps.
const BUFFERS: [usize; 2] = [9_000, 70_000];

/// Some text as people really save it, and as it gets damaged.
pub(super) fn spellings(usual: &[u8]) -> Vec<Value> {
    let lines =
        usual.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line));
    let (lines, whole): (Vec<_>, _) = (lines.collect(), [usual.trim_ascii_end(), b"\n"].concat());
    let variants = [
        whole.clone(),
        Vec::new(),
        [&lines.join(&b"\r\n"[..])[..], if usual.ends_with(b"\n") { b"" } else { b"\r\n" }]
            .concat(),
        [b"\xef\xbb\xbf", usual].concat(),
        [usual, b"\xff"].concat(),
        usual.trim_ascii_end().to_vec(),
        whole.repeat(2),
        [&whole, "\né\n".as_bytes()].concat(),
        whole.repeat(BUFFERS[0].div_ceil(whole.len())),
        whole.repeat(BUFFERS[1].div_ceil(whole.len())),
    ];
    variants.map(Value::content).into()
}

impl Maker<'_> {
    /// The world that an input meets, with the base beneath its own.
    pub(super) fn whole(&self, input: &Input) -> World {
        let mut world = self.base.clone();
        world.overlay(&input.world);
        world
    }

    /// What a file holds, or else what some call has written to it.
    pub(super) fn usual_content(&self, world: &World, name: &str) -> Option<Vec<u8>> {
        let given = content_of(world.files.get(name)).filter(|bytes| !bytes.is_empty());
        given.or(self.written.get(name).map(Value::as_bytes)).map(Vec::from)
    }

    /// Keeps the fullest content of each file that is still small.
    pub fn note_written(&mut self, outcome: &Outcome) {
        let files = outcome.effects.world.get("files").and_then(Value::pairs).unwrap_or_default();
        for (name, content) in files {
            let (Value::Str(name), size @ 1..=LARGEST_KEPT) = (name, content.as_bytes().len())
            else {
                continue;
            };
            let is_better = self
                .written
                .get(name)
                .map_or(self.written.len() < MOST_KEPT, |known| known.as_bytes().len() < size);
            if is_better && World::path_of(name).is_some_and(|path| varied_name(&path).is_some()) {
                self.written.insert(name.clone(), content.clone());
            }
        }
    }

    /// Only a service's requests change its rows, so that they stay as its code would leave them.
    pub fn is_database(&self, path: &str) -> bool {
        let node = World::name_of(path).and_then(|name| self.base.files.get(&name));
        matches!(node, Some(Node::Sqlite { .. })) || path == World::DATABASE
    }

    pub(super) fn may_vary(&self, variable: &str) -> bool {
        Touch::is_free_variable(variable) && !self.base.names_its_database(variable)
    }

    /// One input for each known way in which this part of a world trips a port.
    pub fn world_traps(&mut self, input: &Input, touch: &Touch) -> Vec<Input> {
        let (whole, mut layers) = (self.whole(input), Vec::new());
        let files = |files: Vec<(String, Node)>| World {
            files: files.into_iter().collect(),
            ..World::default()
        };
        let variable = |name: &str, value: Value| World {
            env: [(name.into(), value)].into(),
            ..World::default()
        };
        match touch {
            Touch::File(path) => {
                let Some(name) = varied_name(path) else { return Vec::new() };
                let usual = &self.usual_content(&whole, &name).unwrap_or(b"a\n1\n".into())[..];
                let with_mode =
                    |mode| Node::File { content: Value::content(usual.into()), mode: Some(mode) };
                let nodes = spellings(usual).into_iter().map(Node::file).chain([
                    Node::Absent,
                    with_mode(0o444),
                    with_mode(0o600),
                    Node::Folder,
                ]);
                layers.extend(nodes.map(|node| files(vec![(name.clone(), node)])));
                let target = format!("{}.real", name.rsplit('/').next().unwrap_or_default());
                layers.push(files(vec![
                    (format!("{name}.real"), Node::file(Value::content(usual.into()))),
                    (name.clone(), Node::Link(target)),
                ]));
                if let Some((parent, _)) =
                    name.rsplit_once('/').filter(|(parent, _)| World::path_of(parent).is_some())
                {
                    layers.extend(
                        [Node::Folder, Node::Absent].map(|node| files(vec![(parent.into(), node)])),
                    );
                }
                layers.push(files(self.entries(&name)));
            }
            Touch::Listing(path) => {
                let Some(name) = World::name_of(path) else { return Vec::new() };
                layers.extend((0..6).map(|_| files(self.entries(&name))));
                let odd = [
                    (".hidden.txt", Node::file(Value::str("a\n"))),
                    ("inner.txt/a.txt", Node::file(Value::str("a\n"))),
                    ("link.txt", Node::Link("nowhere".into())),
                ];
                layers.extend(odd.map(|(entry, node)| files(vec![(inside(&name, entry), node)])));
            }
            Touch::Variable(name) if name == "*" => {
                let is_name = |word: &&String| {
                    word.chars().all(|char| char.is_ascii_alphanumeric() || char == '_')
                };
                let names = self
                    .dictionary
                    .words
                    .iter()
                    .filter(is_name)
                    .take(12)
                    .flat_map(|word| [word.to_uppercase(), format!("{word}A")]);
                layers.extend(
                    names
                        .filter(|name| Touch::is_free_variable(name))
                        .map(|name| variable(&name, Value::str("1"))),
                );
            }
            Touch::Variable(name) if self.may_vary(name) => {
                let words = self
                    .dictionary
                    .words
                    .iter()
                    .filter(|word| word.len() < 24)
                    .take(12)
                    .map(String::as_str);
                layers.extend(
                    TEXTS
                        .into_iter()
                        .chain(words)
                        .map(Value::str)
                        .chain([Value::None])
                        .map(|value| variable(name, value)),
                );
            }
            Touch::Clock | Touch::Postgres => layers.extend(
                INSTANTS.map(|instant| World { clock: instant.parse().ok(), ..World::default() }),
            ),
            Touch::Zone => {
                let clocks = [None]
                    .into_iter()
                    .chain(INSTANTS[..3].iter().map(|instant| instant.parse::<Timestamp>().ok()));
                layers.extend(clocks.flat_map(|clock| {
                    ZONES.map(|zone| World { clock, ..variable("TZ", Value::str(zone)) })
                }));
            }
            Touch::Stdin => {
                let usual = Some(whole.stdin.as_bytes())
                    .filter(|bytes| !bytes.is_empty())
                    .unwrap_or(b"1\na\n");
                layers.extend(
                    spellings(usual).into_iter().map(|stdin| World { stdin, ..World::default() }),
                );
            }
            Touch::Request(request) => layers.extend(
                troubles(&whole, request)
                    .into_iter()
                    .map(|replies| World { replies, ..World::default() }),
            ),
            Touch::Variable(_)
            | Touch::Background
            | Touch::Setting { .. }
            | Touch::Missing(_)
            | Touch::Opened(_)
            | Touch::Program(_) => {}
        }
        layers.iter().map(|layer| self.with_layer(input, layer)).collect()
    }

    /// An input's own world holds nothing that the base says already.
    pub(super) fn with_layer(&self, input: &Input, layer: &World) -> Input {
        let mut input = input.clone();
        input.world.overlay(layer);
        let is_in_base = |name: &str| {
            self.base
                .files
                .keys()
                .any(|known| known == name || known.starts_with(&format!("{name}/")))
        };
        input.world.files.retain(|name, node| *node != Node::Absent || is_in_base(name));
        let plain: Vec<_> = input
            .world
            .files
            .iter()
            .filter(|(_, node)| **node != Node::Folder)
            .map(|(name, _)| name.clone())
            .collect();
        input.world.files.retain(|name, _| {
            !plain.contains(name)
                || !layer.files.keys().any(|new| new.starts_with(&format!("{name}/")))
        });
        input.world.env.retain(|name, value| !value.is_none() || self.base.env.contains_key(name));
        input
    }

    /// Several files for a folder, with the endings that the code names.
    fn entries(&mut self, folder: &str) -> Vec<(String, Node)> {
        let is_ending = |word: &&String| {
            word.len() < 16 && word.contains('.') && !word.contains(['/', ' ', '\0'])
        };
        let endings: Vec<String> = self
            .dictionary
            .words
            .iter()
            .filter(is_ending)
            .map(|word| word.replace('*', ""))
            .chain([".txt".into(), String::new()])
            .collect();
        let entry = |maker: &mut Self| {
            let ending = endings[maker.rng.usize(..endings.len())].clone();
            let stem = pick(
                &mut maker.rng,
                &["a", "b", "B", "10", "9", "é", "a b", ".a", "a.b", "sub/c", ""],
            );
            (inside(folder, &format!("{stem}{ending}")), Node::file(Value::Str(maker.lines())))
        };
        (0..self.rng.usize(1..6))
            .map(|_| entry(self))
            .filter(|(name, _)| World::path_of(name).is_some())
            .collect()
    }

    fn lines(&mut self) -> String {
        (0..self.rng.usize(1..4)).map(|_| self.text() + "\n").collect()
    }

    /// A file is mostly lines, which are added, repeated and changed one at a time.
    fn vary_content(&mut self, content: &[u8]) -> Value {
        let Ok(text) = str::from_utf8(content) else {
            return Value::content(self.vary_bytes(content));
        };
        let mut lines: Vec<String> = text.split_inclusive('\n').map(String::from).collect();
        let (at, place) = (self.rng.usize(..lines.len().max(1)), self.rng.usize(..=lines.len()));
        match (self.rng.u8(..8), lines.get(at).cloned()) {
            (0, _) | (_, None) => lines.insert(place, self.lines()),
            (1, Some(_)) => drop(lines.remove(at)),
            (2, Some(line)) => lines.insert(place, line),
            (3, Some(line)) => {
                lines.insert(place, self.vary_text(line.trim_end_matches('\n')) + "\n")
            }
            (4 | 5, Some(line)) => lines[at] = self.vary_text(line.trim_end_matches('\n')) + "\n",
            _ => return Value::Str(self.vary_text(text)),
        }
        Value::Str(lines.concat())
    }

    /// The input with one of the parts that it used changed at random.
    pub fn vary_world(&mut self, input: &Input, touch: &Touch) -> Option<Input> {
        self.domain = *self.settings.domain(input.entry());
        let (whole, mut layer) = (self.whole(input), World::default());
        match touch {
            _ if self.one_in(5) => {
                let traps = self.world_traps(input, touch);
                return self.rng.choice(traps);
            }
            Touch::File(path) => {
                let name = varied_name(path)?;
                let node = match whole.files.get(&name).cloned() {
                    Some(Node::Sqlite { sql, mut rows }) => {
                        self.vary_rows(&mut rows)?;
                        Node::Sqlite { sql, rows }
                    }
                    Some(Node::Folder) => return None,
                    _ => Node::file(
                        self.vary_content(&self.usual_content(&whole, &name).unwrap_or_default()),
                    ),
                };
                layer.files.insert(name, node);
            }
            Touch::Listing(path) => layer.files.extend(self.entries(&World::name_of(path)?)),
            Touch::Variable(name) if name != "*" && self.may_vary(name) => {
                let text = match whole.env.get(name) {
                    Some(Value::Str(text)) => self.vary_text(text),
                    _ => self.text(),
                };
                layer.env.insert(name.clone(), Value::Str(text));
            }
            Touch::Clock => {
                // An eighth of a second is exact as a float.
                let eighths = self.rng.i64(..8 * 86_400 * 4000).rem_euclid(8 * 86_400 * 4000);
                layer.clock =
                    Timestamp::from_millisecond(World::NOW.as_millisecond() + eighths * 125).ok();
            }
            Touch::Zone => {
                drop(layer.env.insert("TZ".into(), Value::str(pick(&mut self.rng, &ZONES))))
            }
            Touch::Stdin => layer.stdin = self.vary_content(whole.stdin.as_bytes()),
            Touch::Request(request) => {
                layer.replies = replies_to(&whole, request);
                match self.rng.choice(&mut layer.replies)? {
                    Reply { json: Some(json), .. } => self.vary_json(json),
                    Reply { text, .. } => *text = self.vary_content(text.as_bytes()),
                }
            }
            _ => return None,
        }
        Some(self.with_layer(input, &layer))
    }

    /// One cell changes within its type, or one row goes or comes.
    fn vary_rows(&mut self, tables: &mut std::collections::BTreeMap<String, Value>) -> Option<()> {
        let Value::List(rows) = self.rng.choice(Vec::from_iter(tables.values_mut()))? else {
            return None;
        };
        let mut at = self.rng.choice(0..rows.len())?;
        match self.rng.u8(..4) {
            0 => {
                rows.remove(at);
                return Some(());
            }
            1 => {
                rows.push(rows[at].clone());
                at = rows.len() - 1;
            }
            _ => {}
        }
        let Value::Dict(cells) = &mut rows[at] else { return None };
        for _ in 0..self.rng.usize(1..3) {
            let (_, cell) = self.rng.choice(cells.iter_mut())?;
            self.vary_value(cell, &Type::Any);
        }
        Some(())
    }

    fn vary_json(&mut self, value: &mut Value) {
        let inner = match value {
            Value::Dict(pairs) if !self.one_in(6) => self.rng.choice(pairs).map(|(_, value)| value),
            Value::List(items) if !self.one_in(3) => self.rng.choice(items),
            _ => None,
        };
        match inner {
            Some(inner) => self.vary_json(inner),
            None => self.vary_value(value, &Type::Any),
        }
    }
}

fn inside(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.into() } else { format!("{folder}/{name}") }
}

/// Those that answer a request in turn.
pub fn replies_to(world: &World, request: &str) -> Vec<Reply> {
    let first = world
        .replies
        .iter()
        .filter(|reply| reply.serves(request))
        .min_by_key(|reply| reply.to.contains('*'));
    world
        .replies
        .iter()
        .filter(|reply| Some(&reply.to) == first.map(|first| &first.to))
        .cloned()
        .collect()
}

/// What can go wrong with the replies to a request: once, for good, and in each field of the body.
fn troubles(world: &World, request: &str) -> Vec<Vec<Reply>> {
    let usual = replies_to(world, request);
    let Some(last) = usual.last() else { return Vec::new() };
    let failing = |status| Reply { status, ..last.clone() };
    let mut all: Vec<Vec<Reply>> = STATUSES[..2]
        .iter()
        .chain(&[0])
        .map(|&status| [vec![failing(status)], usual.clone()].concat())
        .collect();
    all.extend(STATUSES.map(|status| vec![failing(status)]));
    all.extend(
        ["", "<html>"]
            .map(|text| vec![Reply { json: None, text: Value::str(text), ..last.clone() }]),
    );
    let fields = last.json.as_ref().and_then(Value::pairs).unwrap_or_default();
    for at in 0..fields.len().min(8) {
        let other = match &fields[at].1 {
            Value::Bool(flag) => Value::Bool(!flag),
            Value::Str(_) => Value::int(1),
            _ => Value::str("1"),
        };
        for new in [None, Some(Value::None), Some(other)] {
            let mut fields = fields.to_vec();
            fields.splice(at..=at, new.map(|new| (fields[at].0.clone(), new)));
            all.push(vec![Reply { json: Some(Value::Dict(fields)), ..last.clone() }, last.clone()]);
        }
    }
    all
}
