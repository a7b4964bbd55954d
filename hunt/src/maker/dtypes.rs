//! Gives arrays the other dtypes that a port's callers can.

use std::collections::BTreeMap;

use pyrity_corpora::{Array, ArrayType, Call, Dtype, Input, Type, Value};

use super::{Maker, pick};

const OF_PYTHON_CALLERS: [Dtype; 6] =
    [Dtype::Int64, Dtype::Float32, Dtype::Float64, Dtype::UInt8, Dtype::Int32, Dtype::Bool];

impl Maker<'_> {
    /// Now and then gives the generic arrays of an input the dtypes of one build of the port. Those with
    /// one dtype are few among the mixed ones, and come as often.
    pub(super) fn perhaps_instantiate(&mut self, input: &mut Input) {
        if self.casts.is_empty() || !self.one_in(3) {
            return;
        }
        let may_mix = self.rng.bool();
        let all = self.casts.values().flatten();
        let even = |dtypes: &BTreeMap<_, _>| dtypes.values().min() == dtypes.values().max();
        let casts = Vec::from_iter(all.filter(|it| may_mix || even(it.1)).map(|it| *it.0));
        let Some(cast) = self.rng.choice(casts) else { return };
        for Call { function, args, .. } in &mut input.calls {
            for (name, value) in &mut args.0 {
                if let Some(&dtype) =
                    self.casts.get(function).and_then(|it| it.get(&cast)?.get(name))
                {
                    self.recast(value, dtype);
                }
            }
        }
    }

    /// The callers of an extension may also mix them.
    pub(super) fn recast_some(&mut self, call: &mut Call) {
        let dtype = pick(&mut self.rng, &OF_PYTHON_CALLERS);
        for (name, value) in &mut call.args.0 {
            let open = self.settings.open_dtypes.get(&call.function).and_then(|it| it.get(name));
            if open.is_some_and(|it| it.contains(&dtype)) && !self.one_in(4) {
                self.recast(value, dtype);
            }
        }
    }

    /// A cast alone would give no element that only the new dtype holds, so some are made anew.
    fn recast(&mut self, value: &mut Value, dtype: Dtype) {
        match value {
            Value::Array(array) => {
                let others = self.value(&Type::Array(ArrayType::new(dtype, 1))).unwrap_or_default();
                let (others, share) = (others.children(), self.rng.u8(..4));
                let items = array.items().iter().map(|item| {
                    let cast = dtype.cast(item).filter(|_| self.rng.u8(..3) >= share);
                    let other = || self.rng.choice(&others).copied().cloned();
                    cast.or_else(other).unwrap_or(Value::int(0))
                });
                if let Some(cast) = Array::new(dtype, array.shape().into(), &Vec::from_iter(items))
                {
                    *value = cast.laid_out(array.layout()).into();
                }
            }
            Value::New(_) => {}
            _ => value.children_mut().into_iter().for_each(|it| self.recast(it, dtype)),
        }
    }
}
