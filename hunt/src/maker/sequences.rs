//! The calls after the first: methods, functions that share a state, and follow-ups.

use pyrity_corpora::{Call, Input, Kind};

use super::Maker;

/// Sequences grow to this many calls one by one.
const LONGEST_SEQUENCE: usize = 14;
/// A constant of the source may ask for one call to be repeated up to this many times.
const MOST_REPEATS: usize = 1100;

impl Maker<'_> {
    /// It often takes a value that an earlier call had, since state is mostly kept by key.
    pub(super) fn later_call(&mut self, earlier: &[Call]) -> Option<Call> {
        let method = *self.rng.choice(&self.methods)?;
        let mut call = self.call(method)?;
        if method.kind == Kind::Run {
            return Some(call);
        }
        let given: Vec<_> = earlier.iter().flat_map(|call| call.args.values()).collect();
        for (name, value) in &mut call.args.0 {
            let param = method.params.iter().find(|param| param.name == *name)?;
            if let Some(&before) = self.rng.choice(&given)
                && self.one_in(3)
                && self.api.has_type(before, &param.argument_type())
            {
                value.clone_from(before);
            }
        }
        Some(call)
    }

    pub(super) fn vary_sequence(&mut self, calls: &mut Vec<Call>, other: &[Call]) {
        let length = calls.len();
        let place = if self.rng.bool() { length } else { self.rng.usize(1..=length) };
        let later = (length > 1).then(|| self.rng.usize(1..length));
        match (self.rng.u8(..8), later) {
            (choice, Some(at)) if choice == 0 || length >= LONGEST_SEQUENCE => {
                drop(calls.remove(at))
            }
            (1, Some(at)) => calls.swap(at, place.min(length - 1)),
            (2 | 3, Some(at)) if self.one_in(12) => self.repeat(calls, at),
            (2 | 3, Some(at)) => {
                let mut again = calls[at].clone();
                if self.rng.bool() {
                    self.vary_call(&mut again, None);
                }
                calls.insert(place, again);
            }
            (4, _) => {
                calls.extend(other.iter().skip(self.rng.usize(1..=other.len())).take(4).cloned())
            }
            _ => {
                let call = self.later_call(&calls[..place]);
                calls.splice(place..place, call);
            }
        }
    }

    /// Makes one call a little more often than some constant says, which may be a capacity.
    fn repeat(&mut self, calls: &mut Vec<Call>, at: usize) {
        let times = self.constant().unsigned_abs() as usize;
        // The longer it is, the less often it is worth its cost.
        if times > MOST_REPEATS || !self.one_in(1 + times as u32 / 64) {
            return;
        }
        let signature = self.api.functions.get(&calls[at].function).filter(|_| self.rng.bool());
        let mut again = Vec::new();
        for _ in 0..times + self.rng.usize(..3) {
            let varied = signature.and_then(|signature| self.call(signature));
            again.push(Call {
                args: varied.as_ref().unwrap_or(&calls[at]).args.clone(),
                ..calls[at].clone()
            });
        }
        calls.splice(at..at, again);
        let last = self.later_call(calls);
        calls.extend(last);
    }

    /// Calls a method with arguments on an object of the last call. Those without end every input.
    pub(super) fn perhaps_follow_up(&mut self, input: &mut Input) {
        let api = self.api;
        let last = input.calls.iter().rposition(|call| call.on.is_none()).unwrap_or(0);
        let objects = api.followed_objects(input, last);
        let Some((receiver, class)) = self.rng.choice(objects).filter(|_| self.one_in(3)) else {
            return;
        };
        let methods = api.members(class).filter(|it| it.kind == Kind::Method && it.in_scope);
        let methods: Vec<_> = methods.filter(|method| !method.params.is_empty()).collect();
        let method = self.rng.choice(methods).map(|method| method.name.clone());
        let call = method.and_then(|name| self.call(&api.functions[&name]));
        input.calls.extend(call.map(|call| Call { on: Some(receiver), ..call }));
    }
}
