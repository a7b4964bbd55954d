//! The public API of the legacy: its modules, functions and classes.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::program::Program;
use crate::{Fields, OrderRule, Type, Value, World, WorldUse};

/// The last part of a dotted name.
pub fn short_name(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or(name)
}

/// A name without its case and underscores, under which `toRoman` and `to_roman` are one.
pub fn fold_name(name: &str) -> String {
    name.chars().filter(|&char| char != '_').flat_map(char::to_lowercase).collect()
}

/// Everything is keyed by its dotted name, at the place where it is defined.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Api {
    /// Every module of the source, private ones too.
    pub modules: BTreeMap<String, Module>,
    /// The functions in scope, and the constructors that their inputs need.
    pub functions: BTreeMap<String, Signature>,
    /// The classes that those functions belong to or mention.
    pub classes: BTreeMap<String, Class>,
    /// The commands that are compared as a whole. Each is a module too.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub programs: BTreeMap<String, Program>,
    /// The `[world]` of the config, which every call meets.
    #[serde(default, skip_serializing_if = "World::is_empty")]
    pub world: World,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Module {
    /// Relative to the source root.
    pub path: String,
    /// The modules of the same source that it imports.
    pub imports: Vec<String>,
    /// Why some or all of the file could not be read. A module in scope with a fault is `not_run`,
    /// since it may define functions that nobody has seen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fault: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Signature {
    /// `module.function` or `module.Class.method`. An inherited method is named under the subclass.
    pub name: String,
    pub module: String,
    /// The dotted name of the class that it belongs to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub class: Option<String>,
    pub kind: Kind,
    /// Without `self` or `cls`, and without the parameters in `fixed`.
    pub params: Vec<Param>,
    #[serde(default, skip_serializing_if = "Type::is_any")]
    pub returns: Type,
    /// Keyword arguments that every Python call gets and the port never sees.
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub fixed: Fields,
    /// The file that defines it, relative to the source root.
    pub path: String,
    pub line: u32,
    /// False for a constructor that only serves other functions' inputs; its calls count nowhere.
    pub in_scope: bool,
    /// Whether it counts only where the port has it, as a generated `__eq__` does.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub if_ported: bool,
    /// The module whose globals it changes or may read. Functions with the same one are called in
    /// sequences, each of which starts from a fresh process on both sides.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_state: Option<String>,
    /// The functions of other modules that can reach those globals, and so may follow it too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub state_users: Vec<String>,
    /// The globals that it changes and that no function of its module reads.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hidden_state: Vec<String>,
    /// The places in its result whose order counts although they are dicts, or not although they are lists.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub order: Vec<OrderRule>,
    #[serde(default, skip_serializing_if = "WorldUse::is_default")]
    pub world: WorldUse,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// Needs no instance: a module's function, or a static or class method.
    #[default]
    Function,
    /// `Class.__init__`, written or not. Its outcome is `None`; later calls show the state.
    Constructor,
    Method,
    /// A property or a public attribute of an instance.
    Attribute,
    /// A constant of a module or class, or an enum member; compared only where the port has one.
    Constant,
    /// The first call of each input of a program. It does nothing, and counts nowhere.
    Start,
    /// A run of a program that reaches one subcommand, or a request that reaches one route; or none.
    Run,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Param {
    pub name: String,
    pub kind: ParamKind,
    /// For `*args` and `**kwargs`, the type of each value.
    #[serde(rename = "type", default, skip_serializing_if = "Type::is_any")]
    pub ty: Type,
    /// [`Value::Opaque`] for a default that is not known or cannot be stored.
    #[serde(
        default,
        deserialize_with = "crate::json::present",
        skip_serializing_if = "Option::is_none"
    )]
    pub default: Option<Value>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ParamKind {
    PositionalOnly,
    #[default]
    Positional,
    /// `*args`; its argument is a tuple.
    Rest,
    KeywordOnly,
    /// `**kwargs`; its argument is a dict.
    Keywords,
    /// The value for a property's setter. A call that has it assigns, and one without it reads.
    Assigned,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Class {
    pub name: String,
    pub module: String,
    pub kind: ClassKind,
    /// Dotted where they are the project's own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub bases: Vec<String>,
    /// Public attributes, or the keys of a `TypedDict`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Field>,
    /// An enum's [`Value::Member`]s.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub members: Vec<Value>,
    /// An enum's further names, each with the name of the member that it stands for.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub aliases: BTreeMap<String, String>,
    /// Whether its instances hold something that only their methods show.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub private_state: bool,
    /// Whether it extends `str`, `bytes` or a number, and an instance is its constructor's one argument.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_its_argument: bool,
    pub line: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ClassKind {
    #[default]
    Plain,
    /// Constructed from its fields: a dataclass, a named tuple, an attrs or pydantic model.
    Record,
    /// Its values are plain dicts.
    TypedDict,
    Enum,
    Exception,
    /// A protocol or abstract class, of which only subclasses have instances.
    Abstract,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Field {
    pub name: String,
    #[serde(rename = "type", default, skip_serializing_if = "Type::is_any")]
    pub ty: Type,
}

/// A part of the source that is not in scope, which the verdict names among its conditions.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct LeftOut {
    pub kind: LeftOutKind,
    /// Dotted, or for a file or a folder its path under the source root.
    pub name: String,
    pub why: String,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum LeftOutKind {
    SpecialMethod,
    Function,
    Constant,
    File,
    Folder,
}

/// The interpreter that gave the outcomes.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct PythonVersions {
    /// Such as `CPython 3.12.1`.
    pub interpreter: String,
    /// The versions of the distributions that the legacy imported.
    pub packages: BTreeMap<String, String>,
}

impl Param {
    /// Whether a call may leave it out.
    pub fn is_optional(&self) -> bool {
        self.default.is_some()
            || matches!(self.kind, ParamKind::Rest | ParamKind::Keywords | ParamKind::Assigned)
    }

    /// The type of its whole argument, which for `*args` and `**kwargs` holds the single values.
    pub fn argument_type(&self) -> Type {
        match self.kind {
            ParamKind::Rest => Type::TupleOf(self.ty.clone().into()),
            ParamKind::Keywords => Type::Dict(Type::Str.into(), self.ty.clone().into()),
            _ => self.ty.clone(),
        }
    }
}

impl Signature {
    /// Whether it is called on an instance, or a started program, and so never starts an input.
    pub fn needs_instance(&self) -> bool {
        matches!(self.kind, Kind::Method | Kind::Attribute | Kind::Run)
    }

    /// Whether it is a property that can be assigned to.
    pub fn has_setter(&self) -> bool {
        self.kind == Kind::Attribute && !self.params.is_empty()
    }

    /// Whether it yields an instance of its own class, and so can start a sequence.
    pub fn makes_instance(&self) -> bool {
        let is_own =
            |ty: &Type| matches!(ty, Type::Class(name) if Some(name) == self.class.as_ref());
        self.kind == Kind::Constructor
            || (!self.needs_instance() && self.returns.options().iter().any(is_own))
    }

    /// The arguments with every omitted one at its default, in the order of the parameters.
    pub fn with_defaults(&self, args: &Fields) -> Fields {
        let bound = |param: &Param| match (args.get(&param.name), param.kind) {
            (Some(value), _) => Some(value.clone()),
            (None, ParamKind::Rest) => Some(Value::Tuple(Vec::new())),
            (None, ParamKind::Keywords) => Some(Value::Dict(Vec::new())),
            (None, _) => param.default.clone(),
        };
        self.params.iter().filter_map(|param| Some((param.name.clone(), bound(param)?))).collect()
    }
}

impl Api {
    /// Takes the functions and classes that `other` has for some modules, in place of its own.
    pub fn take_modules(&mut self, other: &Self, is_taken: impl Fn(&str) -> bool) {
        self.functions.retain(|_, function| !is_taken(&function.module));
        self.classes.retain(|_, class| !is_taken(&class.module));
        self.programs.retain(|name, _| !is_taken(name));
        let programs = other.programs.iter().filter(|(name, _)| is_taken(name));
        self.programs.extend(programs.map(|(name, program)| (name.clone(), program.clone())));
        let functions = other.functions.iter().filter(|(_, function)| is_taken(&function.module));
        self.functions.extend(functions.map(|(name, function)| (name.clone(), function.clone())));
        let classes = other.classes.iter().filter(|(_, class)| is_taken(&class.module));
        self.classes.extend(classes.map(|(name, class)| (name.clone(), class.clone())));
    }

    pub fn constructor(&self, class: &str) -> Option<&Signature> {
        self.functions.get(&format!("{class}.__init__"))
    }

    /// The functions of a class, by name.
    pub fn members<'a>(&'a self, class: &'a str) -> impl Iterator<Item = &'a Signature> {
        let from_class = self.functions.range(format!("{class}.")..format!("{class}/"));
        from_class
            .map(|(_, signature)| signature)
            .filter(move |signature| signature.class.as_deref() == Some(class))
    }

    /// The functions that inputs can start with: those in scope, the starts of programs, and the makers
    /// of instances for methods in scope.
    pub fn entries(&self) -> impl Iterator<Item = &Signature> {
        let serves = |class: &str| {
            self.members(class).any(|member| member.in_scope && member.needs_instance())
        };
        self.functions.values().filter(move |signature| {
            let serves_methods =
                || signature.makes_instance() && signature.class.as_deref().is_some_and(serves);
            !signature.needs_instance()
                && (signature.in_scope || signature.kind == Kind::Start || serves_methods())
        })
    }
}
