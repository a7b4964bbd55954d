//! Reads statements out of the parser's tree.

use tree_sitter::Node;

use super::{
    Assign, ClassDef, Def, Expr, Guard, Imported, MAX_NESTING, Reader, Stmt, class_calls, line_of,
    parts,
};

impl Reader<'_> {
    pub(super) fn block(&self, node: Node<'_>, depth: u32) -> Vec<Stmt> {
        let mut body = Vec::new();
        if depth <= MAX_NESTING {
            for statement in parts(node) {
                self.statement(statement, depth + 1, &mut body);
            }
        }
        body
    }

    /// The block that ends a compound statement or one of its clauses.
    fn suite(&self, node: Node<'_>, depth: u32) -> Vec<Stmt> {
        let block = parts(node).into_iter().find(|part| part.kind() == "block");
        block.map(|block| self.block(block, depth)).unwrap_or_default()
    }

    fn statement(&self, node: Node<'_>, depth: u32, out: &mut Vec<Stmt>) {
        match node.kind() {
            "expression_statement" => out.extend(
                parts(node).into_iter().filter_map(|part| self.simple(part)).flat_map(one_by_one),
            ),
            "import_statement" | "import_from_statement" => {
                out.extend(self.imports(node).into_iter().map(Stmt::Import))
            }
            "function_definition" | "class_definition" => {
                out.push(self.definition(node, Vec::new(), depth))
            }
            "decorated_definition" => {
                let decorators = parts(node).into_iter().filter(|part| part.kind() == "decorator");
                let decorators = decorators.map(|decorator| self.expr(decorator, 0)).collect();
                let definition = node.child_by_field_name("definition");
                out.extend(
                    definition.map(|definition| self.definition(definition, decorators, depth)),
                );
            }
            "type_alias_statement" => out.push(Stmt::Assign(Box::new(Assign {
                targets: vec![Expr::Name(self.field(node, "left", 0).word().to_owned())],
                hint: Some(Expr::Name("TypeAlias".to_owned())),
                value: self.optional(node, "right", 0),
                line: line_of(node),
            }))),
            "for_statement" => {
                out.push(Stmt::For(
                    self.field(node, "left", 0),
                    self.field(node, "right", 0),
                    self.suite(node, depth),
                ));
                self.clauses(node, depth, out);
            }
            "with_statement" => out.push(Stmt::With(self.managers(node), self.suite(node, depth))),
            "if_statement" | "while_statement" | "try_statement" | "match_statement"
            | "case_clause" => {
                out.extend(self.optional(node, "condition", 0).map(Stmt::Expr));
                out.push(Stmt::Branch(self.guard(node), self.suite(node, depth)));
                self.clauses(node, depth, out);
            }
            "assert_statement" => {
                out.extend(self.exprs(node, 0).into_iter().take(1).map(Stmt::Expr))
            }
            "return_statement" => out.extend(self.exprs(node, 0).into_iter().map(Stmt::Return)),
            "delete_statement" => out.push(Stmt::Delete(self.exprs(node, 0))),
            "ERROR" => out.push(Stmt::Branch(Guard::Other, self.block(node, depth))),
            _ => {}
        }
    }

    /// The `elif`, `else`, `except` and `finally` parts.
    fn clauses(&self, node: Node<'_>, depth: u32, out: &mut Vec<Stmt>) {
        let clauses = parts(node).into_iter().filter(|part| part.kind().ends_with("_clause"));
        out.extend(
            clauses.map(|clause| Stmt::Branch(self.guard(clause), self.suite(clause, depth))),
        );
    }

    pub(super) fn guard(&self, node: Node<'_>) -> Guard {
        let condition = self.field_source(node, "condition");
        let is_main = || {
            condition.contains("__name__")
                && condition.contains("__main__")
                && condition.contains("==")
        };
        match condition.rsplit('.').next() {
            Some("TYPE_CHECKING") if !condition.contains(' ') => Guard::TypeChecking,
            _ if is_main() && !condition.contains(" or ") && !condition.contains("not ") => {
                Guard::Main
            }
            _ if node.kind() == "try_statement" => Guard::MayRaise,
            _ => Guard::Other,
        }
    }

    fn managers(&self, node: Node<'_>) -> Vec<(Expr, Option<Expr>)> {
        let manager = |item: Node<'_>| {
            let value = item.child_by_field_name("value")?;
            Some(match value.kind() {
                "as_pattern" => {
                    (self.expr(value.named_child(0)?, 0), self.optional(value, "alias", 0))
                }
                _ => (self.expr(value, 0), None),
            })
        };
        let items = node.named_child(0).map(parts).unwrap_or_default();
        items.into_iter().filter_map(manager).collect()
    }

    fn simple(&self, node: Node<'_>) -> Option<Stmt> {
        Some(match node.kind() {
            "assignment" => self.assignment(node),
            "augmented_assignment" => {
                let operator = self.field_source(node, "operator").trim_end_matches('=');
                Stmt::Augment(
                    self.field(node, "left", 0),
                    operator.to_owned(),
                    self.field(node, "right", 0),
                )
            }
            "yield" => Stmt::Return(self.expr(node.named_child(0)?, 0)),
            "string" if !self.with_bodies => return None,
            _ => Stmt::Expr(self.expr(node, 0)),
        })
    }

    fn assignment(&self, node: Node<'_>) -> Stmt {
        let mut targets = Vec::new();
        let mut rest = Some(node);
        while let Some(link) = rest.filter(|link| link.kind() == "assignment") {
            targets.push(self.field(link, "left", 0));
            rest = link.child_by_field_name("right");
        }
        class_calls::assignment(Assign {
            targets,
            hint: self.optional(node, "type", 0),
            value: rest.map(|value| self.expr(value, 0)),
            line: line_of(node),
        })
    }

    fn definition(&self, node: Node<'_>, decorators: Vec<Expr>, depth: u32) -> Stmt {
        let (name, line) = (self.field_source(node, "name").to_owned(), line_of(node));
        if node.kind() == "class_definition" {
            let bases = self.arguments(node.child_by_field_name("superclasses"), 0);
            let body = self.suite(node, depth);
            return class_calls::class(ClassDef { name, line, decorators, bases, body });
        }
        let bounded = |generic: &Expr| match generic {
            Expr::Other(pair) if pair.len() == 2 => {
                Some((pair[0].word().to_owned(), pair[1].clone()))
            }
            _ => None,
        };
        let generics = self.field(node, "type_parameters", 0);
        Stmt::Def(Box::new(Def {
            name,
            line,
            decorators,
            generics: generics.items().unwrap_or_default().iter().filter_map(bounded).collect(),
            params: self.parameters(node, 0),
            returns: self.optional(node, "return_type", 0),
            body: if self.with_bodies { self.suite(node, depth) } else { Vec::new() },
        }))
    }

    pub(super) fn imports(&self, node: Node<'_>) -> Vec<Imported> {
        let dotted = |part: Node<'_>| {
            self.source(part).replace(|char: char| char.is_whitespace() || char == '\\', "")
        };
        let mut names = parts(node).into_iter();
        let from = (node.kind() == "import_from_statement")
            .then(|| names.next().map(dotted).unwrap_or_default());
        let imported = |part: Node<'_>| {
            let written = dotted(part.child_by_field_name("name").unwrap_or(part));
            let (module, name) = match &from {
                Some(module) => (module.clone(), Some(written)),
                None => (written, None),
            };
            let alias = part.child_by_field_name("alias").map(dotted);
            Imported { module, name, alias, line: line_of(node) }
        };
        names.filter(|part| !part.is_error()).map(imported).collect()
    }
}

/// `a, b = x, y` as two assignments, so that each name has a value of its own.
fn one_by_one(statement: Stmt) -> Vec<Stmt> {
    let Stmt::Assign(assign) = &statement else { return vec![statement] };
    match (assign.targets.as_slice(), &assign.value) {
        ([Expr::Tuple(targets)], Some(Expr::Tuple(values))) if targets.len() == values.len() => {
            let single = |(target, value): (&Expr, &Expr)| Assign {
                targets: vec![target.clone()],
                hint: None,
                value: Some(value.clone()),
                line: assign.line,
            };
            targets.iter().zip(values).map(|pair| Stmt::Assign(single(pair).into())).collect()
        }
        _ => vec![statement],
    }
}
