//! The calls that can follow others in an input, and those that end it to show what it left.

use crate::program::Run;
use crate::{Api, Call, Fields, Input, Kind, Receiver, Signature, Type, Value};

/// How many methods without arguments an object with private state is followed up with.
const MOST_OBSERVERS: usize = 8;

impl Api {
    /// What may follow an entry in a sequence: the methods and setters of the instance that it
    /// makes, the functions that share its module's state, and those of its module that may find what
    /// it has stored in the world.
    pub fn followers<'a>(&'a self, entry: &'a Signature) -> Vec<&'a Signature> {
        if entry.kind == Kind::Start {
            return self.functions_of(&entry.module).filter(|it| it.kind == Kind::Run).collect();
        }
        let class = entry.class.as_deref().filter(|_| entry.makes_instance());
        let members = class.into_iter().flat_map(|class| self.members(class));
        let on_instance =
            members.filter(|member| member.kind == Kind::Method || member.has_setter());
        let sharing = entry.shared_state.iter().flat_map(|module| {
            let beneath = self.functions.range(format!("{module}.")..format!("{module}/"));
            beneath
                .map(|(_, other)| other)
                .filter(|other| other.shared_state == entry.shared_state && !other.needs_instance())
        });
        let elsewhere = entry.state_users.iter().filter_map(|name| self.functions.get(name));
        let sharing = sharing.chain(elsewhere.filter(|user| !user.needs_instance()));
        let stores = entry.world.changes
            && entry.world.has_storage()
            && entry.shared_state.is_none()
            && !entry.makes_instance();
        let beside = stores.then(|| {
            self.functions.range(format!("{}.", entry.module)..format!("{}/", entry.module))
        });
        let finding = beside.into_iter().flatten().map(|(_, other)| other).filter(|other| {
            other.module == entry.module
                && other.kind == Kind::Function
                && other.world.has_storage()
                && other.shared_state.is_none()
        });
        on_instance.chain(sharing).chain(finding).filter(|follower| follower.in_scope).collect()
    }

    /// The objects that a call of an input makes or may change and that its outcome does not wholly
    /// show, each with its class. The instance of the sequence is not among them.
    pub fn followed_objects<'a>(
        &'a self,
        input: &'a Input,
        index: usize,
    ) -> Vec<(Receiver, &'a str)> {
        let call = input.calls.get(index).filter(|call| call.on.is_none());
        let Some((call, signature)) =
            call.and_then(|it| Some(it).zip(self.functions.get(&it.function)))
        else {
            return Vec::new();
        };
        let is_private = |class: &&str| self.classes.get(*class).is_some_and(|it| it.private_state);
        let classes = signature.returns.options().iter().filter_map(|option| match option {
            Type::Class(class) => Some(class.as_str()),
            _ => None,
        });
        let mut objects = Vec::new();
        let result = Receiver { call: index, param: None };
        match signature.kind {
            _ if !signature.in_scope => return objects,
            _ if index == 0 && signature.makes_instance() => {}
            Kind::Constructor => objects.extend(signature.class.as_deref().map(|it| (result, it))),
            _ => objects.extend(classes.filter(is_private).map(|class| (result.clone(), class))),
        }
        for (name, value) in call.args.iter() {
            if let Value::New(new) = value
                && is_private(&new.class.as_str())
            {
                objects.push((Receiver { call: index, param: Some(name.clone()) }, &new.class));
            }
        }
        objects
    }

    /// Ends an input with the calls that show its final state: a read of every public attribute of
    /// its instance, and then the methods without arguments of the [`Api::followed_objects`] of its
    /// last call. An input that already ends so comes back as it is. A program needs no reads, but
    /// each of its runs or requests is filed anew under the subcommand or the route that it reaches.
    pub fn with_final_reads(&self, input: Input) -> Input {
        if let Some((name, service)) = self.service_of(input.entry()) {
            return service.input(name, &input.requests()).in_world(input.world);
        }
        if let Some((name, program)) = self.program_of(input.entry()) {
            let runs: Vec<_> = input.calls.iter().filter_map(Run::of).collect();
            return program.input(name, &runs).in_world(input.world);
        }
        let mut input = self.relinked(self.without_final_reads(input));
        let mut reads = Vec::new();
        let entry = self.functions.get(input.entry()).filter(|entry| entry.makes_instance());
        if let Some(class) = entry.and_then(|entry| entry.class.as_deref()) {
            reads.extend(self.attributes(class).map(|it| Call::new(&it.name, Fields::default())));
        }
        let last = input.calls.iter().rposition(|call| call.on.is_none()).unwrap_or(0);
        for (receiver, class) in self.followed_objects(&input, last) {
            // A constructor's outcome, unlike that of any other call, does not show the attributes.
            let is_constructed =
                receiver.param.is_none() && input.calls[last].function.ends_with(".__init__");
            let attributes = self.attributes(class).filter(|_| is_constructed);
            reads.extend(attributes.chain(self.observers(class)).map(|read| Call {
                on: Some(receiver.clone()),
                ..Call::new(&read.name, Fields::default())
            }));
        }
        input.calls.extend(reads);
        input
    }

    /// Points each follow-up at the last call before it that is none, and drops it if that call has no
    /// such object. So calls can be added to an input and removed from it without further care.
    fn relinked(&self, input: Input) -> Input {
        if input.calls.iter().all(|call| call.on.is_none()) {
            return input;
        }
        let (mut kept, mut last) = (input.with_calls(Vec::new()), 0);
        for mut call in input.calls {
            if let Some(on) = &mut call.on {
                on.call = last;
                let class = self.functions.get(&call.function).and_then(|it| it.class.as_deref());
                let objects = self.followed_objects(&kept, last);
                if !objects
                    .iter()
                    .any(|(receiver, followed)| receiver == on && Some(*followed) == class)
                {
                    continue;
                }
            } else {
                last = kept.calls.len();
            }
            kept.calls.push(call);
        }
        kept
    }

    pub fn without_final_reads(&self, mut input: Input) -> Input {
        let is_read = |call: &mut Call| {
            let is_attribute = |read: &Signature| read.kind == Kind::Attribute;
            call.args.is_empty()
                && (call.on.is_some()
                    || self.functions.get(&call.function).is_some_and(is_attribute))
        };
        while input.calls.len() > 1 && input.calls.pop_if(is_read).is_some() {}
        input
    }

    fn attributes<'a>(&'a self, class: &'a str) -> impl Iterator<Item = &'a Signature> {
        self.members(class).filter(|member| member.kind == Kind::Attribute && member.in_scope)
    }

    /// The methods of a class that need no argument and return something.
    pub fn observers<'a>(&'a self, class: &'a str) -> impl Iterator<Item = &'a Signature> {
        let observes = |member: &&Signature| {
            (member.kind == Kind::Method && member.in_scope && member.returns != Type::None)
                && member.params.iter().all(|param| param.is_optional())
        };
        self.members(class).filter(observes).take(MOST_OBSERVERS)
    }
}
