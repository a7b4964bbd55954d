//! One call, as a generated binding sees it.

use std::any::{Any, type_name};
use std::cell::{Cell, RefCell};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::bytes::Writer;
use super::{Value, coverage, system};

pub type Binding = fn(&Call, &mut Instance) -> Result<Value, Stop>;

/// Why a type cannot express a value. It never quotes the value.
pub struct Refusal {
    /// The full name of the type.
    pub ty: &'static str,
    pub cause: String,
    /// Whether it is only an int beyond the type's range.
    pub range: bool,
}

impl Refusal {
    pub fn because<T: ?Sized>(cause: &str) -> Self {
        Self { ty: type_name::<T>(), cause: cause.into(), range: false }
    }

    pub fn kind<T: ?Sized>(value: &Value) -> Self {
        Self::because::<T>(&format!("cannot take {}", value.kind()))
    }

    pub fn value<T: ?Sized>() -> Self {
        Self::because::<T>("cannot hold it")
    }

    pub fn range<T: ?Sized>() -> Self {
        Self { range: true, ..Self::value::<T>() }
    }
}

/// How a call ends without a value.
pub enum Stop {
    /// At the Python parameter of this index.
    Refused(usize, Refusal),
    Absent,
    Error {
        ty: &'static str,
        value: Value,
        debug: Option<String>,
        /// What `Display` gives.
        text: Option<String>,
    },
    Skipped(&'static str),
}

/// A `&mut` argument.
struct Lent {
    param: usize,
    before: Value,
    read: Box<dyn Fn() -> Value>,
}

pub struct Call<'a> {
    args: &'a [Value],
    bindings: &'static [Option<Binding>],
    param: Cell<usize>,
    strict: Cell<bool>,
    lent: RefCell<Vec<Lent>>,
    /// What a follow-up may be called on: the result, and arguments by their parameters' indexes.
    pub(super) kept: RefCell<Vec<(Option<usize>, Instance)>>,
    /// The items that an iterator gave before it failed.
    pub yielded: RefCell<Option<Value>>,
    began: Cell<Option<Instant>>,
    pub(super) spent: Cell<Duration>,
}

impl<'a> Call<'a> {
    pub(super) fn new(args: &'a [Value], bindings: &'static [Option<Binding>]) -> Self {
        Self {
            args,
            bindings,
            param: Cell::new(0),
            strict: Cell::new(false),
            lent: RefCell::default(),
            kept: RefCell::default(),
            yielded: RefCell::default(),
            began: Cell::new(None),
            spent: Cell::default(),
        }
    }

    /// A call of nothing, for reads that are not timed.
    pub fn idle() -> Self {
        Self::new(&[], &[])
    }

    pub(super) fn make(&self, binding: usize, instance: &mut Instance) -> Result<Value, Stop> {
        match self.bindings.get(binding) {
            Some(Some(binding)) => binding(self, instance),
            _ => Err(Stop::Skipped("the harness has no such binding")),
        }
    }

