//! Values of a given type, and variants that keep to it.

mod arrays;

use pyrity_corpora::{Class, ClassKind, New, Type, Value, World, stand_ins};

use super::Maker;
use crate::leaves::tidy;

/// Recursive types end here.
const DEEPEST: usize = 6;

impl Maker<'_> {
    /// A new value, if the type has any that can be stored.
    pub fn value(&mut self, ty: &Type) -> Option<Value> {
        let leaf = match ty {
            Type::None => return Some(Value::None),
            Type::Bool => return Some(Value::Bool(self.rng.bool())),
            Type::Literal(values) => return self.rng.choice(values).cloned(),
            Type::Unsupported(_) => return None,
            Type::Any => {
                let ty = self.rng.choice([Type::Int, Type::Str])?;
                return self.value(&ty);
            }
            Type::Built(class, plain) => {
                return self.value(plain).map(|it| Value::built(class, it));
            }
            Type::Union(options) => {
                let start = self.rng.usize(..=options.len());
                return options
                    .iter()
                    .cycle()
                    .skip(start)
                    .take(options.len())
                    .find_map(|option| self.value(option));
            }
            Type::Int => Value::int(self.int()),
            Type::Float => Value::float(self.float()),
            Type::Str => Value::Str(self.text()),
            Type::Bytes => Value::Bytes(self.bytes()),
            Type::Scalar(kind) => Value::Scalar(*kind, self.scalar(*kind)),
            _ if self.depth >= DEEPEST => return None,
            _ => return self.inside(|maker| maker.container(ty)),
        };
        if self.siblings.len() < 32 {
            self.siblings.push(leaf.clone());
        }
        Some(leaf)
    }

    fn inside<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn container(&mut self, ty: &Type) -> Option<Value> {
        let mut value = match ty {
            Type::List(item) => Value::List(self.items(item)),
            Type::TupleOf(item) => Value::Tuple(self.items(item)),
            Type::Set(item) => Value::Set(self.items(item)),
            Type::Iter(item) => Value::Iter(self.items(item)),
            Type::Tuple(items) => {
                Value::Tuple(items.iter().map(|item| self.value(item)).collect::<Option<_>>()?)
            }
            Type::Dict(key, value) => Value::Dict(
                (0..self.length()).filter_map(|_| self.value(key).zip(self.value(value))).collect(),
            ),
            Type::Array(array) => self.array(*array)?.into(),
            Type::Callable(result) => {
                let count = if **result == Type::None { 1 } else { self.rng.usize(1..6) };
                stand_ins::make(
                    stand_ins::FUNCTION,
                    Value::List((0..count).map(|_| self.value(result)).collect::<Option<_>>()?),
                )
            }
            Type::Class(name) if stand_ins::is_stand_in(name) => self.stand_in(name)?,
            Type::Class(name) => self.instance(self.api.classes.get(name)?)?,
            _ => return None,
        };
        tidy(&mut value);
        Some(value)
    }

    /// Nothing says whether a file object is read or written, and only an empty one serves for writing.
    fn stand_in(&mut self, class: &str) -> Option<Value> {
        let known =
            self.dictionary.instances.get(class).and_then(|known| self.rng.choice(known)).cloned();
        let argument = match (class, self.rng.bool()) {
            (stand_ins::CONNECTION, _) if self.base.files.contains_key(World::DATABASE) => {
                Value::str(World::DATABASE)
            }
            (stand_ins::CONNECTION, _) if known.is_none() => Value::str("database.sqlite"),
            (stand_ins::CONNECTION, _) => return known,
            (stand_ins::TEXT_FILE, is_empty) => {
                Value::Str(if is_empty { String::new() } else { self.text() })
            }
            (_, is_empty) => Value::Bytes(if is_empty { Vec::new() } else { self.bytes() }),
        };
        Some(stand_ins::make(class, argument))
    }

    fn items(&mut self, item: &Type) -> Vec<Value> {
        (0..self.length()).filter_map(|_| self.value(item)).collect()
    }

    fn instance(&mut self, class: &Class) -> Option<Value> {
        match class.kind {
            ClassKind::Enum => self.rng.choice(&class.members).cloned(),
            ClassKind::TypedDict => {
                let pairs = class
                    .fields
                    .iter()
                    .map(|field| Some((Value::str(&field.name), self.value(&field.ty)?)));
                pairs.collect::<Option<_>>().map(Value::Dict)
            }
            ClassKind::Abstract => {
                let heirs: Vec<_> = self
                    .api
                    .classes
                    .values()
                    .filter(|heir| heir.bases.contains(&class.name))
                    .collect();
                let heir = self.rng.choice(heirs)?;
                self.value(&Type::Class(heir.name.clone()))
            }
            _ => {
                // A constructor that checks its arguments refuses most new ones.
                let known = self
                    .dictionary
                    .instances
                    .get(&class.name)
                    .and_then(|known| self.rng.choice(known))
                    .cloned();
                if known.is_some()
                    && self.one_in(if class.kind == ClassKind::Plain { 2 } else { 5 })
                {
                    return known;
                }
                let args = self.arguments(self.api.constructor(&class.name)?);
                args.map(|args| Value::New(Box::new(New { class: class.name.clone(), args })))
                    .or(known)
            }
        }
    }

    pub(super) fn vary_value(&mut self, value: &mut Value, declared: &Type) {
        let own;
        let ty = match declared {
            Type::Any | Type::Unsupported(_) => {
                own = Type::of(value);
                &own
            }
            Type::Union(options) if !self.one_in(5) => {
                options.iter().find(|option| self.api.has_type(value, option)).unwrap_or(declared)
            }
            _ => declared,
        };
        if (self.one_in(12) || !self.vary_in_place(value, ty))
            && let Some(new) = self.value(ty)
        {
            *value = new;
        }
        tidy(value);
    }

    /// False where the only way to vary the value is to make another.
    fn vary_in_place(&mut self, value: &mut Value, ty: &Type) -> bool {
        match (value, ty) {
            (Value::Built(built), Type::Built(_, plain)) => {
                self.vary_value(&mut built.value, plain)
            }
            (Value::Built(built), ty) => return self.vary_in_place(&mut built.value, ty),
            (Value::Bool(flag), Type::Bool) => *flag = !*flag,
            (Value::Int(number), Type::Int) => *number = self.vary_int(number).into(),
            (Value::Float(number), Type::Float) => number.0 = self.vary_float(number.0),
            (Value::Str(text), Type::Str) => *text = self.vary_text(text),
            (Value::Bytes(bytes), Type::Bytes) => *bytes = self.vary_bytes(bytes),
            (Value::Scalar(kind, text), Type::Scalar(_)) => *text = self.vary_scalar(*kind, text),
            (value, ty) => {
                return self.inside(|maker| maker.vary_container(value, ty)).is_some();
            }
        }
        true
    }

    fn vary_container(&mut self, value: &mut Value, ty: &Type) -> Option<()> {
        match (value, ty) {
            (
                Value::List(items) | Value::Tuple(items) | Value::Set(items) | Value::Iter(items),
                Type::List(item) | Type::TupleOf(item) | Type::Set(item) | Type::Iter(item),
            ) => self.vary_items(
                items,
                item,
                |maker| maker.value(item),
                |maker, value| maker.vary_value(value, item),
            ),
            (Value::Array(array), Type::Array(_)) => self.vary_array(array)?,
            (Value::Tuple(items), Type::Tuple(types)) => {
                let (item, ty) = self.rng.choice(items.iter_mut().zip(types))?;
                self.vary_value(item, ty);
            }
            (Value::Dict(pairs), Type::Dict(keys, values)) => self.vary_items(
                pairs,
                ty,
                |maker| maker.value(keys).zip(maker.value(values)),
                |maker, (key, value)| {
                    if maker.one_in(3) {
                        maker.vary_value(key, keys)
                    } else {
                        maker.vary_value(value, values)
                    }
                },
            ),
            (Value::Dict(pairs), Type::Class(name)) => {
                let (key, value) = self.rng.choice(pairs)?;
                let field = self
                    .api
                    .classes
                    .get(name)?
                    .fields
                    .iter()
                    .find(|field| *key == Value::str(&field.name))?;
                self.vary_value(value, &field.ty);
            }
            (Value::New(new), Type::Callable(result)) => {
                self.vary_value(new.args.values_mut().next()?, &Type::List(result.clone()))
            }
            (Value::New(new), _)
                if [stand_ins::TEXT_FILE, stand_ins::BINARY_FILE].contains(&new.class.as_str()) =>
            {
                self.vary_value(new.args.values_mut().next()?, &Type::Any)
            }
            (Value::New(new), Type::Class(_)) => {
                self.vary_arguments(self.api.constructor(&new.class)?, &mut new.args)
            }
            _ => return None,
        }
        Some(())
    }

    fn vary_items<T: Clone + Ord>(
        &mut self,
        items: &mut Vec<T>,
        item: &Type,
        make: impl Fn(&mut Self) -> Option<T>,
        vary: impl Fn(&mut Self, &mut T),
    ) {
        if items.is_empty() {
            return items.extend(make(self));
        }
        let (at, place) = (self.rng.usize(..items.len()), self.rng.usize(..=items.len()));
        match self.rng.u8(..40) {
            0..14 => vary(self, &mut items[at]),
            14..20 => drop(items.splice(place..place, make(self))),
            20..28 => {
                let mut twin = items[at].clone();
                if self.rng.bool() {
                    vary(self, &mut twin);
                }
                items.insert(place, twin);
            }
            28..32 => drop(items.remove(at)),
            32 | 33 => items.truncate(place),
            34 | 35 => {
                let to = place.min(items.len() - 1);
                items.swap(at, to);
            }
            36 => items.sort(),
            37 => items.reverse(),
            _ => {
                let is_flat =
                    self.depth == 1 && item.parts().is_empty() && !matches!(item, Type::Class(_));
                let length = self.notable_length().min(if is_flat { usize::MAX } else { 33 });
                while items.len() < length {
                    let mut twin = items[self.rng.usize(..items.len())].clone();
                    if length < 64 && self.rng.bool() {
                        self.inside(|maker| vary(maker, &mut twin));
                    }
                    items.push(twin);
                }
            }
        }
    }
}
