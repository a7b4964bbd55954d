//! What the functions of one Python file visibly do. Made on demand for a scaffold or a brief, so
//! that inspecting a repository does not pay for it.

use std::collections::BTreeSet;

use tree_sitter::Node;

/// Deeper syntax is passed over.
const MAX_DEPTH: usize = 200;

#[rustfmt::skip]
const MUTATORS: &[&str] = &[
    "append", "appendleft", "extend", "insert", "remove", "pop", "popleft", "popitem", "clear", "sort", "reverse",
    "add", "discard", "update", "setdefault",
];

#[derive(Debug, Clone, Default)]
pub struct Outline {
    /// The first paragraph of the module's docstring, on one line.
    pub doc: Option<String>,
    /// Of functions and methods, private ones too, in the order of the file.
    pub bodies: Vec<Body>,
    /// Operators and calls with their lines: `//`, `round`, `.strip`, `re.sub`, and `[:]` for a slice.
    pub uses: Vec<(u32, String)>,
}

#[derive(Debug, Clone, Default)]
pub struct Body {
    /// Within the module: `total`, `Account.hold`.
    pub name: String,
    /// The exception classes of its `raise` and `assert` statements, as written.
    pub raises: BTreeSet<String>,
    /// What it calls or reads from `self`, and the operators that it uses, named as in
    /// [`Outline::uses`] but with `self.` kept. Each comes with the classes that are caught around it.
    pub calls: BTreeSet<(String, Vec<String>)>,
    /// The variables whose contents it changes, `self` among them.
    pub changes: BTreeSet<String>,
    /// Whether it has a `yield`, or a `return` with a value.
    pub gives_value: bool,
}

impl Outline {
    pub fn of(text: &str) -> Self {
        let Some(tree) = crate::syntax::parse(text) else {
            return Self::default();
        };
        let mut reader = Reader { text, outline: Self::default() };
        reader.outline.doc = reader.doc(tree.root_node());
        reader.visit(tree.root_node(), &Within::default(), 0);
        reader.outline
    }
}

#[derive(Clone, Default)]
struct Within {
    prefix: String,
    /// An index into the bodies.
    function: Option<usize>,
    caught: Vec<String>,
}

struct Reader<'a> {
    text: &'a str,
    outline: Outline,
}

impl<'a> Reader<'a> {
    fn visit(&mut self, node: Node, within: &Within, depth: usize) {
        if depth > MAX_DEPTH || self.is_setter(node) {
            return;
        }
        let entered = self.enter(node, within);
        let guarded = (node.kind() == "try_statement").then(|| self.guarded(node, within));
        self.note_use(node, within);
        self.note_statement(node, within);
        for child in node.named_children(&mut node.walk()) {
            let guarded = guarded.as_ref().filter(|_| child.kind() == "block");
            self.visit(child, guarded.or(entered.as_ref()).unwrap_or(within), depth + 1);
        }
    }

    /// A property's setter and deleter share the getter's name, and are not what a read runs.
    fn is_setter(&self, node: Node) -> bool {
        let decorator = node.named_child(0).filter(|_| node.kind() == "decorated_definition");
        decorator.is_some_and(|decorator| {
            [".setter", ".deleter"].iter().any(|end| self.source(decorator).trim().ends_with(end))
        })
    }

    fn enter(&mut self, node: Node, within: &Within) -> Option<Within> {
        let is_function = node.kind() == "function_definition";
        if within.function.is_some() || !(is_function || node.kind() == "class_definition") {
            return None;
        }
        let name = format!("{}{}", within.prefix, self.field(node, "name"));
        let entered = Within {
            prefix: format!("{name}."),
            function: is_function.then_some(self.outline.bodies.len()),
            caught: Vec::new(),
        };
        self.outline.bodies.extend(is_function.then(|| Body { name, ..Body::default() }));
        Some(entered)
    }

    fn guarded(&self, statement: Node, within: &Within) -> Within {
        let mut within = within.clone();
        for clause in statement.named_children(&mut statement.walk()) {
            let again = |line: &str| line.trim() == "raise";
            if clause.kind() == "except_clause" && !self.source(clause).lines().any(again) {
                let head = self.source(clause).split(':').next().unwrap_or_default();
                let head = head.trim_start_matches("except").split(" as ").next();
                let classes = head.unwrap_or_default().split(',');
                let classes =
                    classes.map(|class| class.trim_matches(|char: char| !char.is_alphanumeric()));
                let classes =
                    classes.map(|class| if class.is_empty() { "Exception" } else { class });
                within.caught.extend(classes.map(str::to_owned));
            }
        }
        within
    }

