//! Lists whatever narrowed the claim.

use std::collections::{BTreeMap, BTreeSet};

use pyrity_corpora::{
    Api, Casts, Domain, Dtype, FloatDomain, Input, LeftOut, LeftOutKind, Signature, TextDomain,
    Touch, Type,
};

use crate::redact::Redaction;
use crate::show::cut;
use crate::{
    Condition, EffectsPolicy, FunctionReport, FunctionRules, ModuleReport, Rules, Terms, Tolerance,
    ToleranceReport, counted,
};

/// The name of a condition that holds for every function.
const ALL: &str = "*";

/// How many names a condition lists.
const NAMES_SHOWN: usize = 50;

impl Condition {
    pub fn new(name: &str, kind: &str, detail: impl Into<String>) -> Self {
        Self { name: name.into(), kind: kind.into(), detail: detail.into() }
    }

    /// Generated inputs of an entry that were too costly to keep.
    pub fn dropped(
        rules: &Rules,
        api: &Api,
        entry: &str,
        count: u64,
        smallest: Option<&Input>,
    ) -> Self {
        let shown = |input: &Input| {
            let input = api.without_final_reads(input.clone());
            cut(Redaction::new(rules, api, &input, input.calls.len()).call(api), 200)
        };
        let smallest =
            smallest.map(|input| format!("; the smallest is {}", shown(input))).unwrap_or_default();
        Self::new(
            entry,
            "dropped",
            format!(
                "{} ran past the budget of steps or size{smallest}",
                counted(count, "generated input")
            ),
        )
    }

    /// One condition for each kind of thing that is not in scope, and each reason.
    pub fn left_out(parts: &[LeftOut]) -> Vec<Self> {
        let mut groups = BTreeMap::<_, Vec<&str>>::new();
        for part in parts {
            groups.entry((part.kind, &part.why)).or_default().push(&part.name);
        }
        let condition = |((kind, why), names): ((LeftOutKind, &String), Vec<&str>)| {
            let noun = match kind {
                LeftOutKind::SpecialMethod => "special method",
                LeftOutKind::Function => "function",
                LeftOutKind::Constant => "constant",
                LeftOutKind::File => "file",
                LeftOutKind::Folder => "folder",
            };
            let more = if names.len() > NAMES_SHOWN { ", …" } else { "" };
            let shown = names[..names.len().min(NAMES_SHOWN)].join(", ");
            Self::new(
                ALL,
                "left_out",
                format!(
                    "{} not compared, as {why}: {shown}{more}",
                    counted(names.len() as u64, noun)
                ),
            )
        };
        groups.into_iter().map(condition).collect()
    }

    /// The Python functions behind a program: how many are judged through it, and those that no run reached.
    pub fn behind_a_program(program: &str, all: usize, unreached: &[&str]) -> Self {
        let all = counted(all as u64, "Python function");
        let more = if unreached.len() > NAMES_SHOWN { ", …" } else { "" };
        let shown = unreached[..unreached.len().min(NAMES_SHOWN)].join(", ");
        let rest = match unreached.len() {
            0 => "its vectors reach them all".to_owned(),
            count => format!("no vector reaches {count}: {shown}{more}"),
        };
        Self::new(program, "through", format!("it is all that judges {all}, and {rest}"))
    }

