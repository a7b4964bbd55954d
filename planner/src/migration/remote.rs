//! The address of a repository, kept apart from the secret that opens it.

/// The variable that holds the token for private repositories.
pub const TOKEN_VARIABLE: &str = "PYRITY_GIT_TOKEN";

/// Has no `Debug`, so that the secret cannot be printed by accident.
pub struct Remote {
    url: String,
    login: Option<Login>,
}

pub(super) struct Login {
    /// The scheme and host to which it may be sent.
    pub origin: String,
    pub user: String,
    pub secret: String,
}

impl Remote {
    /// Whether the text is a URL or has git's `user@host:path` form.
    pub fn is_url(text: &str) -> bool {
        let host = text.split_once(':').map(|(host, _)| host);
        text.contains("://") || host.is_some_and(|host| host.contains('@') && !host.contains('/'))
    }

    /// Credentials in an HTTP address are taken out of it and come before `token`, which is used
    /// only over HTTPS. The token may be `user:secret`.
    pub fn new(address: &str, token: Option<&str>) -> Self {
        let Some((scheme, rest)) = address.split_once("://") else {
            return Self { url: address.to_owned(), login: None };
        };
        let rest = rest.split(['?', '#']).next().unwrap_or(rest);
        let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (written, host) = match authority.rsplit_once('@') {
            Some((written, host)) => (Some(written), host),
            None => (None, authority),
        };
        if !matches!(scheme, "http" | "https") {
            let user = written.and_then(|written| written.split(':').next());
            let user = user.map(|user| format!("{user}@")).unwrap_or_default();
            return Self { url: format!("{scheme}://{user}{host}{path}"), login: None };
        }
        let given = written.or(token.filter(|_| scheme == "https"));
        let login = given.map(str::trim).filter(|given| !given.is_empty());
        let login = login.map(|given| {
            let pair = given.split_once(':').filter(|(_, secret)| !secret.is_empty());
            let (user, secret) = pair.unwrap_or(("x-access-token", given.trim_end_matches(':')));
            Login {
                origin: format!("{scheme}://{host}"),
                user: user.to_owned(),
                secret: secret.to_owned(),
            }
        });
        Self { url: format!("{scheme}://{host}{path}"), login }
    }

    /// The address without credentials.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The name that `git clone` would give the folder.
    pub fn name(&self) -> &str {
        let url = self.url.trim_end_matches('/').trim_end_matches(".git");
        let last = url.rsplit(['/', ':', '\\']).find(|part| !part.is_empty());
        last.filter(|name| !name.starts_with('.')).unwrap_or("repository")
    }

    pub(super) fn login(&self) -> Option<&Login> {
        self.login.as_ref()
    }

    /// The text without the secret, which a server may echo.
    pub(super) fn scrub(&self, text: &str) -> String {
        match &self.login {
            Some(login) => text.replace(&login.secret, "***"),
            None => text.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Remote;

    #[test]
    fn a_secret_leaves_the_address_and_goes_only_where_it_belongs() {
        #[rustfmt::skip]
        let rows = [
            ("https://git.test/a/b.git", "https://git.test/a/b.git", Some("x-access-token:T0KEN")),
            ("https://me:pw@git.test/a/b.git", "https://git.test/a/b.git", Some("me:pw")),
            ("https://pw@git.test/b?access_token=pw", "https://git.test/b", Some("x-access-token:pw")),
            ("http://git.test/b", "http://git.test/b", None),
            ("ssh://git:pw@git.test/b", "ssh://git@git.test/b", None),
            ("git@git.test:a/b.git", "git@git.test:a/b.git", None),
        ];
        for (address, url, expected) in rows {
            let remote = Remote::new(address, Some("T0KEN\n"));
            let login = remote.login();
            let pair = login.map(|login| format!("{}:{}", login.user, login.secret));
            assert_eq!((remote.url(), pair.as_deref()), (url, expected));
            assert_eq!(remote.name(), "b");
            if let Some(login) = login {
                assert_eq!(login.origin, "https://git.test");
                assert_eq!(remote.scrub(&format!("bad {}", login.secret)), "bad ***");
            }
        }
    }
}
