//! A small HTTP server that keeps what is put, or misbehaves as it is told.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use gpu_rtc_tests::minio::without_cloud_settings;

use crate::support::Folder;

#[derive(Clone, Copy, Debug)]
pub enum Manner {
    Sound,
    NeverAnswers,
    AnswersAfter(Duration),
    /// It promises a body, and sends only the start of it.
    StallsInBody,
    /// It does not tell the length of a body beforehand.
    AnswersInChunks,
    NeverTakesUploads,
    RefusesUploads,
    /// It answers with this status, and quotes the request.
    Fails(u16),
}

#[derive(Default)]
struct State {
    objects: HashMap<String, Vec<u8>>,
    /// The first line and the headers of each request.
    requests: Vec<String>,
}

pub struct HttpServer {
    pub address: String,
    state: Arc<Mutex<State>>,
}

impl HttpServer {
    pub fn start(manner: Manner) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            address: listener.local_addr().unwrap().to_string(),
            state: Arc::default(),
        };
        let state = server.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = state.clone();
                thread::spawn(move || answer(&stream, manner, &state));
            }
        });
        server
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn requests(&self) -> Vec<String> {
        self.state.lock().unwrap().requests.clone()
    }
}

/// The `rtc` command on `node`, with `url` as its remote cache and no credentials.
pub fn command_with_remote(node: &Folder, arguments: &str, url: &str) -> Command {
    let mut command = node.command(arguments);
    without_cloud_settings(&mut command)
        .env("HOME", node.root())
        .env("APPDATA", node.root())
        .env("RTC_REMOTE_CACHE", url);
    command
}

fn answer(mut stream: &TcpStream, manner: Manner, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let mut head = String::new();
    while reader.read_line(&mut head)? > "\r\n".len() {}
    let mut body = vec![0; content_length(&head)];
    reader.read_exact(&mut body)?;
    state.lock().unwrap().requests.push(head.clone());
    let path = head.split([' ', '?']).nth(1).unwrap_or_default().to_owned();

    // Reading to the end waits until the client gives up.
    let mut stall = || io::copy(&mut reader, &mut io::sink()).map(drop);
    let is_upload = head.starts_with("PUT");
    match manner {
        Manner::NeverAnswers => return stall(),
        Manner::NeverTakesUploads if is_upload => return stall(),
        Manner::StallsInBody => {
            stream.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 1000\r\n\r\nrtr3")?;
            return stall();
        }
        Manner::AnswersInChunks => {
            let head = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close";
            return write!(stream, "{head}\r\n\r\n4\r\nrtr3\r\n0\r\n\r\n");
        }
        Manner::RefusesUploads if is_upload => return reply(stream, 403, head.as_bytes()),
        Manner::Fails(status) => return reply(stream, status, head.as_bytes()),
        Manner::AnswersAfter(delay) => thread::sleep(delay),
        _ => {}
    }
    let mut state = state.lock().unwrap();
    if is_upload {
        state.objects.insert(path, body);
        return reply(stream, 201, b"");
    }
    match state.objects.get(&path) {
        Some(object) => reply(stream, 200, object),
        None => reply(stream, 404, b""),
    }
}

fn content_length(head: &str) -> usize {
    for line in head.to_ascii_lowercase().lines() {
        if let Some(length) = line.strip_prefix("content-length:") {
            return length.trim().parse().unwrap();
        }
    }
    0
}

fn reply(mut stream: &TcpStream, status: u16, body: &[u8]) -> io::Result<()> {
    let head = format!(
        "HTTP/1.1 {status} Status\r\nContent-Length: {}\r\nETag: \"1\"\r\n\
         Last-Modified: Thu, 01 Jan 2026 00:00:00 GMT\r\nConnection: close\r\n\r\n",
        body.len()
    );
    stream.write_all(&[head.as_bytes(), body].concat())
}
