//! The signatures of functions: written with `def`, or made by an alias, a lambda or a wrapper.

use pyrity_corpora::{Api, Kind, Param, ParamKind, Signature, Type, Value, short_name};

use crate::eval::Evaluator;
use crate::hints::{Hints, either};
use crate::names::{Binding, MAX_ALIASES, Meaning, Names, Project, Scope, owner};
use crate::syntax::{Assign, Def, Expr, Outline, Parameter};

/// Functions of the standard library that wrap a function and keep its parameters.
const WRAPPERS: &[&str] = &[
    "cache",
    "lru_cache",
    "wraps",
    "update_wrapper",
    "singledispatch",
    "contextmanager",
    "staticmethod",
    "classmethod",
    "deprecated",
];
/// Functions of the standard library that make a function.
const MAKERS: &[&str] = &["partial", "partialmethod", "itemgetter", "attrgetter", "methodcaller"];

/// Reads definitions, given the classes of the source.
#[derive(Clone, Copy)]
pub struct Reader<'p, 'a> {
    pub project: &'p Project<'a>,
    pub classes: &'p Api,
}

/// A signature in the making.
#[derive(Default)]
pub struct Draft {
    pub signature: Signature,
    /// The types that its docstring gives to parameters.
    pub documented: Vec<(String, Type)>,
}

impl Draft {
    /// A function whose parameters only the running code shows.
    pub fn unknown() -> Self {
        let param = |name: &str, kind| Param { name: name.to_owned(), kind, ..Param::default() };
        Self::with_params(vec![
            param("args", ParamKind::Rest),
            param("kwargs", ParamKind::Keywords),
        ])
    }

    pub fn with_params(params: Vec<Param>) -> Self {
        Self { signature: Signature { params, ..Signature::default() }, documented: Vec::new() }
    }

    pub fn of_data(kind: Kind, returns: Type) -> Self {
        Self {
            signature: Signature { kind, returns, ..Signature::default() },
            documented: Vec::new(),
        }
    }

    pub fn at(mut self, scope: &Scope<'_>, line: u32) -> Self {
        (self.signature.path, self.signature.line) = (scope.unit.path.clone(), line);
        self
    }

    pub fn without_receiver(mut self) -> Self {
        let params = &mut self.signature.params;
        if params.first().is_some_and(|first| {
            matches!(first.kind, ParamKind::PositionalOnly | ParamKind::Positional)
        }) {
            params.remove(0);
        }
        self
    }
}

