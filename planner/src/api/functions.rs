//! The signatures of functions and constants.

use pyrity_corpora::{Api, Kind, Param, ParamKind, Signature, Type, Value};

use crate::eval::Evaluator;
use crate::hints::{Hints, either};
use crate::names::{Project, Scope};
use crate::syntax::{Assign, Def, Expr, Outline, Parameter};

/// Reads definitions, given the classes of the source.
#[derive(Clone, Copy)]
pub struct Reader<'p, 'a> {
    pub project: &'p Project<'a>,
    pub classes: &'p Api,
}

/// A signature in the making.
#[derive(Default)]
pub struct Draft {
    /// In a box, since it is large and moves often.
    pub signature: Box<Signature>,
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
        Self {
            signature: Signature { params, ..Signature::default() }.into(),
            documented: Vec::new(),
        }
    }

    pub fn of_data(kind: Kind, returns: Type) -> Self {
        Self {
            signature: Signature { kind, returns, ..Signature::default() }.into(),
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

    pub fn params(
        &self,
        scope: &str,
        written: &'a [Parameter],
        hints: &mut Hints<'p>,
    ) -> Vec<Param> {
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

    /// A constant, if the variable holds data and its name or its value marks it as fixed.
    pub fn constant(&self, scope: &Scope<'a>, name: &str, assign: &'a Assign) -> Option<Draft> {
        let value =
            assign.value.as_ref().filter(|_| !name.starts_with("__") && name != "TYPE_CHECKING")?;
        let is_upper = !name.contains(char::is_lowercase) && name.contains(char::is_uppercase);
        let is_alias = assign.hint.as_ref().is_some_and(|hint| hint.word() == "TypeAlias")
            || self.hints(None).is_type(&scope.name, value);
        let is_no_data = matches!(value.word(), "compile" | "getLogger" | "object");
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
