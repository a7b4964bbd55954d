//! Reads the calls, argument lists and types that users write in the config and on the command line.

use pyrity_corpora::program::Program;
use pyrity_corpora::{Api, Call, Fields, Input, Kind, Signature, Type, Value};

use crate::error::nearest;
use crate::eval::{Arguments, Evaluated, Evaluator, NOT_LITERAL};
use crate::hints::Hints;
use crate::names::{Meaning, Names, Project, Reexported, candidates};
use crate::syntax::{self, Expr, Stmt};
use crate::{Error, Sources, parse_runs};

/// A call such as `billing.fees.total([1])`, or a sequence such as `o = Account('ada'); o.hold('car', 1)`,
/// or runs such as `todo add milk; list`.
pub fn parse_input(api: &Api, text: &str) -> Result<Input, Error> {
    parse_with(api, api, text)
}

impl Sources {
    /// Like [`parse_input`], and a name may also be one under which a module imports a function or a class.
    pub fn parse_input(&self, api: &Api, text: &str) -> Result<Input, Error> {
        parse_with(&Reexported { api, project: Project::new(&self.tree) }, api, text)
    }
}

fn parse_with(names: &dyn Names, api: &Api, text: &str) -> Result<Input, Error> {
    let (first, rest) = text.trim().split_once([' ', ';']).unwrap_or((text.trim(), ""));
    if api.programs.contains_key(first) && !rest.trim_start().starts_with(['=', '(']) {
        return parse_runs(api, &Program::start(first), &text.trim()[first.len()..]);
    }
    let mut input = input_with(names, api, "", text)
        .map_err(|cause| bad_input(text, "a call".to_owned(), cause))?;
    crate::manifest::build_arguments(api, &mut input);
    Ok(input)
}

/// The argument list of a call to `function`, such as `[100, 250], rate=0.2`.
pub fn parse_arguments(api: &Api, function: &str, text: &str) -> Result<Call, Error> {
    let signature = signature(api, function)?;
    if signature.is_of_a_program() {
        let mut calls = parse_runs(api, function, text)?.calls;
        let cause = format!(
            "it must be one run or request that reaches `{function}`, without `{}` before it",
            signature.module
        );
        let only = calls.pop().filter(|call| calls.len() == 1 && call.function == function);
        return only.ok_or_else(|| bad_input(text, format!("a run of {function}"), cause));
    }
    let bound =
        arguments(api, &signature.module, text).and_then(|given| given.bind(&signature.params));
    bound
        .map(|args| Call::new(function, args))
        .map_err(|cause| bad_input(text, format!("the arguments of {function}"), cause))
}

pub fn bad_input(text: &str, role: String, cause: String) -> Error {
    let mut shown: String = text.chars().take(200).collect();
    shown.extend((shown.len() < text.len()).then_some("..."));
    Error::BadInput { text: shown, role, cause }
}

pub fn signature<'a>(api: &'a Api, function: &str) -> Result<&'a Signature, Error> {
    api.functions.get(function).ok_or_else(|| Error::NoMatch {
        key: "function".to_owned(),
        name: function.to_owned(),
        nearest: nearest(function, api.functions.keys().map(String::as_str)),
    })
}

/// Short names are taken to be those that `module` sees.
pub fn arguments(api: &Api, module: &str, text: &str) -> Result<Arguments<Value>, String> {
    let written = match syntax::expression(&format!("f({text}\n)")) {
        Some(Expr::Call(callee, written)) if matches!(*callee, Expr::Name(_)) => written,
        _ => return Err("it is not a Python argument list".to_owned()),
    };
    let mut evaluator = Evaluator::explaining(api, module);
    let given = evaluator.arguments(&written).and_then(|given| evaluator.stored_arguments(given));
    given.ok_or_else(|| evaluator.complaint.unwrap_or_else(|| NOT_LITERAL.to_owned()))
}

pub fn input_in(api: &Api, module: &str, text: &str) -> Result<Input, String> {
    input_with(api, api, module, text)
}

