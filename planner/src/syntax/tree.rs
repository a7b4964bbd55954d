//! The part of Python's syntax that the planner reads, free of the parser and fit for the cache.

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Expr {
    None,
    Ellipsis,
    Bool(bool),
    /// As written.
    Number(String),
    Str(String),
    /// The code points of a string that holds a lone surrogate.
    Surrogates(Vec<u32>),
    Bytes(Vec<u8>),
    /// The pieces of an f-string, to be joined.
    Format(Vec<Expr>),
    Name(String),
    Attribute(Box<Expr>, String),
    Call(Box<Expr>, Vec<Argument>),
    Index(Box<Expr>, Vec<Expr>),
    /// Start, stop and step, each [`Expr::None`] if absent.
    Slice(Box<[Expr; 3]>),
    List(Vec<Expr>),
    Tuple(Vec<Expr>),
    Set(Vec<Expr>),
    /// Its items are pairs as tuples, or [`Expr::DoubleStar`].
    Dict(Vec<Expr>),
    Star(Box<Expr>),
    DoubleStar(Box<Expr>),
    Unary(String, Box<Expr>),
    Binary(Box<Expr>, String, Box<Expr>),
    Lambda(Vec<Parameter>, Box<Expr>),
    Comprehension(Box<Comprehension>),
    /// Anything else, with the expressions inside it.
    Other(Vec<Expr>),
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Argument {
    pub keyword: Option<String>,
    pub value: Expr,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Comprehension {
    /// The built-in that makes its result from the items.
    pub maker: String,
    pub item: Expr,
    /// The target and the iterable of each `for`.
    pub loops: Vec<(Expr, Expr)>,
    pub is_filtered: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Parameter {
    pub name: String,
    pub kind: pyrity_corpora::ParamKind,
    pub hint: Option<Expr>,
    pub default: Option<Expr>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Stmt {
    Import(Imported),
    Def(Box<Def>),
    Class(Box<ClassDef>),
    Assign(Box<Assign>),
    Augment(Expr, String, Expr),
    Expr(Expr),
    Return(Expr),
    Delete(Vec<Expr>),
    For(Expr, Expr, Vec<Stmt>),
    /// Each context manager with its target.
    With(Vec<(Expr, Option<Expr>)>, Vec<Stmt>),
    /// Statements that may or may not run.
    Branch(Guard, Vec<Stmt>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Guard {
    Other,
    TypeChecking,
    Main,
    /// The body of a `try`, or a doctest that shows a traceback.
    MayRaise,
}

/// One name of an import statement.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Imported {
    /// With the leading dots of a relative import.
    pub module: String,
    /// What follows `from module import`, which may be `*`.
    pub name: Option<String>,
    pub alias: Option<String>,
    pub line: u32,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Def {
    pub name: String,
    pub line: u32,
    pub decorators: Vec<Expr>,
    /// The type parameters that have a bound.
    pub generics: Vec<(String, Expr)>,
    pub params: Vec<Parameter>,
    pub returns: Option<Expr>,
    /// Empty but in tests.
    pub body: Vec<Stmt>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClassDef {
    pub name: String,
    pub line: u32,
    pub decorators: Vec<Expr>,
    pub bases: Vec<Argument>,
    pub body: Vec<Stmt>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assign {
    pub targets: Vec<Expr>,
    pub hint: Option<Expr>,
    pub value: Option<Expr>,
    pub line: u32,
}

impl Expr {
    /// The last word of a name, of an attribute, or of what is called or indexed: `field` in
    /// `attrs.field(default=1)`.
    pub fn word(&self) -> &str {
        match self {
            Self::Name(name) | Self::Attribute(_, name) => name,
            Self::Call(inner, _) | Self::Index(inner, _) => inner.word(),
            _ => "",
        }
    }

    /// The first and the further words of `a.b.c`.
    pub fn dotted(&self) -> Option<(&str, Vec<&str>)> {
        match self {
            Self::Name(name) => Some((name, Vec::new())),
            Self::Attribute(object, name) => {
                let (first, mut rest) = object.dotted()?;
                rest.push(name);
                Some((first, rest))
            }
            _ => None,
        }
    }

    /// The arguments, if it is a call.
    pub fn arguments(&self) -> &[Argument] {
        match self {
            Self::Call(_, arguments) => arguments,
            _ => &[],
        }
    }

    pub fn positional(&self, index: usize) -> Option<&Self> {
        let argument = self.arguments().get(index)?;
        argument.keyword.is_none().then_some(&argument.value)
    }

    pub fn keyword(&self, name: &str) -> Option<&Self> {
        keyword(self.arguments(), name)
    }

    /// The items of a list, tuple or set display.
    pub fn items(&self) -> Option<&[Self]> {
        match self {
            Self::List(items) | Self::Tuple(items) | Self::Set(items) => Some(items),
            _ => None,
        }
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Str(text) => Some(text),
            _ => None,
        }
    }

    /// The names in `"a, b"` or `["a", "b"]`.
    pub fn listed_names(&self) -> Vec<&str> {
        match self {
            Self::Str(text) => {
                text.split([',', ' ', '\n']).filter(|name| !name.is_empty()).collect()
            }
            _ => self.items().unwrap_or_default().iter().filter_map(Self::text).collect(),
        }
    }
}

pub fn keyword<'a>(arguments: &'a [Argument], name: &str) -> Option<&'a Expr> {
    let is_named = |argument: &&Argument| argument.keyword.as_deref() == Some(name);
    arguments.iter().find(is_named).map(|argument| &argument.value)
}

impl Imported {
    /// The name that it binds.
    pub fn bound_name(&self) -> &str {
        let first = self.module.split('.').next().unwrap_or_default();
        self.alias.as_deref().or(self.name.as_deref()).unwrap_or(first)
    }
}

impl Def {
    pub fn decorator(&self, words: &[&str]) -> Option<&Expr> {
        self.decorators.iter().find(|decorator| words.contains(&decorator.word()))
    }
}
