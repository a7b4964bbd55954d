//! The stories in which one user meets what another has left.

use pyrity_corpora::Outcome;
use pyrity_corpora::service::{Reference, Request, substitute};

use super::Maker;
use super::links::is_credential;
use super::stories::{distinct, has_secret, logs_in, names_in};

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
        requests: &[Request],
        outcomes: &[Outcome],
        is_new: bool,
    ) -> Vec<Vec<Request>> {
        let (logins, visits) = (&mut self.experience.logins, &mut self.experience.visits);
        let mut stories = Vec::new();
        if let ([login], [outcome]) = (requests, outcomes)
            && logs_in(outcome)
            && logins.len() < MOST_LOGINS
            && logins.iter().all(|known| names_in(known) != names_in(login))
        {
            logins.push(login.clone());
            stories.extend(visits.iter().flat_map(|it| it.by(std::slice::from_ref(login))));
        }
        if let Some(visit) = Visit::of(requests, outcomes).filter(|_| is_new) {
            let own = names_in(&requests[visit.login - 1]);
            let others = logins.iter().filter(|it| names_in(it) != own);
            stories.extend(others.flat_map(|login| visit.by(std::slice::from_ref(login))));
            stories.extend(visit.by_a_newcomer());
            let both_ways = visits.iter().flat_map(|known| [known.then(&visit), visit.then(known)]);
            stories.extend(both_ways.flatten().take(MOST_PAIRS).map(|both| {
                let [intruder, _] = both.by_a_newcomer();
                intruder
            }));
            visits.push(visit);
        }
        stories
    }
}

impl Visit {
    fn of(requests: &[Request], outcomes: &[Outcome]) -> Option<Self> {
        let (last, earlier) = requests.split_last()?;
        let headers = last.headers.iter().filter(|(name, _)| is_credential(name)).cloned();
        let credentials = Request { headers: headers.collect(), ..Request::default() };
        let by_token = credentials.references().iter().map(|it| it.reply).max();
        // A session may begin before the login, and be renewed after it.
        let sessions =
            (0..earlier.len()).filter(|&at| outcomes[at].effects.world.get("handle").is_some());
        let by_cookie = || Some(sessions.min_by_key(|&at| !has_secret(&earlier[at]))? + 1);
        Some(Self { requests: requests.into(), login: by_token.or_else(by_cookie)? })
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

    fn by_a_newcomer(&self) -> [Vec<Request>; 2] {
        self.by(&Vec::from_iter(self.requests[..self.login].iter().map(|it| distinct(it, 1))))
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
    let credentials = request.headers.iter_mut().filter(|(name, _)| is_credential(name));
    for text in credentials.filter_map(|(_, value)| value.as_mut()) {
        *text = substitute(text, "$$", |it| Reference { reply, ..it }.to_string());
    }
    request
}