    fn note_use(&mut self, node: Node, within: &Within) {
        let used = match node.kind() {
            "call" => node.child_by_field_name("function").and_then(|callee| self.callee(callee)),
            "attribute" if self.field(node, "object") == "self" => self.callee(node),
            "binary_operator" | "augmented_assignment" => self.operator(node),
            "slice" => Some("[:]".to_owned()),
            "format_specifier" => Some("format".to_owned()),
            _ => None,
        };
        let Some(used) = used else { return };
        if let Some(index) = within.function {
            let calls = &mut self.outline.bodies[index].calls;
            calls.insert((used.clone(), within.caught.clone()));
        }
        self.outline.uses.push((line(node), used));
    }

    /// `name`, `variable.name`, or `.name` after a longer expression.
    fn callee(&self, node: Node) -> Option<String> {
        match (node.kind(), node.child_by_field_name("object")) {
            ("identifier", _) => Some(self.source(node).to_owned()),
            ("attribute", Some(object)) => {
                let is_named = object.kind() == "identifier";
                let object = if is_named { self.source(object) } else { "" };
                Some(format!("{object}.{}", self.field(node, "attribute")))
            }
            _ => None,
        }
    }

    /// A division by something other than a number in plain sight gets a `?`, since it can fail.
    fn operator(&self, node: Node) -> Option<String> {
        let operator = self.field(node, "operator").trim_end_matches('=');
        let kind = |side| node.child_by_field_name(side).map(|side| side.kind());
        Some(match (operator, kind("left")?, kind("right")?) {
            ("%", "string" | "concatenated_string", _) | ("%", _, "tuple" | "dictionary") => {
                "format".to_owned()
            }
            ("/" | "//" | "%", _, right) if !matches!(right, "integer" | "float") => {
                format!("{operator}?")
            }
            _ => operator.to_owned(),
        })
    }

    fn note_statement(&mut self, node: Node, within: &Within) {
        let Some(index) = within.function else { return };
        let first = || node.named_child(0);
        let raised = match node.kind() {
            "raise_statement" => first()
                .map(|raised| raised.child_by_field_name("function").unwrap_or(raised))
                .map(|class| self.source(class)),
            "assert_statement" => Some("AssertionError"),
            _ => None,
        };
        let is_class =
            |class: &&str| pyrity_corpora::short_name(class).starts_with(char::is_uppercase);
        let raised = raised.filter(is_class).filter(|class| {
            within.caught.iter().all(|caught| caught != class && caught != "Exception")
        });
        let changed = match node.kind() {
            "assignment" | "augmented_assignment" | "delete_statement" => first(),
            "call" => first().filter(|callee| MUTATORS.contains(&self.field(*callee, "attribute"))),
            _ => None,
        };
        let changed = changed.map(|target| self.changed_variables(target));
        let body = &mut self.outline.bodies[index];
        body.raises.extend(raised.map(str::to_owned));
        body.changes.extend(changed.into_iter().flatten());
        body.gives_value |= node.kind() == "yield"
            || (node.kind() == "return_statement"
                && first().is_some_and(|value| value.kind() != "none"));
    }

    /// `self` for `self.items[0]`, and nothing for a bare variable, which is only rebound.
    fn changed_variables(&self, target: Node) -> Vec<String> {
        let targets: Vec<Node> = match target.kind() {
            "pattern_list" | "expression_list" => {
                target.named_children(&mut target.walk()).collect()
            }
            _ => vec![target],
        };
        let inner =
            targets.into_iter().filter(|target| matches!(target.kind(), "attribute" | "subscript"));
        let first_word = |target| self.source(target).split(['.', '[']).next().map(str::to_owned);
        inner.filter_map(first_word).collect()
    }

    fn doc(&self, body: Node) -> Option<String> {
        let first =
            body.named_children(&mut body.walk()).find(|child| child.kind() != "comment")?;
        let string = first
            .named_child(0)
            .filter(|string| first.kind() == "expression_statement" && string.kind() == "string")?;
        let content = string.named_child(1).filter(|content| content.kind() == "string_content")?;
        let lines = self.source(content).trim().lines().map(str::trim);
        let is_prose =
            |line: &&str| line.contains(char::is_alphanumeric) && !line.starts_with([':', '>']);
        let summary = lines.take_while(is_prose).collect::<Vec<_>>().join(" ");
        Some(summary).filter(|summary| !summary.is_empty())
    }

    fn source(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    fn field(&self, node: Node, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.source(child))
    }
}

fn line(node: Node) -> u32 {
    node.start_position().row as u32 + 1
}