impl<'p, 'a> Reader<'p, 'a> {
    pub fn hints(&self, own_class: Option<&'p str>) -> Hints<'p> {
        let mut hints = Hints::new(self.project, self.classes);
        hints.own_class = own_class;
        hints
    }

    pub fn value(&self, scope: &str, expr: &'p Expr) -> Option<Value> {
        Evaluator::new(self.project, self.classes, scope).value(expr)
    }

    pub fn default(&self, scope: &str, expr: &'p Expr) -> Value {
        self.value(scope, expr).unwrap_or_else(|| Value::Opaque("default".to_owned()))
    }

    /// A `def` of `scope`, with the hints that it lacks taken from its overloads and its stub.
    pub fn def(&self, scope: &Scope<'a>, def: &'a Def, own_class: Option<&'p str>) -> Draft {
        let mut hints = self.hints(own_class);
        hints.generics = &def.generics;
        let mut draft = Draft::with_params(self.params(&scope.name, &def.params, &mut hints));
        let signature = &mut draft.signature;
        signature.returns =
            def.returns.as_ref().map(|hint| hints.read(&scope.name, hint)).unwrap_or_default();
        let overloads =
            scope.defs(&def.name).filter(|other| other.decorator(&["overload"]).is_some());
        let variants: Vec<_> = overloads
            .chain(self.project.stub(&scope.name).into_iter().flat_map(|stub| stub.defs(&def.name)))
            .collect();
        if !variants.is_empty() {
            let mut union_of = |hint_of: &dyn Fn(&'a Def) -> Option<&'a Expr>| {
                either(
                    variants
                        .iter()
                        .filter_map(|&variant| hint_of(variant))
                        .map(|hint| hints.read(&scope.name, hint))
                        .collect(),
                )
            };
            for param in signature.params.iter_mut().filter(|param| param.ty.is_any()) {
                param.ty = union_of(&|variant| {
                    variant.params.iter().find(|other| other.name == param.name)?.hint.as_ref()
                });
            }
            if signature.returns.is_any() {
                signature.returns = union_of(&|variant| variant.returns.as_ref());
            }
        }
        let outline = scope.unit.facts.outline_at(def.line);
        if let Some(class) = own_class.filter(|_| {
            signature.returns.is_any() && outline.is_some_and(|outline| outline.returns_own_class)
        }) {
            signature.returns = Type::Class(class.to_owned());
        }
        draft.documented = self.documented(scope, outline);
        draft.at(scope, def.line)
    }

    pub fn documented(&self, scope: &Scope<'a>, outline: Option<&Outline>) -> Vec<(String, Type)> {
        let hints = outline.iter().flat_map(|outline| &outline.documented);
        let types =
            hints.map(|(name, hint)| (name.clone(), self.hints(None).read(&scope.name, hint)));
        types.filter(|(_, ty)| !matches!(ty, Type::Any | Type::Unsupported(_))).collect()
    }

    fn params(&self, scope: &str, written: &'a [Parameter], hints: &mut Hints<'p>) -> Vec<Param> {
        let param = |written: &'a Parameter| {
            let default = written.default.as_ref().map(|default| self.default(scope, default));
            let mut ty =
                written.hint.as_ref().map(|hint| hints.read(scope, hint)).unwrap_or_default();
            if default == Some(Value::None) {
                ty = either(vec![ty, Type::None]);
            }
            Param { name: written.name.clone(), kind: written.kind, ty, default }
        };
        written.iter().map(param).collect()
    }

    /// The function that an expression of `scope` makes, if it makes one.
    pub fn callable(&self, scope: &Scope<'a>, expr: &'a Expr, depth: usize) -> Option<Draft> {
        match expr {
            _ if depth > MAX_ALIASES => None,
            Expr::Lambda(params, _) => {
                Some(Draft::with_params(self.params(&scope.name, params, &mut self.hints(None))))
            }
            Expr::Name(name) if scope.class.is_some() && scope.definition(name).is_some() => {
                self.bound_name(scope, name, depth)
            }
            Expr::Name(_) | Expr::Attribute(..) => self.named(scope, expr, depth),
            Expr::Call(..) => self.made(scope, expr, depth),
            Expr::Other(branches) if branches.len() == 3 => {
                self.callable(scope, &branches[0], depth + 1)
            }
            _ => None,
        }
    }

    fn bound_name(&self, scope: &Scope<'a>, name: &str, depth: usize) -> Option<Draft> {
        match scope.definition(name)? {
            Binding::Def(def) => Some(self.def(scope, def, None)),
            Binding::Assign(assign) => self.callable(scope, assign.value.as_ref()?, depth + 1),
            _ => None,
        }
    }

    fn named(&self, scope: &Scope<'a>, expr: &'a Expr, depth: usize) -> Option<Draft> {
        match self.project.path(&scope.name, expr) {
            Some(Meaning::Function(name) | Meaning::Data(name, _)) => {
                let (definer, _) = self
                    .project
                    .lineage(self.project.scope(owner(&name))?)
                    .find(short_name(&name))?;
                let draft = self.bound_name(definer, short_name(&name), depth)?;
                let is_class_method = definer
                    .defs(short_name(&name))
                    .any(|def| def.decorator(&["classmethod"]).is_some());
                Some(if is_class_method { draft.without_receiver() } else { draft })
            }
            _ => self.bound_method(scope, expr, depth),
        }
    }

    /// `instance.method`, where the instance is of a class of the source or a compiled pattern.
    fn bound_method(&self, scope: &Scope<'a>, expr: &Expr, depth: usize) -> Option<Draft> {
        let Expr::Attribute(object, name) = expr else { return None };
        let (home, made) = match self.project.path(&scope.name, object) {
            Some(Meaning::Data(variable, Assign { value: Some(value), .. })) => {
                (owner(&variable).to_owned(), value)
            }
            _ => (scope.name.clone(), &**object),
        };
        let Expr::Call(maker, _) = made else { return None };
        match self.project.path(&home, maker)? {
            Meaning::Class(class) => {
                let (definer, _) = self.project.lineage(self.project.class(&class)?).find(name)?;
                let is_property = definer.defs(name).any(is_property);
                self.bound_name(definer, name, depth)
                    .filter(|_| !is_property)
                    .map(Draft::without_receiver)
            }
            Meaning::External(maker) if maker == "re.compile" && name != "pattern" => {
                Some(Draft::unknown())
            }
            _ => None,
        }
    }

    fn made(&self, scope: &Scope<'a>, call: &'a Expr, depth: usize) -> Option<Draft> {
        let wrapped =
            || self.callable(scope, call.positional(0).or(call.keyword("func"))?, depth + 1);
        let word = call.word();
        if word.starts_with("partial") && MAKERS.contains(&word) {
            return Some(
                wrapped().map_or_else(Draft::unknown, |draft| partially_applied(draft, call)),
            );
        }
        let is_factory = self.makes_functions(scope, call);
        let is_known = is_factory || MAKERS.contains(&word) || WRAPPERS.contains(&word);
        is_known.then(|| wrapped().unwrap_or_else(Draft::unknown))
    }

    /// Whether a call is of a function of the source that returns functions.
    fn makes_functions(&self, scope: &Scope<'a>, mut call: &Expr) -> bool {
        while let Expr::Call(callee, _) = call {
            call = callee;
        }
        let Some(Meaning::Function(name)) = self.project.path(&scope.name, call) else {
            return false;
        };
        self.project.scope(owner(&name)).is_some_and(|home| {
            let by_hint =
                |def: &Def| def.returns.as_ref().is_some_and(|hint| hint.word() == "Callable");
            home.defs(short_name(&name)).any(|def| {
                by_hint(def)
                    || home
                        .unit
                        .facts
                        .outline_at(def.line)
                        .is_some_and(|outline| outline.returns_function)
            })
        })
    }

    /// Whether a variable may hold a function that reading does not show: it is no instance of a class.
    pub fn may_be_function(&self, scope: &Scope<'a>, assign: &Assign) -> bool {
        match &assign.value {
            Some(Expr::Call(callee, _)) => {
                !matches!(self.project.path(&scope.name, callee), Some(Meaning::Class(_)))
                    && !callee.word().starts_with(char::is_uppercase)
                    && callee.word() != "getLogger"
            }
            value => matches!(value, Some(Expr::Name(_) | Expr::Attribute(..) | Expr::Index(..))),
        }
    }

    /// A constant, if the variable holds data and its name or its value marks it as fixed.
    pub fn constant(&self, scope: &Scope<'a>, name: &str, assign: &'a Assign) -> Option<Draft> {
        let value =
            assign.value.as_ref().filter(|_| !name.starts_with("__") && name != "TYPE_CHECKING")?;
        let is_upper = !name.contains(char::is_lowercase) && name.contains(char::is_uppercase);
        let is_alias = assign.hint.as_ref().is_some_and(|hint| hint.word() == "TypeAlias");
        let is_no_data = matches!(
            value.word(),
            "TypeVar"
                | "ParamSpec"
                | "NewType"
                | "compile"
                | "getLogger"
                | "object"
                | "Union"
                | "Optional"
                | "Literal"
                | "Callable"
        );
        let literal = self.value(&scope.name, value);
        let is_constant = !is_alias && (literal.is_some() || (is_upper && !is_no_data));
        let hinted = || {
            assign
                .hint
                .as_ref()
                .map(|hint| self.hints(None).read(&scope.name, hint))
                .filter(|ty| !ty.is_any())
        };
        is_constant.then(|| {
            Draft::of_data(
                Kind::Constant,
                hinted().or_else(|| literal.as_ref().map(loose_type)).unwrap_or_default(),
            )
            .at(scope, assign.line)
        })
    }
}

/// The type of a value, in which a long or empty tuple stands for one of any length.
pub fn loose_type(value: &Value) -> Type {
    match Type::of(value) {
        Type::Tuple(items) if items.is_empty() || items.len() > 4 => {
            Type::TupleOf(Type::union(items).into())
        }
        ty => ty,
    }
}

pub fn is_property(def: &Def) -> bool {
    def.decorators.iter().any(|decorator| {
        decorator.word().ends_with("property")
            || matches!(decorator.word(), "getter" | "setter" | "reify")
    })
}

/// What is left to give after `partial(function, ...)`.
fn partially_applied(mut draft: Draft, call: &Expr) -> Draft {
    let params = &mut draft.signature.params;
    let by_position =
        |param: &Param| matches!(param.kind, ParamKind::PositionalOnly | ParamKind::Positional);
    let places = params.iter().take_while(|param| by_position(param)).count();
    let given = call
        .arguments()
        .iter()
        .filter(|argument| argument.keyword.is_none())
        .count()
        .saturating_sub(1);
    let receivers = usize::from(call.word() == "partialmethod").min(places);
    params.drain(receivers..places.min(receivers + given));
    let is_given = |param: &Param| call.keyword(&param.name).is_some();
    if let Some(first) = params.iter().position(|param| by_position(param) && is_given(param)) {
        params[first..]
            .iter_mut()
            .filter(|param| by_position(param))
            .for_each(|param| param.kind = ParamKind::KeywordOnly);
        params.retain(|param| param.kind != ParamKind::Rest);
    }
    params.retain(|param| !is_given(param));
    draft
}
