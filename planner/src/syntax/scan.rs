//! One pass over a whole tree, without recursion, for imports, outlines and uses of names.

use std::sync::LazyLock;

use tree_sitter::{Language, Node};

use super::uses::{Use, UseKind, conclude};
use super::{
    Damage, Expr, Facts, Guard, MAX_NESTING, Outline, Reader, Store, damage, docstring, line_of,
    parts,
};
use crate::ImportKind;

/// The names of the kinds of node, by id: asking a node for its kind costs a string's length.
static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let language = Language::from(tree_sitter_python::LANGUAGE);
    let kind = |id| match language.node_kind_for_id(id).filter(|_| language.node_kind_is_named(id))
    {
        Some("function_definition") => Kind::Function,
        Some("class_definition") => Kind::Class,
        Some("if_statement" | "elif_clause") => Kind::If,
        Some("block") => Kind::Block,
        Some("import_statement" | "import_from_statement") => Kind::Import,
        Some("call") => Kind::Call,
        Some("attribute") => Kind::Attribute,
        Some("assignment" | "augmented_assignment" | "delete_statement") => Kind::Assignment,
        Some("global_statement") => Kind::Global,

        Some("return_statement") => Kind::Return,
        Some("print_statement" | "exec_statement") => Kind::Python2,
        Some("string") => Kind::String,
        Some("integer") => Kind::Integer,
        Some(
            "argument_list"
            | "parameters"
            | "keyword_argument"
            | "subscript"
            | "list"
            | "tuple"
            | "dictionary"
            | "pair"
            | "comparison_operator"
            | "boolean_operator"
            | "not_operator"
            | "binary_operator"
            | "pattern_list"
            | "expression_list",
        ) => Kind::Expressions,
        _ => Kind::Other,
    };
    (0..language.node_kind_count() as u16).map(kind).collect()
});

#[derive(Clone, Copy)]
enum Kind {
    Function,
    Class,
    If,
    Block,
    Import,
    Call,
    Attribute,
    Assignment,
    Global,
    Return,
    Python2,
    String,
    Integer,
    /// Holds no statement.
    Expressions,
    Other,
}

/// What holds from a node's start up to the byte `end`.
#[derive(Clone, Copy)]
struct Frame {
    end: usize,
    /// The outline of the class, or of the outermost function.
    outline: Option<usize>,
    functions: u32,
    blocks: u32,
    imports: ImportKind,
}

struct Scan<'a, 'f> {
    reader: Reader<'a>,
    facts: &'f mut Facts,
    frame: Frame,
    outer_frames: Vec<Frame>,
    uses: Vec<Use<'a>>,
    /// The functions defined inside the current one.
    nested: Vec<&'a str>,
    /// Whether the parser flagged nothing, so that each node holds only what its kind allows.
    is_sound: bool,
}

pub(super) fn scan(reader: Reader<'_>, root: Node<'_>, facts: &mut Facts) {
    let frame = Frame {
        end: usize::MAX,
        outline: None,
        functions: 0,
        blocks: 0,
        imports: ImportKind::TopLevel,
    };
    let mut scan = Scan {
        reader,
        facts,
        frame,
        outer_frames: Vec::new(),
        uses: Vec::new(),
        nested: Vec::new(),
        is_sound: !root.has_error(),
    };
    scan.docstring(root);
    let mut cursor = root.walk();
    'nodes: loop {
        if scan.visit(cursor.node()) && cursor.goto_first_child() {
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                break 'nodes;
            }
        }
    }
    conclude(&scan.uses, scan.facts);
}

fn is_dotted(text: &str) -> bool {
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | 128..);
    text.bytes().all(is_part)
}

/// Whether expressions may hold a call, an attribute, a backtick or an old integer. Moving through
/// the tree costs far more than looking at the text.
fn may_matter(text: &str) -> bool {
    let bytes = text.strip_prefix('(').unwrap_or(text).as_bytes();
    bytes.iter().enumerate().any(|(place, byte)| match byte {
        b'(' | b'.' | b'`' => true,
        b'0'..=b'9' => {
            bytes.get(place + 1).is_some_and(|next| next.is_ascii_alphanumeric() || *next == b'_')
        }
        _ => false,
    })
}

/// The dotted name that a text starts with.
fn leading_name(text: &str) -> &str {
    let end = text.find(|char: char| !char.is_alphanumeric() && char != '_' && char != '.');
    &text[..end.unwrap_or(text.len())]
}