    /// `None` unless text of any script is generated for one of these functions.
    pub fn new_letters<'a>(
        rules: &Rules,
        mut functions: impl Iterator<Item = &'a Signature>,
    ) -> Option<Self> {
        fn has_text(ty: &Type) -> bool {
            *ty == Type::Str || ty.parts().into_iter().any(has_text)
        }
        let gets_text = |function: &Signature| {
            let Domain { generate, text, .. } = rules.terms.of(&function.name).domain;
            let takes_text =
                function.is_of_a_program() || function.params.iter().any(|it| has_text(&it.ty));
            generate && text == TextDomain::Unicode && takes_text
        };
        let detail = "letters newer than Unicode 13, on which the two sides' tables may differ, are not tried";
        functions.any(gets_text).then(|| Self::new(ALL, "unicode", detail))
    }

    /// `None` if arrays get each dtype that the hints allow, in the function as it was read.
    pub fn dtypes(
        function: &Signature,
        as_read: Option<&Signature>,
        casts: &Casts,
    ) -> Option<Self> {
        let listed =
            |dtypes: Vec<Dtype>| Vec::from_iter(dtypes.iter().map(Dtype::to_string)).join(" or ");
        let narrowed = function.params.iter().filter_map(|param| {
            let hint =
                as_read.into_iter().flat_map(|it| &it.params).find(|it| it.name == param.name);
            let allowed = hint.map_or(Dtype::ALL.into(), |it| it.ty.allowed_dtypes());
            let usual = param.ty.arrays().into_iter().map(|it| it.usual_dtype());
            let built = casts.values().filter_map(|it| it.get(&param.name).copied());
            let given = BTreeSet::from_iter(usual.chain(built));
            let (taken, left): (Vec<_>, Vec<_>) =
                allowed.into_iter().partition(|it| given.contains(it));
            match () {
                () if given.is_empty() || left.is_empty() => None,
                () if left.len() < taken.len() => {
                    Some(format!("no {} for `{}`", listed(left), param.name))
                }
                () => Some(format!(
                    "only {} for `{}`",
                    listed(given.into_iter().collect()),
                    param.name
                )),
            }
        });
        let generic = Vec::from_iter(casts.values().take(1).flat_map(BTreeMap::keys));
        let tied = generic.iter().enumerate().filter_map(|(at, &name)| {
            let is_tied =
                |other: &&&String| casts.values().all(|it| it.get(name) == it.get(**other));
            generic[..at]
                .iter()
                .find(is_tied)
                .map(|other| format!("one dtype for `{other}` and `{name}`"))
        });
        let limits = narrowed.chain(tied).reduce(|first, second| format!("{first}; {second}"))?;
        Some(Self::new(&function.name, "dtype", format!("generated arrays have {limits}")))
    }

    pub fn sockets(service: &str, paths: &[String]) -> Self {
        Self::new(
            service,
            "left_out",
            format!(
                "{} not compared: {}",
                counted(paths.len() as u64, "WebSocket"),
                paths.join(", ")
            ),
        )
    }

    pub(crate) fn programs(function: &Signature) -> impl Iterator<Item = Self> {
        function.world.touches.iter().filter_map(|touch| match touch {
            Touch::Program(name) => Some(Self::new(
                &function.name,
                "program",
                format!(
                    "it runs this machine's `{name}`, which is compared only by what it leaves"
                ),
            )),
            _ => None,
        })
    }

    pub(crate) fn cut(function: &str) -> Self {
        Self::new(
            function,
            "cut",
            "of an iterator that goes on, only the first 1,000 items are compared",
        )
    }
}

pub(crate) fn list(terms: &Terms, modules: &[ModuleReport]) -> Vec<Condition> {
    let scope = [
        ("include", &terms.include, "only what matches is in scope"),
        ("exclude", &terms.exclude, "what matches is out of scope"),
        ("retired", &terms.retired, "the Python is deleted, and its corpus is the reference"),
    ];
    let mut conditions = Vec::new();
    let mut add = |name: &str, kind: &str, detail: String| {
        conditions.push(Condition::new(name, kind, detail))
    };
    for (kind, globs, detail) in scope {
        globs.iter().for_each(|glob| add(glob, kind, detail.into()));
    }
    for (class, keys) in &terms.types {
        keys.iter().for_each(|(key, text)| add(class, "type", format!("{key} = {text}")));
    }
    let functions = || modules.iter().flat_map(|module| &module.functions);
    let inheriting =
        functions().filter(|function| terms.of(&function.name).compare == terms.default.compare);
    let needed: Vec<_> = inheriting.flat_map(configured).collect();
    for (kind, detail) in narrowing(&terms.default, &FunctionRules::default(), &needed) {
        add(ALL, kind, detail);
    }
    for function in functions() {
        for ToleranceReport { allowed, largest, .. } in
            function.tolerances.iter().filter(|report| report.float32)
        {
            add(&function.name, "tolerance", format!("float32: {}", used(*allowed, *largest)));
        }
        let Some(rules) = terms.functions.get(&function.name) else { continue };
        let needed: Vec<_> =
            configured(function).filter(|_| rules.compare != terms.default.compare).collect();
        // What holds for a whole program is listed once, under its own name.
        let program = function.name.split_once(' ').map(|(program, _)| terms.of(program));
        for (kind, detail) in narrowing(rules, program.unwrap_or(&terms.default), &needed) {
            add(&function.name, kind, detail);
        }
    }
    conditions
}

