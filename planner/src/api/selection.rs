//! Applies `include` and `exclude`. A wildcard never reaches what is private; a spelled-out name does.

use std::sync::atomic::{AtomicBool, Ordering};

use pyrity_corpora::NameGlob;

use crate::{Error, Settings, error};

/// One dotted name under which a definition can be reached.
#[derive(Debug, Clone)]
pub struct ExportPath {
    pub path: String,
    /// The parts of the way that are not public.
    pub hidden: Vec<String>,
}

impl ExportPath {
    pub fn to_module(name: &str) -> Self {
        let hidden = name.split('.').filter(|part| part.starts_with('_'));
        Self { path: name.to_owned(), hidden: hidden.map(str::to_owned).collect() }
    }

    pub fn then(&self, name: &str, is_public: bool) -> Self {
        let mut hidden = self.hidden.clone();
        hidden.extend((!is_public).then(|| name.to_owned()));
        Self { path: format!("{}.{name}", self.path), hidden }
    }
}

struct ScopeGlob {
    key: &'static str,
    whole: NameGlob,
    /// Its dotted parts, but for a bare `*`.
    parts: Vec<NameGlob>,
    is_used: AtomicBool,
}

impl ScopeGlob {
    fn new(key: &'static str, text: &str) -> Result<Self, Error> {
        let whole = NameGlob::new(text).map_err(|cause| Error::BadGlob {
            key,
            pattern: text.to_owned(),
            cause: cause.kind().to_string(),
        })?;
        let parts =
            text.split(['.', '{', ',', '}']).filter(|part| part.contains(|char| char != '*'));
        Ok(Self {
            key,
            whole,
            parts: parts.filter_map(|part| NameGlob::new(part).ok()).collect(),
            is_used: false.into(),
        })
    }

    fn spells(&self, hidden: &str) -> bool {
        let fits = |part: &NameGlob| {
            part.as_str().starts_with('_') == hidden.starts_with('_') && part.matches(hidden)
        };
        self.parts.iter().any(fits)
    }

    fn reaches(&self, route: &ExportPath) -> bool {
        route.hidden.iter().all(|hidden| self.spells(hidden)) && self.whole.covers(&route.path)
    }

    /// Whether it could name something inside a module.
    fn may_enter(&self, module: &ExportPath) -> bool {
        let inside = format!("{}.", module.path);
        let fixed = self.whole.fixed_start();
        let is_open = self.whole.is_glob() && inside.starts_with(fixed);
        module.hidden.iter().all(|hidden| self.spells(hidden))
            && (is_open || fixed.starts_with(&inside))
    }
}

/// Whether any pattern passes the test; each that does counts as used.
fn any(patterns: &[ScopeGlob], test: impl Fn(&ScopeGlob) -> bool) -> bool {
    let passing = patterns.iter().filter(|pattern| test(pattern));
    passing.inspect(|pattern| pattern.is_used.store(true, Ordering::Relaxed)).count() > 0
}

pub struct Selector {
    include: Vec<ScopeGlob>,
    exclude: Vec<ScopeGlob>,
}

impl Selector {
    pub fn new(settings: &Settings) -> Result<Self, Error> {
        let compile = |key, texts: &[String]| {
            texts.iter().map(|text| ScopeGlob::new(key, text)).collect::<Result<_, _>>()
        };
        Ok(Self {
            include: compile("include", &settings.include)?,
            exclude: compile("exclude", &settings.exclude)?,
        })
    }

    /// Whether only what is public is selected, and all of it.
    pub fn is_default(&self) -> bool {
        self.include.is_empty() && self.exclude.is_empty()
    }

    /// Whether a module is public, or a pattern spells its private parts.
    pub fn opens(&self, module: &ExportPath) -> bool {
        let spells =
            |pattern: &ScopeGlob| module.hidden.iter().all(|hidden| pattern.spells(hidden));
        module.hidden.is_empty() || self.include.iter().chain(&self.exclude).any(spells)
    }

    /// Whether a definition is in scope: one of its routes is included, and not excluded.
    pub fn selects(&self, defined: &str, routes: &[ExportPath]) -> bool {
        let is_named = |pattern: &ScopeGlob| {
            routes.iter().any(|route| {
                route.path == pattern.whole.as_str() && !is_also_its_module(route, defined)
            })
        };
        let is_struck =
            any(&self.exclude, |pattern| pattern.whole.covers(defined) || is_named(pattern));
        let open = routes.iter().filter(|route| self.includes(route) & !self.excludes(route));
        open.count() > 0 && !is_struck
    }

    fn includes(&self, route: &ExportPath) -> bool {
        any(&self.include, |pattern| pattern.reaches(route))
            || (self.include.is_empty() && route.hidden.is_empty())
    }

    pub fn excludes(&self, route: &ExportPath) -> bool {
        any(&self.exclude, |pattern| {
            pattern.whole.covers(&route.path)
                || pattern.whole.as_str() == format!("{}.*", route.path)
        })
    }

    pub fn selects_module(&self, module: &ExportPath) -> bool {
        let takes_its_content =
            any(&self.include, |pattern| pattern.whole.as_str() == format!("{}.*", module.path));
        (self.includes(module) | takes_its_content) & !self.excludes(module)
    }

    /// Whether a module that could not be read may hold something that is in scope. A pattern that
    /// points into it is then not known to match nothing.
    pub fn may_select_within(&self, module: &ExportPath) -> bool {
        any(&self.exclude, |pattern| pattern.may_enter(module));
        (any(&self.include, |pattern| pattern.may_enter(module)) | self.selects_module(module))
            && !self.excludes(module)
    }

    /// Fails on the first pattern that has matched nothing.
    pub fn check_all_used(&self, known: impl FnOnce() -> Vec<String>) -> Result<(), Error> {
        let mut patterns = self.include.iter().chain(&self.exclude);
        let Some(unused) = patterns.find(|pattern| !pattern.is_used.load(Ordering::Relaxed)) else {
            return Ok(());
        };
        let (stem, tail) = unused
            .whole
            .as_str()
            .strip_suffix(".*")
            .map_or((unused.whole.as_str(), ""), |stem| (stem, ".*"));
        let nearest =
            error::nearest(stem, known().iter().map(String::as_str)).map(|name| name + tail);
        Err(Error::NoMatch {
            key: unused.key.to_owned(),
            name: unused.whole.as_str().to_owned(),
            nearest: nearest.filter(|name| *name != unused.whole.as_str()),
        })
    }
}

/// `from .parse import parse` gives a function the name of its module.
fn is_also_its_module(route: &ExportPath, defined: &str) -> bool {
    defined.strip_prefix(&route.path).is_some_and(|rest| rest.starts_with('.'))
}
