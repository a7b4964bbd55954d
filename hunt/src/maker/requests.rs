//! The requests of a service's inputs: new ones for a route, and variants of a known sequence.

use pyrity_corpora::service::{
    Body, Parameter, Place, Request, Route, Service, rearranged, text_of,
};
use pyrity_corpora::{Input, Value};

use super::Maker;
use super::links::{LIKELY, is_credential};

/// Sequences grow to this many requests.
pub(super) const LONGEST: usize = 10;
/// One in so many ends with a shutdown.
const SHUTDOWN_ODDS: u32 = 8;

/// The values that earlier requests gave to parameters of this name, the latest last.
pub(super) fn namesakes(
    service: &Service,
    earlier: &[Request],
    parameter: &Parameter,
) -> Vec<Value> {
    let places = [parameter.place, Place::Json, Place::Form];
    let given = |request: &Request| {
        let route = service.route_of(request)?;
        places
            .iter()
            .find_map(|&place| route.get(request, &Parameter { place, ..parameter.clone() }))
    };
    let values = earlier.iter().filter_map(given);
    values
        .filter(|it| {
            !it.is_none() && parameter.schema.is_type_of(it, parameter.place != Place::Json)
        })
        .collect()
}

impl<'a> Maker<'a> {
    /// The routes that may be asked for.
    pub(super) fn routes(&self) -> Vec<&'a Route> {
        self.methods.iter().filter_map(|row| self.api.route(&row.name)).collect()
    }

    /// A request with only what it needs, that is as likely to succeed after `earlier` as any.
    pub(super) fn usual_request(
        &mut self,
        service: &Service,
        earlier: &[Request],
        route: &Route,
        turn: usize,
    ) -> Request {
        let mut request = Request::new(&route.method, &route.path);
        if route.takes_json {
            request.body = Body::Json(Value::Dict(Vec::new()));
        }
        let parameters = self.experience.parameters(route);
        let is_wanted = |it: &&Parameter| {
            it.required || (it.is_guess && turn % 2 == 1 && it.place != Place::Header)
        };
        for parameter in parameters.iter().filter(is_wanted) {
            let link = self
                .experience
                .links(service, earlier, route, parameter)
                .pop()
                .filter(|(score, _)| *score >= LIKELY || parameter.place == Place::Path);
            let known = link
                .map(|(_, it)| it)
                .or(namesakes(service, earlier, parameter).pop().filter(|_| turn < 2));
            let value = known.unwrap_or_else(|| self.usual_value(parameter, turn));
            route.set(&mut request, parameter, Some(value));
        }
        self.add_credentials(service, earlier, route, &mut request);
        request
    }

    /// Those of the last request that had some, or else those that a reply has given out.
    fn add_credentials(
        &self,
        service: &Service,
        earlier: &[Request],
        route: &Route,
        request: &mut Request,
    ) {
        for name in ["Authorization", "X-CSRFToken"] {
            let header =
                Parameter { name: name.into(), place: Place::Header, ..Parameter::default() };
            if let Some((_, link)) = self.experience.links(service, earlier, route, &header).pop() {
                route.set(request, &header, Some(link));
            }
        }
        let shown = self
            .experience
            .parameters(route)
            .into_iter()
            .filter(|it| it.place == Place::Header && is_credential(&it.name));
        let remembered = shown.filter_map(|it| {
            Some((it.name.clone(), Some(text_of(self.experience.good(&it).first()?))))
        });
        let sent = earlier
            .iter()
            .rev()
            .flat_map(|it| &it.headers)
            .filter(|(name, value)| is_credential(name) && value.is_some());
        for (name, value) in sent.cloned().chain(remembered) {
            let has = |known: &String| known.eq_ignore_ascii_case(&name);
            if !request.headers.iter().any(|(known, _)| has(known))
                && !service.headers.keys().any(has)
            {
                request.headers.push((name, value));
            }
        }
    }

    fn new_request(&mut self, service: &Service, earlier: &[Request]) -> Option<Request> {
        let (route, turn) = (self.rng.choice(self.routes())?, self.rng.usize(..3));
        let mut request = self.usual_request(service, earlier, route, turn);
        for _ in 0..self.rng.usize(..3) {
            self.vary_request(service, earlier, &mut request);
        }
        Some(request)
    }

    fn vary_request(
        &mut self,
        service: &Service,
        earlier: &[Request],
        request: &mut Request,
    ) -> Option<()> {
        let route = service.route_of(request)?;
        let mut parameters = self.experience.parameters(route);
        parameters.retain(|it| !is_credential(&it.name) || self.one_in(8));
        let parameter = self.rng.choice(parameters)?;
        let links = self.experience.links(service, earlier, route, &parameter);
        let is_likely = |(score, _): &&(u8, Value)| *score >= LIKELY || self.rng.u8(..8) == 0;
        let links = Vec::from_iter(links.iter().filter(is_likely).map(|(_, link)| link.clone()));
        let value = match (self.rng.u8(..10), route.get(request, &parameter)) {
            (0, Some(_)) if !parameter.required => None,
            (0..8, _) if !links.is_empty() => self.rng.choice(links),
            (0..3, _)
                if let Some(known) = self.rng.choice(namesakes(service, earlier, &parameter)) =>
            {
                Some(known)
            }
            (_, Some(value)) => Some(self.varied_value(&parameter, value)),
            _ => Some(self.any_value(&parameter)),
        };
        route.set(request, &parameter, value);
        Some(())
    }

    /// `parent` has no requests if the input is to be new.
    pub(super) fn vary_requests(&mut self, parent: &Input) -> Option<Input> {
        let (name, service) = self.api.service_of(parent.entry())?;
        let mut requests = parent.requests();
        requests.pop_if(|it| it.is_shutdown());
        let changes = if requests.is_empty() {
            self.rng.usize(1..5)
        } else {
            super::pick(&mut self.rng, &[1, 1, 1, 2, 2, 3])
        };
        for _ in 0..changes {
            let length = requests.len();
            let mut order = Vec::from_iter(0..length);
            let at = if self.rng.bool() {
                length.saturating_sub(1)
            } else {
                self.rng.usize(..length.max(1))
            };
            let choice = if parent.calls.len() == 1 { 0 } else { self.rng.u8(..16) };
            match choice {
                _ if length >= LONGEST && choice < 8 => drop(order.remove(at)),
                _ if length == 0 || choice < 4 => {
                    let request = self.new_request(service, &requests)?;
                    requests.push(request);
                    continue;
                }
                4 => {
                    let request = self.new_request(service, &requests[..at])?;
                    requests.push(request);
                    order.insert(at, length);
                }
                5..8 => {
                    requests.push(requests[at].clone());
                    let (last, earlier) = requests.split_last_mut()?;
                    if !self.one_in(4) {
                        self.vary_request(service, &earlier[..=at], last);
                    }
                    order.insert(if self.rng.bool() { length } else { at + 1 }, length);
                }
                8 => drop(order.remove(at)),
                9 => order.swap(at, self.rng.usize(..length)),
                _ => {
                    let (earlier, later) = requests.split_at_mut(at);
                    self.vary_request(service, earlier, &mut later[0]);
                }
            }
            requests = rearranged(&requests, &order);
        }
        requests.extend(self.one_in(SHUTDOWN_ODDS).then(Request::shutdown));
        Some(service.input(name, &requests).in_world(self.world_after(&parent.world)))
    }
}
