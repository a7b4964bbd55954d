//! The stories of what must come to an end: a session at its logout, and a refusal for too many requests.

use std::collections::BTreeSet;

use pyrity_corpora::service::{Request, Service};
use pyrity_corpora::{End, Input, Outcome};

use super::Maker;

const TOO_MANY: u16 = 429;
const MOST_ROUTES: usize = 8;
const MOST_WINDOWS: usize = 6;

impl Maker<'_> {
    /// `outcomes` starts with that of the server's start.
    pub fn endings(&mut self, input: &Input, outcomes: &[Outcome]) -> Option<Vec<Input>> {
        let (name, service) = self.api.service_of(input.entry())?;
        let held = |it: &Outcome| it.effects.world.get("handles").map(|it| it.children().len());
        let (outcome, earlier) = outcomes.split_last()?;
        let login = earlier.iter().rposition(|it| held(it).is_some());
        let login =
            login.filter(|&at| held(outcome).is_some_and(|now| Some(now) < held(&earlier[at])));
        let is_refused = matches!(outcome.end, End::Replied(TOO_MANY) | End::Rejected(TOO_MANY));
        let event = if is_refused { "window" } else { login.map(|_| "logout")? };
        let requests = input.requests();
        let route = service.route_of(requests.last()?)?;
        let stories = match login {
            _ if !self.experience.trapped.insert(route.row(event)) => return None,
            Some(login) if !is_refused => self.with_the_old_cookie(service, &requests, login),
            _ => self.across_a_window(service, &requests),
        };
        Some(
            stories
                .iter()
                .map(|it| service.input(name, it).in_world(input.world.clone()))
                .collect(),
        )
    }

    /// Other routes are asked with the cookies of the reply `login`, which the last request has removed.
    fn with_the_old_cookie(
        &mut self,
        service: &Service,
        requests: &[Request],
        login: usize,
    ) -> Vec<Vec<Request>> {
        let mut routes = self.routes();
        routes.sort_by_key(|route| (route.path.contains('{'), route.method != "GET"));
        let story = |route| {
            let mut request = self.usual_request(service, requests, route, 0);
            request.set_header("Cookie", Some(Some(format!("${login}.cookie"))));
            [requests, &[request]].concat()
        };
        routes.into_iter().take(MOST_ROUTES).map(story).collect()
    }

    /// The last request was one too many. As many again come in the middle of a window of time, and one
    /// more just after its end. None lies on the end itself, where clocks differ.
    fn across_a_window(&self, service: &Service, requests: &[Request]) -> Vec<Vec<Request>> {
        let Some(last) = requests.last() else { return Vec::new() };
        let route = |request| service.route_of(request).map(|it| it.row(""));
        let count = requests.iter().filter(|it| route(it) == route(last)).count() as u32;
        let own = self.dictionary.ints.iter().filter_map(|&it| u32::try_from(it).ok());
        let own = own.filter(|it| (30..=86_400).contains(it) && it % 30 == 0).take(MOST_WINDOWS);
        let after = |after| Request { after, ..last.clone() };
        let story = |window: u32| {
            let (middle, burst) = (window / 2 + 7, vec![after(0); count as usize - 1]);
            let end = window.checked_sub(middle + count)?;
            Some([requests, &[after(middle)], &burst, &[after(end)]].concat())
        };
        BTreeSet::from_iter(own.chain([60, 3600])).into_iter().filter_map(story).collect()
    }
}
