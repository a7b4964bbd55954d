//! Binds the arguments of a call to the names of its parameters, as Python does.

use pyrity_corpora::{Fields, Param, ParamKind, Value};

#[derive(Debug, Clone)]
pub struct Arguments<T> {
    pub positional: Vec<T>,
    pub keywords: Vec<(String, T)>,
}

impl<T> Default for Arguments<T> {
    fn default() -> Self {
        Self { positional: Vec::new(), keywords: Vec::new() }
    }
}

impl<T> Arguments<T> {
    /// The argument of a parameter that may be given either way.
    pub fn get(&self, index: usize, name: &str) -> Option<&T> {
        let by_name = || self.keywords.iter().find(|(key, _)| key == name).map(|(_, value)| value);
        self.positional.get(index).or_else(by_name)
    }
}

impl Arguments<Value> {
    /// The error is what Python's `TypeError` would be about.
    pub fn bind(self, params: &[Param]) -> Result<Fields, String> {
        let place_of = |kind| params.iter().position(|param| param.kind == kind);
        let places = params
            .iter()
            .take_while(|param| {
                matches!(param.kind, ParamKind::PositionalOnly | ParamKind::Positional)
            })
            .count();
        let mut positional = self.positional;
        let rest = positional.split_off(places.min(positional.len()));
        let mut bound: Vec<_> = positional.into_iter().map(Some).collect();
        bound.resize(params.len(), None);
        if !rest.is_empty() {
            let place = place_of(ParamKind::Rest)
                .ok_or_else(|| format!("it takes at most {places} positional arguments"))?;
            bound[place] = Some(Value::Tuple(rest));
        }
        let mut others = Vec::new();
        for (name, value) in self.keywords {
            let takes_it = |param: &Param| {
                param.name == name
                    && matches!(param.kind, ParamKind::Positional | ParamKind::KeywordOnly)
            };
            match params.iter().position(takes_it) {
                Some(place) if bound[place].is_some() => {
                    return Err(format!("`{name}` is given twice"));
                }
                Some(place) => bound[place] = Some(value),
                None if place_of(ParamKind::Keywords).is_some() => {
                    others.push((Value::Str(name), value))
                }
                None => return Err(format!("it has no keyword parameter `{name}`")),
            }
        }
        if let Some(place) = place_of(ParamKind::Keywords).filter(|_| !others.is_empty()) {
            bound[place] = Some(Value::Dict(others));
        }
        match params
            .iter()
            .zip(&bound)
            .find(|(param, value)| value.is_none() && !param.is_optional())
        {
            Some((missing, _)) => Err(format!("`{}` is missing", missing.name)),
            None => Ok(params
                .iter()
                .zip(bound)
                .filter_map(|(param, value)| Some((param.name.clone(), value?)))
                .collect()),
        }
    }
}
