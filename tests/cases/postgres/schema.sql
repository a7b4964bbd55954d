CREATE TABLE account (id serial PRIMARY KEY, cents bigint NOT NULL CHECK (cents >= 0));
INSERT INTO account (cents) VALUES (100), (5);
