//! Turns Python text into facts. Only this folder and `migration/outline.rs` know tree-sitter.

mod class_calls;
mod damage;
mod docstring;
mod expressions;
mod hazards;
mod mend;
mod parser;
mod scan;
mod skeleton;
mod statements;
mod strings;
mod text;
mod tokens;
mod tree;
mod uses;

use serde::{Deserialize, Serialize};
use tree_sitter::{Node, Tree};

pub use docstring::doctests;
pub use parser::parse;
pub use skeleton::Skeleton;
pub use text::decode;
pub use tree::*;

use crate::{Hazard, ImportKind};
use mend::Mended;

/// How deeply expressions and blocks are read. CPython itself stops at 100 levels of indentation.
pub const MAX_NESTING: u32 = 100;

/// All that the planner needs of one file. It depends on the file's content alone.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Facts {
    pub body: Vec<Stmt>,
    pub imports: Vec<(Imported, ImportKind)>,
    /// By line.
    pub outlines: Vec<Outline>,
    /// Their functions are named within the module.
    pub hazards: Vec<Hazard>,
    /// The examples of each docstring.
    pub doctests: Vec<Vec<Stmt>>,
    pub lines: u32,
    pub is_script: bool,
    pub damage: Option<Damage>,
    /// Filled in only where there is a cache.
    pub skeleton: Skeleton,
}

/// What the body of a function or class shows.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// Within its module, such as `Account.hold`.
    pub name: String,
    pub line: u32,
    pub last_line: u32,
    pub summary: String,
    /// Assignments to public attributes of `self`.
    pub stores: Vec<Store>,
    /// For a special method, the outlines of the methods of its class that it calls.
    pub calls: Vec<usize>,
    /// The hints that its docstring gives to parameters.
    pub documented: Vec<(String, Expr)>,
    /// Whether it calls the `__init__` of a base.
    pub initialises_base: bool,
    pub returns_own_class: bool,
    pub returns_function: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Store {
    pub name: String,
    pub hint: Option<Expr>,
    /// Kept where it is one name or one literal.
    pub value: Option<Expr>,
}

/// Why a file was not read in full.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Damage {
    pub line: u32,
    pub message: String,
    /// Whether definitions may have been missed.
    pub is_fatal: bool,
}

impl Damage {
    pub fn fatal(line: u32, message: impl Into<String>) -> Self {
        Self { line, message: message.into(), is_fatal: true }
    }
}

impl From<Damage> for Facts {
    fn from(damage: Damage) -> Self {
        Self { damage: Some(damage), ..Self::default() }
    }
}

impl Facts {
    /// Reads a file's bytes. The bodies of functions are kept only `with_bodies`, for tests.
    pub fn read(bytes: &[u8], with_bodies: bool) -> Self {
        let text = match decode(bytes) {
            Ok(text) => text,
            Err(damage) => return damage.into(),
        };
        let Some(tree) = parse(&text) else { return damage::too_long().into() };
        let facts = Self::of_tree(&text, &tree, with_bodies);
        let Some(first) = &facts.damage else { return facts };
        let damage = match mend::mend(&text) {
            Ok(Mended { text, unread }) => {
                let mended = parse(&text).map(|tree| Self::of_tree(&text, &tree, with_bodies));
                match mended.filter(|mended| mended.damage.is_none()) {
                    Some(mended) => return Self { damage: unread.map(damage::unread), ..mended },
                    None => first.clone(),
                }
            }
            Err(line) if *first == damage::syntax_error(first.line) => damage::syntax_error(line),
            Err(_) => first.clone(),
        };
        Self { damage: Some(damage::merge_conflict(&text).unwrap_or(damage)), ..facts }
    }

    fn of_tree(text: &str, tree: &Tree, with_bodies: bool) -> Self {
        let (reader, root) = (Reader { text, with_bodies }, tree.root_node());
        let lines = text.lines().count() as u32;
        let mut facts = Self { body: reader.block(root, 0), lines, ..Self::default() };
        scan::scan(reader, root, &mut facts);
        facts.damage = facts.damage.or_else(|| first_error(root).map(damage::syntax_error));
        facts
    }

    pub fn outline_at(&self, line: u32) -> Option<&Outline> {
        let found = self.outlines.binary_search_by_key(&line, |outline| outline.line);
        found.ok().map(|index| &self.outlines[index])
    }
}

/// The statements of a snippet, or `None` if it is not Python.
pub fn statements(text: &str) -> Option<Vec<Stmt>> {
    let tree = parse(text).filter(|tree| !tree.root_node().has_error())?;
    Some(Reader { text, with_bodies: true }.block(tree.root_node(), 0))
}

/// A snippet that is one expression.
pub fn expression(text: &str) -> Option<Expr> {
    match <[Stmt; 1]>::try_from(statements(&format!("(\n{text}\n)"))?) {
        Ok([Stmt::Expr(expr)]) => Some(expr),
        _ => None,
    }
}

/// The line of the first node that the parser flagged.
fn first_error(root: Node<'_>) -> Option<u32> {
    let mut node = Some(root).filter(Node::has_error)?;
    while !node.is_error()
        && let Some(child) = parts_with_errors(node).first().copied()
    {
        node = child;
    }
    Some(line_of(node))
}

fn parts_with_errors(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).filter(Node::has_error).collect()
}

/// Reads nodes of the tree of one text.
#[derive(Clone, Copy)]
struct Reader<'a> {
    text: &'a str,
    with_bodies: bool,
}

impl<'a> Reader<'a> {
    fn source(&self, node: Node<'_>) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn field_source(&self, node: Node<'_>, field: &str) -> &'a str {
        node.child_by_field_name(field).map_or("", |child| self.source(child))
    }
}

/// The named children of a node, without comments.
fn parts(node: Node<'_>) -> Vec<Node<'_>> {
    let is_code = |child: &Node<'_>| !child.is_extra() || child.is_error();
    node.named_children(&mut node.walk()).filter(is_code).collect()
}

fn line_of(node: Node<'_>) -> u32 {
    node.start_position().row as u32 + 1
}