impl<'a> Scan<'a, '_> {
    /// Whether there is more to see inside the node.
    fn visit(&mut self, node: Node<'_>) -> bool {
        let kind = KINDS.get(usize::from(node.kind_id())).copied().unwrap_or(Kind::Other);
        if matches!(kind, Kind::Other) {
            return true;
        }
        while node.start_byte() >= self.frame.end {
            self.frame = self.outer_frames.pop().unwrap_or(Frame { end: usize::MAX, ..self.frame });
        }
        let source = self.reader.source(node);
        match kind {
            Kind::Function => self.definition(node, false),
            Kind::Class => self.definition(node, true),
            Kind::If => self.condition(node),
            Kind::Block => self.block(node),
            Kind::Import => {
                let found = self.reader.imports(node).into_iter();
                self.facts.imports.extend(found.map(|imported| (imported, self.frame.imports)));
                return false;
            }
            Kind::Call => return self.call(node, source),
            Kind::Attribute if is_dotted(source) => {
                self.note(UseKind::Read, source, node);
                return false;
            }
            Kind::Attribute => {
                let name = source.rfind('.').map_or("", |dot| &source[dot..]);
                self.note(UseKind::Read, name, node);
            }
            Kind::Assignment if self.frame.functions > 0 => self.assignment(node),
            Kind::Global => parts(node)
                .into_iter()
                .for_each(|name| self.note(UseKind::Global, self.reader.source(name), node)),
            Kind::Return => self.returned(source.trim_start_matches("return").trim_start()),
            Kind::Python2 if is_old_statement(source) => self.fail(damage::python_2(
                line_of(node),
                &format!("`{}` is a statement", leading_name(source)),
            )),
            Kind::String if source.starts_with('`') => {
                self.fail(damage::python_2(line_of(node), "it has backticks"))
            }
            Kind::String => {
                return source.bytes().take(2).any(|byte| byte.eq_ignore_ascii_case(&b'f'));
            }
            Kind::Integer if is_old_integer(source) => {
                self.fail(damage::python_2(line_of(node), &format!("it has the number {source}")))
            }
            _ => {}
        }
        let has_no_statement = matches!(kind, Kind::Expressions | Kind::Assignment | Kind::Return);
        !(self.is_sound && has_no_statement) || may_matter(source)
    }

    fn fail(&mut self, damage: Damage) {
        self.facts.damage.get_or_insert(damage);
    }

    fn enter(&mut self, frame: Frame) {
        self.outer_frames.push(std::mem::replace(&mut self.frame, frame));
    }

    fn note(&mut self, kind: UseKind, name: &'a str, node: Node<'_>) {
        let function = self.frame.outline.filter(|_| self.frame.functions > 0);
        self.uses.push(Use { kind, name, line: line_of(node), function });
    }

    fn block(&mut self, node: Node<'_>) {
        if node.child_count() == 0 {
            self.fail(damage::syntax_error(line_of(node)));
        } else if self.frame.blocks >= MAX_NESTING {
            self.fail(Damage::fatal(
                line_of(node),
                format!("its blocks nest more than {MAX_NESTING} deep, which Python refuses too"),
            ));
        }
        self.enter(Frame { end: node.end_byte(), blocks: self.frame.blocks + 1, ..self.frame });
    }

    fn condition(&mut self, node: Node<'_>) {
        match (self.reader.guard(node), node.child_by_field_name("consequence")) {
            (Guard::TypeChecking, Some(body)) => self.enter(Frame {
                end: body.end_byte(),
                imports: ImportKind::TypeChecking,
                ..self.frame
            }),
            (Guard::Main, _) => self.facts.is_script = true,
            _ => {}
        }
    }

    fn definition(&mut self, node: Node<'_>, is_class: bool) {
        let name = self.reader.field_source(node, "name");
        let mut frame = Frame { end: node.end_byte(), ..self.frame };
        if !is_class {
            frame.functions += 1;
            frame.imports = frame.imports.max(ImportKind::Deferred);
        }
        if self.frame.functions > 0 {
            self.nested.push(name);
            return self.enter(frame);
        }
        self.nested.clear();
        let doc = node
            .child_by_field_name("body")
            .and_then(|body| self.docstring(body))
            .unwrap_or_default();
        let outline = Outline {
            name: match self.frame.outline {
                Some(class) => format!("{}.{name}", self.facts.outlines[class].name),
                None => name.to_owned(),
            },
            line: line_of(node),
            last_line: node.end_position().row as u32 + 1,
            summary: docstring::summary(&doc),
            documented: docstring::documented(&doc),
            ..Outline::default()
        };
        frame.outline = Some(self.facts.outlines.len());
        self.facts.outlines.push(outline);
        self.enter(frame);
    }

    /// The docstring of a body, whose doctests are kept.
    fn docstring(&mut self, body: Node<'_>) -> Option<String> {
        let first = body.named_children(&mut body.walk()).find(|child| !child.is_extra())?;
        let string = first.child(0).filter(|child| child.kind() == "string")?;
        let Expr::Str(doc) = self.reader.string(string, 0) else { return None };
        if doc.contains(">>>") {
            self.facts.doctests.push(docstring::doctests(&doc));
        }
        Some(doc)
    }

    /// Whether there is more to see inside the call.
    fn call(&mut self, node: Node<'_>, source: &'a str) -> bool {
        let callee = leading_name(source);
        let is_by_fixed_name = || {
            let name = node.child_by_field_name("arguments").and_then(|list| list.named_child(1));
            name.is_some_and(|name| {
                name.kind() == "string" && !self.reader.source(name).starts_with('f')
            })
        };
        let rest = &source[callee.len()..];
        if !rest.starts_with('(') {
            return true;
        }
        if !(callee.ends_with("etattr") && is_by_fixed_name()) {
            self.note(UseKind::Call, callee, node);
        }
        let is_named = callee.starts_with(|first: char| first.is_alphabetic() || first == '_');
        if !self.is_sound || !is_named || may_matter(rest) {
            return true;
        }
        if callee.contains('.') {
            self.note(UseKind::Read, callee, node);
        }
        false
    }

    fn assignment(&mut self, node: Node<'_>) {
        let Some(left) = node.named_child(0) else { return };
        let is_single =
            !matches!(left.kind(), "pattern_list" | "tuple_pattern" | "expression_list");
        for target in if is_single { vec![left] } else { parts(left) } {
            let source = self.reader.source(target);
            let name = leading_name(source);
            let is_local = !source.contains(['.', '[']);
            self.note(if is_local { UseKind::Bind } else { UseKind::Change }, name, node);
            let attribute = source
                .strip_prefix("self.")
                .filter(|name| !name.contains(['.', '[']) && !name.starts_with('_'));
            if let (Some(name), Some(outline), "assignment") =
                (attribute, self.frame.outline, node.kind())
            {
                let value = node.child_by_field_name("right").filter(|right| {
                    is_single && (right.child_count() == 0 || right.kind() == "string")
                });
                self.facts.outlines[outline].stores.push(Store {
                    name: name.to_owned(),
                    hint: self.reader.optional(node, "type", 0),
                    value: value.map(|value| self.reader.expr(value, 0)),
                });
            }
        }
    }

    fn returned(&mut self, value: &str) {
        let Some(index) = self.frame.outline.filter(|_| self.frame.functions == 1) else { return };
        let outline = &mut self.facts.outlines[index];
        let is_cast = leading_name(value).ends_with("cast");
        let uncast = value
            .rsplit_once(',')
            .filter(|_| is_cast)
            .map(|(_, last)| last.trim().trim_end_matches(')'));
        let value = uncast.unwrap_or(value);
        let name = leading_name(value);
        let is_call = value[name.len()..].starts_with('(');
        let class = outline.name.rsplit('.').nth(1);
        outline.returns_own_class |= is_call && (name == "cls" || Some(name) == class);
        outline.returns_function |= name == "lambda"
            || name.ends_with("partial")
            || (name == value && self.nested.contains(&name));
    }
}

/// `print x` or `exec "x"`. With an operator or a bracket after it, the word is a name.
fn is_old_statement(source: &str) -> bool {
    let rest = source[leading_name(source).len()..].trim_start();
    let is_operator = ["if", "in", "is", "and", "or", "not"].contains(&leading_name(rest));
    !is_operator && rest.starts_with(|char: char| char.is_alphanumeric() || "_'\"`{".contains(char))
}

/// `10L` or `0777`.
fn is_old_integer(source: &str) -> bool {
    let is_octal = source.starts_with('0')
        && source.bytes().all(|byte| byte.is_ascii_digit())
        && source.contains(|char| char != '0');
    is_octal || source.ends_with(['l', 'L'])
}