fn input_with(names: &dyn Names, api: &Api, module: &str, text: &str) -> Result<Input, String> {
    let statements = syntax::statements(text.trim()).ok_or("it is not Python")?;
    let mut evaluator = Evaluator::explaining_with(names, api, module);
    let mut own_trail = None;
    for statement in &statements {
        let (targets, expr) = match statement {
            Stmt::Expr(expr) => (&[][..], expr),
            Stmt::Assign(assign) if own_trail.is_none() => {
                (assign.targets.as_slice(), assign.value.as_ref().ok_or("it assigns nothing")?)
            }
            _ => return Err("write one call, or `o = Class(...)` and then calls on `o`".to_owned()),
        };
        let (thing, trail) = one_call(&mut evaluator, names, api, expr)?;
        if *own_trail.get_or_insert(trail) != trail {
            return Err("after the first call, only calls on the instance that it made may follow"
                .to_owned());
        }
        targets.iter().for_each(|target| evaluator.assign(target, thing.clone()));
    }
    let trail = own_trail.map(|trail| evaluator.trails.swap_remove(trail)).ok_or("it is empty")?;
    Ok(Input::new(trail.into_iter().map(|(call, _)| call).collect()))
}

/// What an expression gives, and the trail that its outermost call went to.
fn one_call<'a>(
    evaluator: &mut Evaluator<'a>,
    names: &dyn Names,
    api: &Api,
    expr: &'a Expr,
) -> Result<(Evaluated<'a>, usize), String> {
    evaluator.latest = None;
    let thing = match evaluator.expr(expr) {
        Evaluated::Named(Meaning::Function(name))
            if api.functions.get(&name).is_some_and(|read| read.kind == Kind::Constant) =>
        {
            evaluator.start(&name, Fields::default()).unwrap_or_default()
        }
        thing => thing,
    };
    let last = evaluator
        .latest
        .and_then(|trail| Some((trail, &evaluator.trails[trail].last()?.0.function)));
    let callee = names.path("", if let Expr::Call(callee, _) = expr { callee } else { expr });
    let is_outermost = |function: &str| {
        function.split('.').rev().take(2).any(|word| word == expr.word())
            || callee.as_ref().is_some_and(|it| it.name() == function.trim_end_matches(".__init__"))
            || function.ends_with(".__call__")
    };
    match (last, evaluator.complaint.clone()) {
        (Some((trail, function)), None) if is_outermost(function) => Ok((thing, trail)),
        (_, complaint) => {
            Err(unknown_callee(api, expr).or(complaint).unwrap_or_else(|| NOT_LITERAL.to_owned()))
        }
    }
}

/// Says so if a call is of a plain name that the API lacks.
fn unknown_callee(api: &Api, expr: &Expr) -> Option<String> {
    let (first, rest) = match expr {
        Expr::Call(callee, _) => callee.dotted()?,
        _ => expr.dotted()?,
    };
    let words = [vec![first], rest].concat();
    let is_known = first == "o"
        || (1..=words.len()).any(|length| !candidates(api, &words[..length].join(".")).is_empty());
    let written = words.join(".");
    let known = api.entries().map(|entry| entry.name.trim_end_matches(".__init__"));
    (!is_known).then(|| match nearest(&written, known) {
        Some(name) => format!("`{written}` is not in scope; did you mean `{name}`?"),
        None => format!("`{written}` is not in scope"),
    })
}

pub fn hint(
    api: &Api,
    module: &str,
    text: &str,
    adapted: &crate::manifest::Adapted,
) -> Result<Type, String> {
    let written = syntax::expression(text)
        .filter(|written| !matches!(written, Expr::Number(_) | Expr::List(_) | Expr::Tuple(_)));
    let mut hints = Hints::new(api, api);
    hints.adapted = Some(adapted);
    let ty = hints.read(module, &written.ok_or("it is not a Python type hint")?);
    match hints.unknown {
        Some(name) => {
            let plain = ["bool", "bytes", "dict", "float", "int", "list", "set", "str", "tuple"];
            let nearest = nearest(&name, api.classes.keys().map(String::as_str).chain(plain));
            Err(format!(
                "`{name}` is not a type that pyrity knows; did you mean `{}`?",
                nearest.unwrap_or_default()
            ))
        }
        None => Ok(ty),
    }
}