/// The tolerances of `[compare]` that a function's matches needed.
fn configured(function: &FunctionReport) -> impl Iterator<Item = &ToleranceReport> {
    function.tolerances.iter().filter(|report| !report.float32)
}

fn used(allowed: Tolerance, Tolerance { rel, abs }: Tolerance) -> String {
    format!("{allowed}; the largest error seen is {rel:.1e} relative, {abs:.1e} absolute")
}

/// What `rules` adds to those that it inherits. A tolerance that a match needed is always listed.
fn narrowing(
    rules: &FunctionRules,
    inherited: &FunctionRules,
    needed: &[&ToleranceReport],
) -> Vec<(&'static str, String)> {
    let mut found: Vec<_> =
        domain(rules, inherited).into_iter().map(|detail| ("domain", detail)).collect();
    let expressions =
        [("requires", &rules.requires), ("fixed", &rules.fixed), ("observe", &rules.observe)];
    found.extend(expressions.into_iter().filter_map(|(kind, text)| Some((kind, text.clone()?))));
    found.extend(rules.types.iter().map(|(param, hint)| ("types", format!("{param}: {hint}"))));
    if rules.effects == EffectsPolicy::Ignore && inherited.effects != EffectsPolicy::Ignore {
        found.push(("effects", "what a call writes, sends or changes is not compared".into()));
    }
    let (compare, base) = (&rules.compare, &inherited.compare);
    let tolerance = |path: Option<String>, allowed: Tolerance| {
        let mut largest = Tolerance::default();
        needed
            .iter()
            .filter(|report| report.path == path)
            .for_each(|report| largest.widen(report.largest));
        let place = path.map(|path| format!("{path}: ")).unwrap_or_default();
        ("tolerance", format!("{place}{}", used(allowed, largest)))
    };
    if (compare.rel, compare.abs) != (base.rel, base.abs)
        || needed.iter().any(|report| report.path.is_none())
    {
        found.push(tolerance(None, compare.tolerance(None)));
    }
    if compare.unordered == Some(true) && base.unordered != Some(true) {
        found.push(("unordered", "the items of the result may come in any order".into()));
    }
    if compare.dict_order == Some(false) && base.dict_order != Some(false) {
        found.push(("unordered", "the keys of every dict may come in any order".into()));
    }
    found.extend(
        compare
            .ignore
            .iter()
            .filter(|path| !base.ignore.contains(path))
            .map(|path| ("ignore", format!("{path} is not compared"))),
    );
    found.extend(
        compare
            .files
            .keys()
            .filter(|glob| !base.files.contains_key(*glob))
            .map(|glob| ("files", format!("files named {glob} are compared as JSON"))),
    );
    for (path, rule) in compare.paths.iter().filter(|_| compare != base) {
        if rule.sets_tolerance() {
            found.push(tolerance(Some(path.to_string()), compare.tolerance(Some(rule))));
        }
        if rule.unordered {
            found.push(("unordered", format!("the items of {path} may come in any order")));
        }
    }
    let mapped = rules
        .errors
        .iter()
        .filter(|(class, entries)| inherited.errors.get(*class) != Some(entries));
    found.extend(mapped.map(|(class, entries)| ("errors", format!("{class} = {entries:?}"))));
    found
}

fn domain(rules: &FunctionRules, inherited: &FunctionRules) -> Vec<String> {
    let (narrowed, base, widest) = (rules.domain, inherited.domain, Domain::default());
    let limits = [
        (!narrowed.generate && base.generate, "no inputs are generated".to_owned()),
        (
            narrowed.int != base.int && narrowed.int != widest.int,
            format!("generated ints are from {} to {}", narrowed.int.min, narrowed.int.max),
        ),
        (
            narrowed.float != base.float && narrowed.float == FloatDomain::Finite,
            "generated floats are finite".into(),
        ),
        (
            narrowed.text != base.text && narrowed.text == TextDomain::Ascii,
            "generated text is ASCII".into(),
        ),
        (
            rules.fit_port && !inherited.fit_port,
            "generated ints and dtypes fit the port's types".into(),
        ),
    ];
    limits.into_iter().filter_map(|(holds, detail)| holds.then_some(detail)).collect()
}
