//! Calls: those into the API are noted, and those of built-ins and test helpers are worked out.

use pyrity_corpora::{Call, ClassKind, Fields, Kind, Value, short_name};

use super::{Arguments, Evaluated, Evaluator, arrays, builtins, scalars, sequences};
use crate::error::nearest;
use crate::names::{Meaning, candidates, owner};
use crate::syntax::{Argument, Expr};

/// How many calls of a sequence are kept.
const MAX_CALLS: usize = 64;

impl<'a> Evaluator<'a> {
    pub(super) fn call(&mut self, callee: &'a Expr, arguments: &'a [Argument]) -> Evaluated<'a> {
        if expects_failure(callee) {
            return self.failing_call(callee.word(), arguments);
        }
        let (callee, receiver) = match callee {
            Expr::Attribute(object, name)
                if !self.locals.contains_key(&format!("{}.{name}", object.word())) =>
            {
                match self.expr(object) {
                    named @ Evaluated::Named(_) => (self.attribute(named, name), None),
                    receiver => (receiver, Some(name)),
                }
            }
            _ => (self.expr(callee), None),
        };
        let Some(mut arguments) = self.arguments(arguments) else { return Evaluated::Unknown };
        match (callee, receiver) {
            (Evaluated::Instance(trail), Some(name)) => self.extend(trail, name, Some(arguments)),
            (Evaluated::Value(Value::Array(array)), Some(name)) => {
                arrays::name_dtypes(&mut arguments);
                let given = self.stored_arguments(arguments);
                given.and_then(|given| arrays::method(&array, name, &given)).into()
            }
            (Evaluated::Value(value), Some(name)) => self
                .stored_arguments(arguments)
                .and_then(|given| builtins::method(value, name, given))
                .into(),
            (callee, None) => self.apply(callee, arguments).unwrap_or_default(),
            _ => Evaluated::Unknown,
        }
    }

    /// `assertRaises(Error, function, arguments...)` and its like.
    fn failing_call(&mut self, word: &str, arguments: &'a [Argument]) -> Evaluated<'a> {
        let skipped = if word.contains("Regex") || word.contains("Message") { 2 } else { 1 };
        match arguments.get(skipped..).and_then(<[_]>::split_first) {
            Some((function, rest)) if function.keyword.is_none() => {
                self.expecting_failure(|this| this.call(&function.value, rest))
            }
            _ => Evaluated::Unknown,
        }
    }

    pub(super) fn expecting_failure(
        &mut self,
        run: impl FnOnce(&mut Self) -> Evaluated<'a>,
    ) -> Evaluated<'a> {
        let outer = std::mem::replace(&mut self.may_raise, true);
        let thing = run(self);
        self.may_raise = outer;
        thing
    }

    /// `None` if not even their number is known.
    pub fn arguments(&mut self, arguments: &'a [Argument]) -> Option<Arguments<Evaluated<'a>>> {
        let mut given = Arguments::default();
        for argument in arguments {
            match (&argument.keyword, &argument.value) {
                (Some(name), value) => given.keywords.push((name.clone(), self.expr(value))),
                (None, Expr::Star(inner)) => given.positional.extend(self.items(inner)?),
                (None, Expr::DoubleStar(inner)) => {
                    for (name, value) in sequences::pairs(self.value(inner)?)? {
                        given.keywords.push((sequences::text(name)?, Evaluated::Value(value)));
                    }
                }
                (None, value) => given.positional.push(self.expr(value)),
            }
        }
        Some(given)
    }

    pub fn stored_arguments(
        &mut self,
        given: Arguments<Evaluated<'a>>,
    ) -> Option<Arguments<Value>> {
        Some(Arguments {
            positional: given
                .positional
                .into_iter()
                .map(|thing| self.stored(thing))
                .collect::<Option<_>>()?,
            keywords: given
                .keywords
                .into_iter()
                .map(|(name, thing)| Some((name, self.stored(thing)?)))
                .collect::<Option<_>>()?,
        })
    }

    fn apply(
        &mut self,
        callee: Evaluated<'a>,
        arguments: Arguments<Evaluated<'a>>,
    ) -> Option<Evaluated<'a>> {
        let meaning = match callee {
            Evaluated::Named(meaning) => meaning,
            Evaluated::Closure(def) => {
                return Some(self.run_helper(&self.scope.clone(), def, arguments, true));
            }
            Evaluated::Instance(trail) => {
                return Some(self.extend(trail, "__call__", Some(arguments)));
            }
            _ => return None,
        };
        match meaning {
            Meaning::Class(class) | Meaning::External(class)
                if self.api.classes.contains_key(&class) =>
            {
                self.construct(&class, arguments)
            }
            Meaning::Class(_) => None,
            Meaning::Function(name) => match self.names.helper(&name) {
                Some((scope, def)) => Some(self.run_helper(scope, def, arguments, false)),
                None => {
                    let args = self.bound(&name, arguments)?;
                    self.start(&name, args)
                }
            },
            other => self.builtin(other.name(), arguments),
        }
    }

    fn construct(
        &mut self,
        class: &str,
        arguments: Arguments<Evaluated<'a>>,
    ) -> Option<Evaluated<'a>> {
        let known = self.api.classes.get(class)?;
        match known.kind {
            ClassKind::TypedDict => self.builtin("dict", arguments),
            ClassKind::Enum => {
                let wanted = self.stored_arguments(arguments)?.positional.pop();
                let is_wanted = |member: &&Value| matches!(member, Value::Member(member) if member.value == wanted);
                known.members.iter().find(is_wanted).cloned().map(Evaluated::Value)
            }
            _ => {
                let constructor = format!("{class}.__init__");
                let args = self.bound(&constructor, arguments)?;
                self.start(&constructor, args)
            }
        }
    }

    fn builtin(
        &mut self,
        name: &str,
        mut arguments: Arguments<Evaluated<'a>>,
    ) -> Option<Evaluated<'a>> {
        let word = short_name(name);
        if let Some(thing) = sequences::rearranged(word, &arguments) {
            return Some(thing);
        }
        let of_numpy = arrays::numpy_name(name);
        if of_numpy.is_some() {
            arrays::name_dtypes(&mut arguments);
        }
        let given = self.stored_arguments(arguments)?;
        let value = match word {
            _ if let Some(word) = of_numpy => arrays::function(word, &given),
            "dict" | "OrderedDict" => builtins::dict(given),
            _ if given.keywords.is_empty() => scalars::construct(name, &given)
                .or_else(|| builtins::function(word, given.positional)),
            _ => scalars::construct(name, &given),
        };
        let api = self.api;
        value.map(Evaluated::Value).or_else(|| {
            self.complain(|| match candidates(api, name).as_slice() {
                [] => format!("`{name}` is neither in the API nor a constructor of literals that takes these arguments"),
                several => format!("`{name}` could be {}; write more of its name", several.join(" or ")),
            })
        })
    }

    fn bound(&mut self, function: &str, arguments: Arguments<Evaluated<'a>>) -> Option<Fields> {
        let Some(signature) = self.api.functions.get(function) else {
            let members = self.api.members(owner(function)).map(|member| member.name.as_str());
            let api_has = || {
                nearest(function, members)
                    .map_or(String::new(), |name| format!("; did you mean `{name}`?"))
            };
            return self.complain(|| format!("`{function}` is not in scope{}", api_has()));
        };
        match self.stored_arguments(arguments)?.bind(&signature.params) {
            Ok(args) => Some(args),
            Err(cause) => self.complain(|| format!("the arguments do not fit {function}: {cause}")),
        }
    }

    /// Notes the first call of an input, and gives the instance that it makes.
    pub fn start(&mut self, function: &str, args: Fields) -> Option<Evaluated<'a>> {
        let signature = self.api.functions.get(function)?;
        if signature.needs_instance() {
            return self.complain(|| {
                format!(
                    "`{function}` needs an instance; write `o = Class(...); o.{}(...)`",
                    short_name(function)
                )
            });
        }
        let trail = self.trails.len();
        self.trails.push(vec![(Call::new(function, args), self.may_raise)]);
        self.latest = Some(trail);
        signature.makes_instance().then_some(Evaluated::Instance(trail))
    }

    /// Notes a call on an instance, or without `arguments` the read of an attribute.
    pub(super) fn extend(
        &mut self,
        trail: usize,
        name: &str,
        arguments: Option<Arguments<Evaluated<'a>>>,
    ) -> Evaluated<'a> {
        let function = format!("{}.{name}", owner(&self.trails[trail][0].0.function));
        let expected = if arguments.is_some() { Kind::Method } else { Kind::Attribute };
        let kind = self.api.functions.get(&function).map(|signature| signature.kind);
        if kind.is_some_and(|kind| kind != expected) || self.trails[trail].len() >= MAX_CALLS {
            return self
                .complain(|| format!("`{name}` cannot be used on the instance in this way"))
                .into();
        }
        if let Some(args) = self.bound(&function, arguments.unwrap_or_default()) {
            self.trails[trail].push((Call::new(function, args), self.may_raise));
            self.latest = Some(trail);
        }
        Evaluated::Unknown
    }
}

pub(super) fn expects_failure(callee: &Expr) -> bool {
    let word = callee.word();
    matches!(word, "raises" | "assert_raises") || word.starts_with("assertRaises")
}
