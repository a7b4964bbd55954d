//! A legacy and a port that need neither Python nor rustc.

use std::sync::atomic::AtomicBool;

use pyrity_corpora::{
    Api, Binding, Call, Detail, End, Fields, Hints, Input, Legacy, Origin, Param, Port, PortEnd,
    PortError, PortResult, Probe, Prober, Runner, Signature, SourcedInput, StateUse, Type, Value,
};
use pyrity_hunt::{Budget, Known, Search, Settings};
use pyrity_verdict::Rules;

/// The result that stands for an exception, and for the error that goes with it.
pub const REFUSED: Value = Value::None;

/// One side of the function `m.f`. It may report what it passes and what it compares.
#[derive(Clone, Copy)]
pub struct Side(pub fn(&Fields, &mut Probe) -> Value);

impl Legacy for Side {
    fn prober(&self) -> Result<Box<dyn Prober + '_>, PortError> {
        Ok(Box::new(*self))
    }
}

impl Prober for Side {
    fn probe(&mut self, _: &Api, inputs: &[Input], _: Detail) -> Result<Vec<Probe>, PortError> {
        let probe = |input: &Input| {
            let mut probe = Probe::default();
            let result = self.0(&input.calls[0].args, &mut probe);
            let end = match result {
                _ if result == REFUSED => End::Raised(vec!["ValueError".into()]),
                value => End::Returned(value),
            };
            Probe { outcomes: Some(vec![end.into()]), ..probe }
        };
        Ok(inputs.iter().map(probe).collect())
    }

    fn hints(&mut self, _: &Api, _: &[String]) -> Result<Hints, PortError> {
        Ok(Hints::default())
    }

    fn changed_globals(&mut self, _: &Signature) -> Result<Vec<String>, PortError> {
        Ok(Vec::new())
    }

    fn state_uses(&mut self, _: &Api, _: &str, _: &[String]) -> Result<Vec<StateUse>, PortError> {
        Ok(Vec::new())
    }

    fn found_world(
        &mut self,
        _: &Api,
        _: &Signature,
        _: &[&pyrity_corpora::Touch],
    ) -> Result<pyrity_corpora::World, PortError> {
        Ok(Default::default())
    }

    fn forget(&mut self) {}
}

impl Port for Side {
    fn binding(&self, function: &str) -> Binding {
        Binding::Bound { target: function.into(), location: None }
    }

    fn runner(&self) -> Result<Box<dyn Runner + '_>, PortError> {
        Ok(Box::new(*self))
    }
}

impl Runner for Side {
    fn run(&mut self, inputs: &[&Input], _: Detail) -> Result<Vec<PortResult>, PortError> {
        let result = |input: &Input| self.0(&input.calls[0].args, &mut Probe::default());
        let answers = inputs.iter().map(|input| vec![PortEnd::Returned(result(input)).into()]);
        Ok(answers.map(|answers| PortResult { answers, ..PortResult::default() }).collect())
    }

    fn forget(&mut self) {}
}

/// The witnesses of a brief hunt, as Python, for a function with one parameter `x` of this type.
pub fn witnesses(ty: Type, legacy: Side, port: Side, seed: u64) -> Vec<String> {
    hunt(ty, Vec::new(), legacy, port, seed)
}

/// The same for a text, where some are given.
pub fn witnesses_from(given: &[&str], legacy: Side, port: Side) -> Vec<String> {
    let input = |text: &&str| {
        let call = Call::new("m.f", Fields(vec![("x".into(), Value::str(*text))]));
        SourcedInput { origin: Origin::Config, input: call.into() }
    };
    hunt(Type::Str, given.iter().map(input).collect(), legacy, port, 1)
}

fn hunt(ty: Type, given: Vec<SourcedInput>, legacy: Side, port: Side, seed: u64) -> Vec<String> {
    let params = vec![Param { name: "x".into(), ty, ..Param::default() }];
    let function = Signature {
        name: "m.f".into(),
        module: "m".into(),
        params,
        in_scope: true,
        ..Signature::default()
    };
    let api = Api { functions: [("m.f".into(), function)].into(), ..Api::default() };
    let search = Search {
        legacy: &legacy,
        api: &api,
        settings: &Settings::default(),
        known: &Known::from([("m.f".into(), given)]),
        stop: &AtomicBool::new(false),
        progress: &|_| {},
    };
    let hunted = search.hunt(&port, &Rules::default(), Budget::Brief, seed).unwrap();
    let witnesses = hunted.witnesses.iter().filter(|found| found.origin == Origin::Witness);
    witnesses.map(|found| api.show(&found.input)).collect()
}