    /// The argument of the Python parameter of this index.
    pub fn value(&self, param: usize) -> &'a Value {
        self.param.set(param);
        self.args.get(param).unwrap_or(&Value::Unknown)
    }

    /// The index of the parameter whose argument was last asked for.
    pub fn param(&self) -> usize {
        self.param.get()
    }

    /// The arguments are decoded: what follows is the port's own work.
    pub fn begin(&self) {
        coverage::begin();
        self.began.set(Some(Instant::now()));
    }

    pub fn end(&self) {
        if let Some(began) = self.began.take() {
            self.spent.set(began.elapsed());
            coverage::end();
        }
    }

    /// Whether a value may only go into a type of its own kind.
    pub fn is_strict(&self) -> bool {
        self.strict.get()
    }

    /// The first of the ways to a `T` that takes the value, where one for the value's own kind comes
    /// before the others. With `only`, it is refused if two take it.
    pub fn choose<T>(
        &self,
        ways: &[&dyn Fn() -> Result<T, Refusal>],
        only: bool,
        value: &Value,
    ) -> Result<T, Refusal> {
        let attempt = |way: &&dyn Fn() -> Result<T, Refusal>| {
            catch_unwind(AssertUnwindSafe(way)).unwrap_or_else(|_| Err(Refusal::value::<T>()))
        };
        let was_strict = self.strict.replace(true);
        let mut tried: Vec<_> = ways.iter().map(attempt).collect();
        self.strict.set(was_strict);
        if !was_strict && tried.iter().all(Result::is_err) {
            tried = ways.iter().map(attempt).collect();
        }
        let refusals = || tried.iter().filter_map(|way| way.as_ref().err());
        let refusal =
            match refusals().find(|refusal| refusal.range || refusal.ty == type_name::<T>()) {
                Some(refusal) => {
                    Refusal { ty: type_name::<T>(), cause: refusal.cause.clone(), ..*refusal }
                }
                None => Refusal::kind::<T>(value),
            };
        let mut taken = tried.into_iter().flatten();
        match (taken.next(), taken.next()) {
            (Some(_), Some(_)) if only => {
                Err(Refusal::because::<T>("has several variants that could hold it"))
            }
            (first, _) => first.ok_or(refusal),
        }
    }

    /// Builds an argument by the binding of its class's constructor. `None` if that makes no `T`.
    pub fn construct<T: Any>(&self, value: &Value) -> Option<Result<T, Refusal>> {
        let Value::New(new) = value else { return None };
        match self.construct_any(new.constructor?, &new.args) {
            Ok(mut instance) => instance.take().ok().map(Ok),
            Err(Some(refusal)) => Some(Err(refusal)),
            Err(None) => Some(Err(Refusal::because::<T>("cannot be constructed from it"))),
        }
    }

    fn construct_any(&self, binding: usize, args: &[Value]) -> Result<Instance, Option<Refusal>> {
        let mut instance = Instance::default();
        let call = Call::new(args, self.bindings);
        let made = catch_unwind(AssertUnwindSafe(|| call.make(binding, &mut instance)));
        call.end();
        // As on the Python's side, what a constructor prints is not the call's doing.
        system::discard_stdout();
        match made {
            Ok(Ok(_)) => Ok(instance),
            Ok(Err(Stop::Refused(_, refusal))) => Err(Some(refusal)),
            _ => Err(None),
        }
    }

    /// Lends a value as the current argument, to be read again after the call.
    pub fn lend<T: ?Sized + 'static>(
        &self,
        make: impl FnOnce() -> Result<Box<T>, Refusal>,
        encode: fn(&T) -> Value,
    ) -> Result<&'static mut T, Refusal> {
        let earlier = self.lent.borrow().len();
        let value = make()?;
        // What was lent to make it is read through it.
        self.lent.borrow_mut().truncate(earlier);
        let before = encode(&value);
        let pointer = Box::into_raw(value);
        // SAFETY: the box is never freed, and it is read only once the call has returned.
        let read = Box::new(move || encode(unsafe { &*pointer }));
        self.lent.borrow_mut().push(Lent { param: self.param.get(), before, read });
        // SAFETY: as above; a follow-up uses it only once the call has returned.
        self.keep_as(Some(self.param.get()), unsafe { &mut *pointer });
        // SAFETY: as above; this is the only reference in use while the call runs.
        Ok(unsafe { &mut *pointer })
    }

    /// Keeps the result for follow-ups.
    pub fn keep<T: Any>(&self, result: T) {
        self.keep_as(None, result);
    }

    /// Keeps a result that borrows from the sequence's instance.
    pub fn keep_borrowed<T: Any>(&self, result: &T) {
        // SAFETY: only reads of the instance come between a call and its follow-ups, and all that
        // is kept is dropped if one of them takes the instance.
        self.keep::<&'static T>(unsafe { &*std::ptr::from_ref(result) });
    }

    fn keep_as<T: Any>(&self, param: Option<usize>, value: T) {
        self.kept.borrow_mut().push((param, Instance(Some(Box::new(value)))));
    }

    /// The lent arguments that changed. Of one that was lent in parts, that is all that is known.
    pub(super) fn changed(&self) -> Vec<(usize, Value)> {
        // As bytes, -0.0 differs from 0.0, and NaN does not from itself.
        let image = |value: &Value| std::mem::take(&mut value.write(&mut Writer::default()).0);
        let lent = self.lent.take();
        let changed = |parts: &[Lent]| {
            let mut read = parts.iter().map(|part| (part, (part.read)()));
            let (part, now) = read.find(|(part, now)| image(now) != image(&part.before))?;
            let shown = if parts.len() == 1 { now } else { Value::Opaque("several `&mut`".into()) };
            Some((part.param, shown))
        };
        lent.chunk_by(|a, b| a.param == b.param).filter_map(changed).collect()
    }
}

/// What a sequence's first call made.
#[derive(Default)]
pub struct Instance(Option<Box<dyn Any>>);

const CONSUMED: Stop =
    Stop::Skipped("the port has not kept the object: it took it by value, or not as `&mut`");
const OTHER_TYPE: Stop =
    Stop::Skipped("the object is not of the type that this method is called on");

impl Instance {
    pub fn keep<T: Any>(&mut self, value: T) {
        self.0 = Some(Box::new(value));
    }

    pub(super) fn exists(&self) -> bool {
        self.0.is_some()
    }

    pub fn shared<T: Any>(&self) -> Result<&T, Stop> {
        let any = self.0.as_deref().ok_or(CONSUMED)?;
        any.downcast_ref::<T>()
            .or_else(|| any.downcast_ref::<&T>().copied())
            .or_else(|| any.downcast_ref::<&mut T>().map(|lent| &**lent))
            .or_else(|| any.downcast_ref::<Box<T>>().map(Box::as_ref))
            .or_else(|| any.downcast_ref::<Rc<T>>().map(Rc::as_ref))
            .or_else(|| any.downcast_ref::<Arc<T>>().map(Arc::as_ref))
            .ok_or(OTHER_TYPE)
    }

    pub fn unique<T: Any>(&mut self) -> Result<&mut T, Stop> {
        let any = self.0.as_deref_mut().ok_or(CONSUMED)?;
        if any.is::<&mut T>() {
            return any.downcast_mut::<&mut T>().map(|lent| &mut **lent).ok_or(OTHER_TYPE);
        }
        if any.is::<Box<T>>() {
            return any.downcast_mut::<Box<T>>().map(Box::as_mut).ok_or(OTHER_TYPE);
        }
        any.downcast_mut().ok_or(OTHER_TYPE)
    }

    pub fn take<T: Any>(&mut self) -> Result<T, Stop> {
        match self.0.take().ok_or(CONSUMED)?.downcast::<T>() {
            Ok(value) => Ok(*value),
            Err(other) => other.downcast::<Box<T>>().map(|value| **value).map_err(|_| OTHER_TYPE),
        }
    }
}
