//! What a Python caller can pass and a Rust one cannot. An extension module must take that too.

use pyrity_corpora::{Call, Input, Kind, Signature, Type, Value, stand_ins};

use super::Maker;

impl Maker<'_> {
    /// Now and then gives a call arrays of another dtype, or one object twice.
    pub(super) fn perhaps_call_as_python(&mut self, input: &mut Input) {
        if self.extended.is_empty() || !self.one_in(10) {
            return;
        }
        let calls = input.calls.iter_mut().filter(|it| self.extended.contains(&it.function));
        let Some(call) = self.rng.choice(Vec::from_iter(calls)) else { return };
        let Some(signature) = self.api.functions.get(&call.function) else { return };
        if self.one_in(3) {
            self.pass_twice(signature, call);
        } else {
            self.recast_some(call);
        }
    }

    /// An argument that can change becomes an earlier one of its type, or the instance.
    fn pass_twice(&mut self, signature: &Signature, call: &mut Call) {
        let own = signature.class.clone().filter(|_| signature.kind == Kind::Method);
        let mut earlier = Vec::from_iter(own.map(|class| ("self".to_owned(), Type::Class(class))));
        let mut pairs = Vec::new();
        for (at, (name, value)) in call.args.iter().enumerate() {
            let ty = match value {
                Value::New(new) if stand_ins::is_stand_in(&new.class) => continue,
                Value::New(new) => Type::Class(new.class.clone()),
                Value::List(_) | Value::Dict(_) | Value::Set(_) | Value::Array(_) => {
                    let param = signature.params.iter().find(|it| it.name == *name);
                    let Some(param) = param.filter(|it| it.argument_type() == it.ty) else {
                        continue;
                    };
                    param.ty.clone()
                }
                _ => continue,
            };
            pairs.extend(earlier.iter().filter(|it| it.1 == ty).map(|it| (at, it.0.clone())));
            earlier.push((name.clone(), ty));
        }
        if let Some((at, first)) = self.rng.choice(pairs) {
            call.args.0[at].1 = Value::built(stand_ins::SAME, Value::Str(first));
        }
    }
}
