//! Reads expressions out of the parser's tree.

use pyrity_corpora::ParamKind;
use tree_sitter::Node;

use super::strings::concatenated;
use super::{Argument, Comprehension, Expr, MAX_NESTING, Parameter, Reader, parts};

impl Reader<'_> {
    pub(super) fn expr(&self, node: Node<'_>, depth: u32) -> Expr {
        if depth > MAX_NESTING {
            return Expr::Other(Vec::new());
        }
        let depth = depth + 1;
        let boxed = |field: &str| Box::new(self.field(node, field, depth));
        let word = |field: &str| self.field_source(node, field).to_owned();
        let expr = match node.kind() {
            "identifier" => Expr::Name(self.source(node).to_owned()),
            "string" => self.string(node, depth),
            "integer" | "float" => Expr::Number(self.source(node).to_owned()),
            "true" => Expr::Bool(true),
            "false" => Expr::Bool(false),
            "none" => Expr::None,
            "ellipsis" => Expr::Ellipsis,
            "attribute" => Expr::Attribute(boxed("object"), word("attribute")),
            "call" => Expr::Call(
                boxed("function"),
                self.arguments(node.child_by_field_name("arguments"), depth),
            ),
            "unary_operator" => Expr::Unary(word("operator"), boxed("argument")),
            "binary_operator" if self.has_misread_xor(node) => Expr::Other(Vec::new()),
            "binary_operator" => Expr::Binary(boxed("left"), word("operator"), boxed("right")),
            "lambda" => Expr::Lambda(self.parameters(node, depth), boxed("body")),
            "slice" => self.slice(node, depth),
            "list_comprehension" | "generator_expression" => {
                self.comprehension("list", node, depth)
            }
            "set_comprehension" => self.comprehension("set", node, depth),
            "dictionary_comprehension" => self.comprehension("dict", node, depth),
            kind => compound(kind, self.exprs(node, depth)),
        };
        star_outermost(expr)
    }

    /// The grammar binds `^` more tightly than `&`, and Python less.
    fn has_misread_xor(&self, node: Node<'_>) -> bool {
        let is = |node: Node<'_>, operator: &str| self.field_source(node, "operator") == operator;
        is(node, "&") && parts(node).into_iter().any(|operand| is(operand, "^"))
    }

    pub(super) fn exprs(&self, node: Node<'_>, depth: u32) -> Vec<Expr> {
        parts(node).into_iter().map(|part| self.expr(part, depth)).collect()
    }

    pub(super) fn optional(&self, node: Node<'_>, field: &str, depth: u32) -> Option<Expr> {
        node.child_by_field_name(field).map(|child| self.expr(child, depth))
    }

    pub(super) fn field(&self, node: Node<'_>, field: &str, depth: u32) -> Expr {
        self.optional(node, field, depth).unwrap_or(Expr::Other(Vec::new()))
    }

    pub(super) fn arguments(&self, list: Option<Node<'_>>, depth: u32) -> Vec<Argument> {
        let argument = |node: Node<'_>| match node.kind() {
            "keyword_argument" => Argument {
                keyword: Some(self.field_source(node, "name").to_owned()),
                value: self.field(node, "value", depth),
            },
            _ => Argument { keyword: None, value: self.expr(node, depth) },
        };
        match list {
            Some(list) if list.kind() == "argument_list" => {
                parts(list).into_iter().map(argument).collect()
            }
            generator => generator.into_iter().map(argument).collect(),
        }
    }

    /// The parameters of a `def` or a lambda.
    pub(super) fn parameters(&self, function: Node<'_>, depth: u32) -> Vec<Parameter> {
        let mut params: Vec<Parameter> = Vec::new();
        let mut kind = ParamKind::Positional;
        for node in function.child_by_field_name("parameters").map(parts).unwrap_or_default() {
            let head = self.source(
                node.named_child(0).filter(|_| node.kind().ends_with("parameter")).unwrap_or(node),
            );
            let name = head.trim_start_matches('*').trim();
            let own_kind = match head.bytes().take_while(|&byte| byte == b'*').count() {
                0 => kind,
                1 => ParamKind::Rest,
                _ => ParamKind::Keywords,
            };
            if own_kind == ParamKind::Rest {
                kind = ParamKind::KeywordOnly;
            }
            match name {
                "" => {}
                "/" => params.iter_mut().for_each(|param| param.kind = ParamKind::PositionalOnly),
                _ => params.push(Parameter {
                    name: name.to_owned(),
                    kind: own_kind,
                    hint: self.optional(node, "type", depth),
                    default: self.optional(node, "value", depth),
                }),
            }
        }
        params
    }

    fn slice(&self, node: Node<'_>, depth: u32) -> Expr {
        let mut bounds = [Expr::None, Expr::None, Expr::None];
        let mut place = 0;
        for child in node.children(&mut node.walk()).filter(|child| !child.is_extra()) {
            match child.kind() {
                ":" => place = (place + 1).min(2),
                _ => bounds[place] = self.expr(child, depth),
            }
        }
        Expr::Slice(bounds.into())
    }

    fn comprehension(&self, maker: &str, node: Node<'_>, depth: u32) -> Expr {
        let clauses = parts(node);
        let loops = clauses.iter().filter(|clause| clause.kind() == "for_in_clause");
        let read = |&clause: &Node<'_>| {
            (self.field(clause, "left", depth), self.field(clause, "right", depth))
        };
        Expr::Comprehension(Box::new(Comprehension {
            maker: maker.to_owned(),
            item: self.field(node, "body", depth),
            loops: loops.map(read).collect(),
            is_filtered: clauses.iter().any(|clause| clause.kind() == "if_clause"),
        }))
    }
}

/// An expression that its parts describe in full.
fn compound(kind: &str, mut parts: Vec<Expr>) -> Expr {
    match (kind, parts.len()) {
        ("list" | "list_pattern", _) => Expr::List(parts),
        (
            "tuple" | "tuple_pattern" | "expression_list" | "pattern_list" | "pair"
            | "type_parameter",
            _,
        ) => Expr::Tuple(parts),
        ("set", _) => Expr::Set(parts),
        ("dictionary", _) => Expr::Dict(parts),
        ("concatenated_string", _) => concatenated(parts),
        ("parenthesized_expression" | "type" | "await" | "as_pattern_target" | "decorator", 1) => {
            parts.remove(0)
        }
        ("list_splat" | "list_splat_pattern", 1) => Expr::Star(parts.remove(0).into()),
        ("dictionary_splat", 1) => Expr::DoubleStar(parts.remove(0).into()),
        ("subscript", 2..) => Expr::Index(parts.remove(0).into(), parts),
        ("generic_type" | "union_type" | "member_type", 2) => {
            match (parts.remove(0), parts.remove(0)) {
                (left, right) if kind == "union_type" => {
                    Expr::Binary(left.into(), "|".to_owned(), right.into())
                }
                (base, Expr::Tuple(arguments)) => Expr::Index(base.into(), arguments),
                (base, name) => Expr::Attribute(base.into(), name.word().to_owned()),
            }
        }
        _ => Expr::Other(parts),
    }
}

/// The grammar reads `*f(x)` as a call of `*f`.
fn star_outermost(mut expr: Expr) -> Expr {
    if let Expr::Attribute(head, _)
    | Expr::Call(head, _)
    | Expr::Index(head, _)
    | Expr::Binary(head, ..) = &mut expr
        && let Expr::Star(inner) = &mut **head
    {
        **head = std::mem::replace(&mut **inner, Expr::None);
        return Expr::Star(expr.into());
    }
    expr
}
