//! Learns how functions use their world, and what they need to find in it.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{Input, Outcome, Prober, Reply, Signature, Touch, Value, World, WorldUse};

use crate::maker::{replies_to, varied_name};
use crate::{Error, Search};

/// How many touched paths of an entry are looked for in the project, and how many replies it keeps.
const MOST_PATHS: usize = 2000;
const MOST_REPLIES: usize = 24;

/// What the calls of one entry's inputs have shown.
#[derive(Default)]
pub struct Sightings {
    /// By function.
    pub uses: BTreeMap<String, WorldUse>,
    paths: BTreeSet<Touch>,
    replies: Vec<Reply>,
}

/// As many calls of pure code as take about as long as one that does this.
pub fn cost(touch: &Touch) -> u64 {
    match touch {
        Touch::Postgres => 200,
        Touch::Request(_) | Touch::Program(_) => 120,
        Touch::File(_)
        | Touch::Listing(_)
        | Touch::Missing(_)
        | Touch::Opened(_)
        | Touch::Stdin => 20,
        Touch::Variable(_)
        | Touch::Setting { .. }
        | Touch::Clock
        | Touch::Zone
        | Touch::Background => 8,
    }
}

impl Sightings {
    /// `base` is given for an input that a person wrote, whose replies then serve made-up ones too.
    pub fn add(&mut self, input: &Input, outcomes: &[Outcome], base: Option<&World>) {
        for (call, Outcome { effects, .. }) in input.calls.iter().zip(outcomes) {
            if effects.touches.is_empty() && effects.world.is_empty() {
                continue;
            }
            let uses = self.uses.entry(call.function.clone()).or_default();
            uses.changes |= effects.lasting().next().is_some();
            let mut opened = Vec::new();
            for touch in &effects.touches {
                uses.touches.extend(match touch {
                    Touch::File(_) | Touch::Listing(_) => {
                        self.paths.extend((self.paths.len() < MOST_PATHS).then(|| touch.clone()));
                        Some(Touch::File(String::new()))
                    }
                    Touch::Request(request) => {
                        self.replies
                            .extend(base.and_then(|base| generalised(input, request, base)));
                        Some(Touch::Request(String::new()))
                    }
                    Touch::Variable(name) if !Touch::is_free_variable(name) => {
                        (name == "TZ").then_some(Touch::Zone)
                    }
                    Touch::Setting { name, .. } => {
                        Touch::is_free_variable(name).then(|| Touch::Variable(name.clone()))
                    }
                    // A made-up world may have sent the server elsewhere.
                    Touch::Missing(name) => {
                        (input.world.is_empty() && is_varied(name)).then(|| touch.clone())
                    }
                    Touch::Opened(path) => {
                        opened.extend(varied_name(path).filter(|it| input.world.has_empty(it)));
                        None
                    }
                    _ => Some(touch.clone()),
                });
            }
            for name in opened {
                self.uses
                    .entry(input.entry().into())
                    .or_default()
                    .touches
                    .insert(Touch::Opened(name));
            }
        }
    }

    /// The world that the entry needs beneath its inputs.
    pub fn found(
        &self,
        search: Search,
        prober: &mut dyn Prober,
        entry: &Signature,
    ) -> Result<World, Error> {
        let mut found = entry.world.found.clone();
        if !self.uses.values().any(|uses| !uses.touches.is_empty()) {
            return Ok(found);
        }
        let mut files = prober.found_world(search.api, entry, &Vec::from_iter(&self.paths))?;
        files.files.retain(|name, node| search.api.world.files.get(name) != Some(node));
        found.overlay(&files);
        if self.uses.values().any(|uses| uses.touches.contains(&Touch::Zone)) {
            found.env.insert("TZ".into(), Value::str("UTC"));
        }
        let mut replies: Vec<_> = self.replies.iter().collect();
        replies.sort_by_key(|reply| !(200..300).contains(&reply.status));
        for reply in replies {
            if found.replies.len() < MOST_REPLIES
                && found
                    .replies
                    .iter()
                    .chain(&search.api.world.replies)
                    .all(|known| known.to != reply.to)
            {
                found.replies.push(reply.clone());
            }
        }
        Ok(found)
    }
}

pub(crate) fn is_varied(name: &str) -> bool {
    World::path_of(name).is_some_and(|path| varied_name(&path).is_some())
}

/// The last reply to a request, for any value of the arguments that are segments of its path.
fn generalised(input: &Input, request: &str, base: &World) -> Option<Reply> {
    let own = replies_to(&input.world, request).pop();
    let is_argument = |segment: &str| {
        let is_it = &mut |value: &Value| match value {
            Value::Str(text) => {
                !text.is_empty()
                    && (text == segment
                        || text.split('/').any(|part| part == segment && !text.contains("://")))
            }
            Value::Int(_) => value.to_string() == segment,
            _ => false,
        };
        input.calls.iter().flat_map(|call| call.args.values()).any(|value| value.any(is_it))
    };
    let segments = request.split('/').enumerate().map(|(place, segment)| {
        if place > 2 && !segment.is_empty() && is_argument(segment) { "*" } else { segment }
    });
    let to = segments.collect::<Vec<_>>().join("/");
    let reply = own.or_else(|| replies_to(base, request).pop().filter(|_| to != request))?;
    Some(Reply { to, ..reply })
}
