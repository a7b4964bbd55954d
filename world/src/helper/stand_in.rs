//! The stand-in, which answers HTTP and HTTPS for every host from the world's replies.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use pyrity_corpora::{Reply, Touch, Value};
use rustls::server::{ClientHello, ResolvesServerCert};
use rustls::sign::CertifiedKey;
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::requests::{Request, pairs, unescaped};
use crate::process::Record;
use crate::{Changes, record, trust};

/// Of one input. After these every connection is cut, which ends a loop over pages that never do.
const MOST_REQUESTS: u32 = 500;
const TLS_HANDSHAKE: u8 = 0x16;
/// A client that says nothing for this long waits for a greeting, and so speaks no HTTP.
const SILENCE: Duration = Duration::from_secs(3);
const NO_HTTP: &str =
    "opens a connection that brings no request: it speaks no HTTP, or has TLS roots of its own";

pub struct StandIn {
    record: Record,
    tls: Arc<ServerConfig>,
    traffic: Mutex<Traffic>,
}

#[derive(Default)]
struct Traffic {
    replies: Vec<Reply>,
    /// How often each URL, with its query, has been asked for.
    counts: BTreeMap<(String, Value), usize>,
    /// The connections that have brought a request, or have been told of as bringing none.
    accounted: u32,
    requests: Vec<Value>,
    changes: Changes,
}

#[derive(Debug, Default)]
struct Certificates(Mutex<BTreeMap<String, Option<Arc<CertifiedKey>>>>);

impl ResolvesServerCert for Certificates {
    fn resolve(&self, hello: ClientHello<'_>) -> Option<Arc<CertifiedKey>> {
        let host = hello.server_name()?;
        self.0
            .lock()
            .ok()?
            .entry(host.into())
            .or_insert_with(|| trust::certificate_for(host).map(Arc::new))
            .clone()
    }
}

