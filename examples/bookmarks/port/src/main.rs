//! The port of `bookmarks`. It has one mistake, which the guide finds.

use std::env;
use std::error::Error;
use std::fs::File;
use std::io::Read;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_postgres::{Client, NoTls};

type Database = State<Arc<Client>>;
type Reply = Result<(StatusCode, Json<Value>), StatusCode>;

fn failed(error: impl Error) -> StatusCode {
    eprintln!("{error}");
    StatusCode::INTERNAL_SERVER_ERROR
}

async fn current_user(database: &Client, headers: &HeaderMap) -> Result<i32, StatusCode> {
    let header = headers.get("authorization").and_then(|it| it.to_str().ok()).unwrap_or("");
    let sql = "SELECT id FROM users WHERE 'Bearer ' || token = $1";
    let user = database.query_opt(sql, &[&header]).await.map_err(failed)?;
    user.map(|row| row.get(0)).ok_or(StatusCode::UNAUTHORIZED)
}

async fn sign_up(database: Database, Json(body): Json<Value>) -> Reply {
    let name = body["name"].as_str().ok_or(StatusCode::BAD_REQUEST)?;
    let mut random = [0; 16];
    File::open("/dev/urandom").and_then(|mut it| it.read_exact(&mut random)).map_err(failed)?;
    let token = format!("{:032x}", u128::from_ne_bytes(random));
    let sql = "INSERT INTO users (name, token) VALUES ($1, $2) ON CONFLICT DO NOTHING";
    Ok(match database.execute(sql, &[&name, &token]).await.map_err(failed)? {
        0 => (StatusCode::CONFLICT, Json(json!({ "error": "that name is taken" }))),
        _ => (StatusCode::CREATED, Json(json!({ "token": token }))),
    })
}

async fn add(database: Database, headers: HeaderMap, body: Option<Json<Value>>) -> Reply {
    let owner = current_user(&database, &headers).await?;
    let url = body.as_ref().and_then(|body| body["url"].as_str()).ok_or(StatusCode::BAD_REQUEST)?;
    if !url.starts_with("https://") {
        return Ok((StatusCode::BAD_REQUEST, Json(json!({ "error": "that is no HTTPS address" }))));
    }
    let sql = "INSERT INTO bookmarks VALUES (DEFAULT, $1, $2) RETURNING id";
    let row = database.query_one(sql, &[&owner, &url]).await.map_err(failed)?;
    Ok((StatusCode::CREATED, Json(json!({ "id": row.get::<_, i64>(0) }))))
}

async fn show(database: Database, headers: HeaderMap, id: Path<String>) -> Reply {
    let owner = current_user(&database, &headers).await?;
    let id: i64 = id.parse().map_err(|_| StatusCode::NOT_FOUND)?;
    let sql = "SELECT url FROM bookmarks, users WHERE bookmarks.id = $1 AND users.id = $2";
    let row = database.query_opt(sql, &[&id, &owner]).await.map_err(failed)?;
    let url: String = row.ok_or(StatusCode::NOT_FOUND)?.get(0);
    Ok((StatusCode::OK, Json(json!({ "id": id, "url": url }))))
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    let (database, connection) = tokio_postgres::connect(&env::var("DATABASE_URL")?, NoTls).await?;
    tokio::spawn(connection);
    let routes = Router::new()
        .route("/users", post(sign_up))
        .route("/bookmarks", post(add))
        .route("/bookmarks/{id}", get(show))
        .with_state(Arc::new(database));
    let listener = TcpListener::bind(("127.0.0.1", env::var("PORT")?.parse()?)).await?;
    Ok(axum::serve(listener, routes).await?)
}
