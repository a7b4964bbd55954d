use postgres::{Client, NoTls};

fn connect() -> Client {
    Client::connect(&std::env::var("DATABASE_URL").unwrap(), NoTls).unwrap()
}

pub fn total() -> i64 {
    connect().query("SELECT cents FROM account", &[]).unwrap().iter().map(|row| row.get::<_, i64>(0)).sum()
}

pub fn open_account(with_gift: bool) -> i32 {
    let cents: i64 = if with_gift { 500 } else { 0 };
    connect().query_one("INSERT INTO account (cents) VALUES ($1) RETURNING id", &[&cents]).unwrap().get(0)
}

pub fn pay(much: bool) -> bool {
    let cents: i64 = if much { 1000 } else { 10 };
    let mut database = connect();
    database.execute("UPDATE account SET cents = cents + $1 WHERE id = 2", &[&cents]).unwrap();
    database.execute("UPDATE account SET cents = cents - $1 WHERE id = 1", &[&cents]).is_ok()
}
