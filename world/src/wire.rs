//! Reads a request or a reply of HTTP/1. What a side sends is not trusted.

use std::io::{self, BufRead, ErrorKind, Read};

use crate::conversation::Message;

const LARGEST_HEAD: u64 = 256 << 10;
const MOST_HEADERS: usize = 128;

fn broken(_: impl Sized) -> io::Error {
    ErrorKind::InvalidData.into()
}

/// Reads lines until `is_whole` finds them a head.
fn head(
    stream: &mut impl BufRead,
    is_whole: impl Fn(&[u8]) -> httparse::Result<usize>,
) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    while is_whole(&head).map_err(broken)?.is_partial() {
        if stream.take(LARGEST_HEAD - head.len() as u64).read_until(b'\n', &mut head)? == 0 {
            return Err(if head.is_empty() { ErrorKind::UnexpectedEof.into() } else { broken(()) });
        }
    }
    Ok(head)
}

fn headers(parsed: &[httparse::Header]) -> Vec<(String, String)> {
    let text = |bytes: &[u8]| {
        str::from_utf8(bytes).map_or_else(|_| bytes.escape_ascii().to_string(), String::from)
    };
    parsed.iter().map(|header| (header.name.to_lowercase(), text(header.value))).collect()
}

pub fn request(stream: &mut impl BufRead, largest: u64) -> io::Result<Message> {
    let mut slots = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let head = head(stream, |head| {
        httparse::Request::new(&mut [httparse::EMPTY_HEADER; MOST_HEADERS]).parse(head)
    })?;
    let mut parsed = httparse::Request::new(&mut slots);
    parsed.parse(&head).map_err(broken)?;
    let [method, target] =
        [parsed.method, parsed.path].map(|part| part.unwrap_or_default().to_owned());
    with_body(
        stream,
        Message { method, target, headers: headers(parsed.headers), ..Message::default() },
        largest,
    )
}

/// A body past `largest` is the error `FileTooLarge`.
pub fn reply(stream: &mut impl BufRead, is_to_head: bool, largest: u64) -> io::Result<Message> {
    let mut slots = [httparse::EMPTY_HEADER; MOST_HEADERS];
    let head = head(stream, |head| {
        httparse::Response::new(&mut [httparse::EMPTY_HEADER; MOST_HEADERS]).parse(head)
    })?;
    let mut parsed = httparse::Response::new(&mut slots);
    parsed.parse(&head).map_err(broken)?;
    let message = Message {
        status: parsed.code.unwrap_or(0),
        headers: headers(parsed.headers),
        ..Message::default()
    };
    if is_to_head || matches!(message.status, ..200 | 204 | 304) {
        Ok(message)
    } else {
        with_body(stream, message, largest)
    }
}

fn with_body(stream: &mut impl BufRead, message: Message, largest: u64) -> io::Result<Message> {
    let mut body = Vec::new();
    let mut more = |stream: &mut dyn BufRead, length: Option<u64>| {
        let room = largest + 1 - body.len() as u64;
        let read = stream.take(length.unwrap_or(room).min(room)).read_to_end(&mut body)? as u64;
        match length {
            _ if read == room => Err(ErrorKind::FileTooLarge.into()),
            Some(length) if read < length => Err(broken(())),
            _ => Ok(()),
        }
    };
    let line = |stream: &mut dyn BufRead| {
        let mut line = Vec::new();
        stream.take(256).read_until(b'\n', &mut line).map(|_| line)
    };
    match (message.header("transfer-encoding"), message.header("content-length")) {
        (Some(_), _) => loop {
            let httparse::Status::Complete((_, length)) =
                httparse::parse_chunk_size(&line(stream)?).map_err(broken)?
            else {
                return Err(broken(()));
            };
            more(stream, Some(length))?;
            line(stream)?;
            if length == 0 {
                break;
            }
        },
        (_, Some(length)) => more(stream, Some(length.parse().map_err(broken)?))?,
        // Only a reply may last until the connection closes.
        _ if message.status != 0 => more(stream, None)?,
        _ => {}
    }
    Ok(Message { body, ..message })
}
