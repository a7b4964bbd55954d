//! The stories in which one user meets what another has left.

use pyrity_corpora::Outcome;
use pyrity_corpora::service::{Reference, Request, Service, substitute};

use super::Maker;
use super::fields::texts;
use super::links::{issuer_of, shows_a_credential};

const MOST_LOGINS: usize = 4;
/// Of a new route and a known one, where one writes and the other reads.
const MOST_PAIRS: usize = 6;

/// Requests whose last one succeeds on the strength of a login.
#[derive(Clone)]
pub struct Visit {
    requests: Vec<Request>,
    /// The number of the request that logs in, from 1.
    login: usize,
}

impl Maker<'_> {
    /// Each route is asked by a user who signs up, and by each user who is known to be there already.
    pub(super) fn with_other_users(
        &mut self,
        service: &Service,
        requests: &[Request],
        outcomes: &[Outcome],
    ) -> Vec<Vec<Request>> {
        let Some(visit) = Visit::of(requests, outcomes) else { return vec![] };
        let (free, visits) = (&self.experience.free, &mut self.experience.visits);
        let by_a_newcomer =
            |it: &Visit| it.by(&free.distinct(service, &it.requests[..it.login], 1));
        let own = free.fixed(service, &requests[visit.login - 1]);
        let others = self.experience.logins.iter().filter(|it| free.fixed(service, it) != own);
        let mut stories = Vec::from_iter(others.flat_map(|it| visit.by(std::slice::from_ref(it))));
        stories.extend(by_a_newcomer(&visit));
        let both_ways = visits.iter().flat_map(|known| [known.then(&visit), visit.then(known)]);
        stories.extend(both_ways.flatten().take(MOST_PAIRS).map(|both| {
            let [intruder, _] = by_a_newcomer(&both);
            intruder
        }));
        visits.push(visit);
        stories
    }

    /// The visits so far by each user whose login has come to light since.
    pub(super) fn with_new_users(&mut self, service: &Service) -> Vec<Vec<Request>> {
        let experience = &mut self.experience;
        let mut stories = Vec::new();
        for (login, outcome) in std::mem::take(&mut experience.lone_requests) {
            let user = |request: &Request| experience.free.fixed(service, request);
            if service.route_of(&login).is_some_and(|route| experience.logs_in(route, &outcome))
                && experience.logins.len() < MOST_LOGINS
                && experience.logins.iter().all(|known| user(known) != user(&login))
            {
                let entry = std::slice::from_ref(&login);
                stories.extend(experience.visits.iter().flat_map(|it| it.by(entry)));
                experience.logins.push(login);
            }
        }
        stories
    }
}

impl Visit {
    fn of(requests: &[Request], outcomes: &[Outcome]) -> Option<Self> {
        let (last, earlier) = requests.split_last()?;
        // A session may begin before the login, which has a name and a secret, and be renewed after it.
        let holds_one = |outcome: &Outcome| {
            outcome.effects.world.get("handles").is_some_and(|it| !it.children().is_empty())
        };
        let sessions = (0..earlier.len()).filter(|&at| holds_one(&outcomes[at]));
        let lacking = |&at: &usize| 2usize.saturating_sub(texts(&earlier[at]).len());
        let login = issuer_of(last).or_else(|| Some(sessions.min_by_key(lacking)? + 1));
        Some(Self { requests: requests.into(), login: login.filter(|&it| it <= earlier.len())? })
    }

    /// This one, and then the last request of the other, if that reads what a user has as a whole.
    fn then(&self, other: &Self) -> Option<Self> {
        let [read] = &other.requests[other.login..] else { return None };
        let writes = self.requests.last().is_some_and(|it| it.method == "POST");
        (writes && read.method == "GET" && !read.path.contains('$')).then(|| Self {
            requests: [&self.requests[..], &[under_login(read, self.login)]].concat(),
            login: self.login,
        })
    }

    /// Two stories in which somebody logs in with `entry`. In one they make the last request with the
    /// first user's ids; in the other they do all that the first user did, with their own.
    fn by(&self, entry: &[Request]) -> [Vec<Request>; 2] {
        let (length, login) = (self.requests.len(), self.login);
        let after = |first: &[Request]| {
            let moved = entry.iter().cloned().map(|mut request| {
                request.renumber(|reply| reply + first.len());
                request
            });
            Vec::from_iter(first.iter().cloned().chain(moved))
        };
        let mut intruder = after(&self.requests[..length - 1]);
        intruder.push(under_login(&self.requests[length - 1], intruder.len()));

        let mut twin = after(&self.requests);
        let own = twin.len();
        twin.extend(self.requests[login..].iter().cloned().map(|mut request| {
            request.renumber(|reply| if reply < login { reply } else { reply - login + own });
            request
        }));
        [intruder, twin]
    }
}

/// The request with the credentials that another reply has given.
fn under_login(request: &Request, reply: usize) -> Request {
    let mut request = request.clone();
    let credentials = request.headers.iter_mut().filter(|it| shows_a_credential(it));
    for text in credentials.filter_map(|(_, value)| value.as_mut()) {
        *text = substitute(text, "$$", |it| Reference { reply, ..it }.to_string());
    }
    request
}
