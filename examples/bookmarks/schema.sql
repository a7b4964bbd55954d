CREATE TABLE users (
    id    serial PRIMARY KEY,
    name  text NOT NULL UNIQUE,
    token text NOT NULL
);

CREATE TABLE bookmarks (
    id    bigserial PRIMARY KEY,
    owner integer NOT NULL REFERENCES users,
    url   text NOT NULL
);