impl StandIn {
    pub fn start(record: Record) -> io::Result<Arc<Self>> {
        #[allow(
            deprecated,
            reason = "nothing here is secret, and the other provider is a large C build"
        )]
        let builder =
            ServerConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
        let mut tls = builder
            .with_safe_default_protocol_versions()
            .map_err(io::Error::other)?
            .with_no_client_auth()
            .with_cert_resolver(Arc::new(Certificates::default()));
        tls.send_tls13_tickets = 0;
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, record::STAND_IN_PORT))?;
        record.word(record::CONNECTIONS).store(0, SeqCst);
        let stand_in = Arc::new(Self { record, tls: tls.into(), traffic: Mutex::default() });
        let server = Arc::clone(&stand_in);
        thread::Builder::new().spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = Arc::clone(&server);
                // A connection that gets no thread is cut, and counts as one without a request.
                let _ = thread::Builder::new().spawn(move || server.serve(stream));
            }
        })?;
        Ok(stand_in)
    }

    fn traffic(&self) -> MutexGuard<'_, Traffic> {
        self.traffic.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// It also answers on the loopback, at the ports that replies are for.
    pub fn reset(&self, replies: &[Reply]) {
        let local_port = |reply: &Reply| {
            let (scheme, host) = reply
                .to
                .split_once("://")
                .map(|(start, rest)| (start, rest.split('/').next().unwrap_or_default()))?;
            let (name, port) = host
                .split_once(':')
                .unwrap_or((host, if scheme.ends_with("https") { "443" } else { "80" }));
            matches!(name, "localhost" | "127.0.0.1").then(|| port.parse::<u32>().ok())?
        };
        let mut ports =
            std::collections::BTreeSet::from_iter(replies.iter().filter_map(local_port))
                .into_iter();
        record::SERVED_PORTS
            .for_each(|index| self.record.word(index).store(ports.next().unwrap_or(0), SeqCst));
        self.record.word(record::CONNECTIONS).store(0, SeqCst);
        *self.traffic() = Traffic { replies: replies.into(), ..Traffic::default() };
    }

    /// The requests since this was last called.
    pub fn take(&self, is_unordered: bool) -> Changes {
        let connections = self.record.word(record::CONNECTIONS).load(SeqCst);
        // A call need not wait for the reply to its last request.
        for _ in (0..50).take_while(|_| self.traffic().accounted < connections) {
            thread::sleep(Duration::from_millis(1));
        }
        let mut traffic = self.traffic();
        let (mut changes, requests) =
            (std::mem::take(&mut traffic.changes), std::mem::take(&mut traffic.requests));
        changes.effects.extend((traffic.accounted < connections).then(|| NO_HTTP.into()));
        changes.effects.extend(
            (connections > MOST_REQUESTS)
                .then(|| format!("makes more than {MOST_REQUESTS} requests")),
        );
        traffic.accounted = connections;
        if !requests.is_empty() {
            changes.world.0.push((
                "requests".into(),
                if is_unordered { Value::unordered(requests) } else { Value::List(requests) },
            ));
        }
        changes
    }

    fn serve(&self, mut stream: TcpStream) -> Option<()> {
        let mut first = [0];
        stream
            .set_nodelay(true)
            .and(stream.set_read_timeout(Some(SILENCE)))
            .and(stream.peek(&mut first))
            .ok()?;
        if first != [TLS_HANDSHAKE] {
            return self.exchange(&mut stream, "http");
        }
        let mut stream = StreamOwned::new(ServerConnection::new(self.tls.clone()).ok()?, stream);
        self.exchange(&mut stream, "https")?;
        stream.conn.send_close_notify();
        stream.flush().ok()
    }

    /// One request for each connection, so that no client's pool decides what a cut one means.
    fn exchange(&self, stream: &mut (impl Read + Write), scheme: &str) -> Option<()> {
        let request = Request::read(&mut BufReader::new(&mut *stream), scheme)?;
        let is_head = request.method == "HEAD";
        let reply = self.traffic().answer(request);
        self.record.word(record::ACTIVITY).fetch_add(1, SeqCst);
        let Reply { status, mut headers, json, text, .. } =
            reply.filter(|reply| reply.status != 0)?;
        let (body, media_type) = match json {
            Some(json) => (serde_json::to_vec(&json).ok()?, "application/json"),
            None => (text.as_bytes().to_vec(), "text/plain; charset=utf-8"),
        };
        headers = headers.into_iter().map(|(name, value)| (name.to_lowercase(), value)).collect();
        headers.entry("content-type".into()).or_insert(media_type.into());
        headers.extend([
            ("content-length".into(), body.len().to_string()),
            ("connection".into(), "close".into()),
        ]);
        let lines = Vec::from_iter(
            headers
                .iter()
                .map(|(name, value)| format!("{name}: {value}").replace(['\r', '\n'], " ")),
        );
        let head = format!("HTTP/1.1 {status} \r\n{}\r\n\r\n", lines.join("\r\n"));
        let written = stream
            .write_all(&[head.as_bytes(), if is_head { &[] } else { &body }].concat())
            .and(stream.flush());
        self.record.word(record::ACTIVITY).fetch_add(1, SeqCst);
        written.ok()
    }
}

impl Traffic {
    fn answer(&mut self, request: Request) -> Option<Reply> {
        self.accounted += 1;
        (self.accounted <= MOST_REQUESTS).then_some(())?;
        let (address, query) = (request.address(), pairs(request.query.as_bytes()));
        let serves = |reply: &&Reply| {
            let path = reply.to.split('?').next().unwrap_or_default();
            reply.serves(&address) || [unescaped(path), format!("{path}/")].contains(&address)
        };
        // The exact query comes first, and then the exact path.
        let distance = |reply: &&Reply| {
            (
                pairs(reply.to.split_once('?').map_or("", |(_, query)| query).as_bytes()) != query
                    || reply.to.contains('*'),
                reply.to.contains('*'),
            )
        };
        let best = self.replies.iter().filter(serves).min_by_key(distance);
        let turns: Vec<_> = self
            .replies
            .iter()
            .filter(|reply| Some(&reply.to) == best.map(|best| &best.to))
            .collect();
        let count = self.counts.entry((address.clone(), query.clone())).or_default();
        let reply = turns.get(*count).or(turns.last()).map(|&reply| reply.clone());
        *count += 1;
        if reply.is_none() && self.changes.unanswered.is_none() {
            let host = |address: &str| address.split('/').nth(2).map(String::from);
            self.changes.is_other_host = !self.replies.is_empty()
                && self.replies.iter().all(|reply| host(&reply.to) != host(&address));
            self.changes.unanswered = Some(address.clone());
        }
        self.changes.touches.push(Touch::Request(address));
        self.requests.push(request.value());
        reply
    }
}
