//! The peak memory of `tool-std serve`, and the delay of a ping, under clients that ask too much.
//! It opens 1,030 sockets, so `ulimit -n` must be above that.

mod server;

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use server::{Answer, Server, Transport};

use crate::measure::{duration, seconds, table, tool_std, workplace};

/// How long a client leaves its answers unread, or its writes locked out.
const NEGLECT: Duration = Duration::from_secs(10);

/// Puts a load on a server, and says what came of it.
type Load = fn(&mut Server, &Site) -> Result<String>;

struct Site {
    root: PathBuf,
    /// The `HOST:PORT` that serves a large page.
    pages: String,
}

pub fn run() -> Result<()> {
    use Transport::{Http, HttpSession, Stdio};
    let all = &[Stdio, Http, HttpSession][..];
    let loads: [(&str, Load, &[Transport]); 8] = [
        ("1,030 idle sockets", idle_sockets, &[Http]),
        ("300 image reads, unread for 10 s", image_reads, all),
        ("100 writes of 8 MiB, locked out for 10 s", waiting_writes, all),
        ("8 pages of 8 MiB", large_pages, &[Stdio, Http]),
        ("5,000 idle sessions", idle_sessions, &[Http]),
        ("7.6 MiB of invalid arguments", invalid_arguments, all),
        ("A million unknown keys", unknown_keys, all),
        ("Input closes with 1,100 calls waiting", closed_input, &[Stdio]),
    ];
    let (binary, site) = (tool_std()?, Site { root: workplace("load")?, pages: serve_page()? });
    table(&["Load", "Transport", "Peak memory", "Longest ping", "Outcome"]);
    for (name, load, transports) in loads {
        for &transport in transports {
            fs::remove_dir_all(&site.root)?;
            fs::create_dir(&site.root)?;
            let flags = ["--allow-host", &site.pages];
            let mut server = Server::start(&binary, &site.root, transport, &flags)?;
            let outcome = load(&mut server, &site).with_context(|| name)?;
            // A server that has exited has no figures.
            let peak = server.peak_memory().map_or("-".into(), |peak| format!("{peak:.0} MiB"));
            let ping = server.ping_delay.map_or("-".into(), |delay| duration(delay.as_secs_f64()));
            println!("| {name} | {} | {peak} | {ping} | {outcome} |", transport.name());
        }
    }
    Ok(())
}

fn tally(start: Instant, answers: &[Answer]) -> String {
    let count = |kind| answers.iter().filter(|answer| **answer == kind).count();
    let (done, busy) = (count(Answer::Done), count(Answer::Busy));
    let (failed, time) = (answers.len() - done - busy, duration(start.elapsed().as_secs_f64()));
    format!("{done} done, {busy} refused as busy and {failed} failed in {time}")
}

fn idle_sockets(server: &mut Server, site: &Site) -> Result<String> {
    fs::write(site.root.join("note.txt"), "text")?;
    let sockets = (0..1030).map(|_| TcpStream::connect(&server.address));
    let (sockets, start) = (sockets.collect::<Result<Vec<_>, _>>()?, Instant::now());
    ensure!(server.call("read_file", r#"{"path":"note.txt"}"#)? == Answer::Done, "a read failed");
    let answered = duration(start.elapsed().as_secs_f64());
    for mut socket in sockets {
        socket.set_read_timeout(Some(Duration::from_mins(1)))?;
        socket.read_to_end(&mut Vec::new())?;
    }
    Ok(format!(
        "A read takes {answered}; all are closed after {}",
        duration(start.elapsed().as_secs_f64())
    ))
}

fn image_reads(server: &mut Server, site: &Site) -> Result<String> {
    // Noise of this size is just short of being scaled down.
    let (width, random) = (1100, RandomState::new());
    let noise: Vec<u8> =
        (0..width * width * 3).map(|at| random.hash_one(at).to_le_bytes()[0]).collect();
    let mut png = png::Encoder::new(File::create(site.root.join("noise.png"))?, width, width);
    png.set_color(png::ColorType::Rgb);
    png.write_header()?.write_image_data(&noise)?;
    let (start, read) = (Instant::now(), |_| r#"{"path":"noise.png"}"#.to_owned());
    Ok(tally(start, &server.burst("read_file", 300, read, || sleep(NEGLECT))?))
}

/// Keeps the file tools from writing, as another process on the same root does.
fn lock_root(site: &Site) -> Result<File> {
    let root = File::open(&site.root)?;
    root.lock()?;
    Ok(root)
}

fn waiting_writes(server: &mut Server, site: &Site) -> Result<String> {
    let (lock, content, start) = (lock_root(site)?, "x".repeat(8 << 20), Instant::now());
    let write = |index| format!(r#"{{"path":"{index}.txt","content":"{content}"}}"#);
    let unlock_later = || {
        sleep(NEGLECT);
        drop(lock);
    };
    Ok(tally(start, &server.burst("write_file", 100, write, unlock_later)?))
}

/// Serves a page of nearly as many elements as `fetch_url` converts, under any path.
fn serve_page() -> Result<String> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?.to_string();
    let page = "<p>Words, <a href=\"/x\">a link</a> and <b>more</b>.</p>\n".repeat(152_000);
    let head = format!(
        "HTTP/1.0 200 OK\r\nContent-Type: text/html\r\nContent-Length: {}\r\n\r\n",
        page.len()
    );
    let response: &str = (head + &page).leak();
    thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            thread::spawn(move || {
                let mut lines = BufReader::new(&connection).lines().map_while(Result::ok);
                let is_robots = lines.next().is_some_and(|line| line.contains("robots.txt"));
                lines.find(String::is_empty);
                let response = if is_robots { "HTTP/1.0 404 Not Found\r\n\r\n" } else { response };
                connection.write_all(response.as_bytes())
            });
        }
    });
    Ok(address)
}

fn large_pages(server: &mut Server, site: &Site) -> Result<String> {
    let fetch = |index| json!({"url": format!("http://{}/{index}", site.pages)}).to_string();
    Ok(tally(Instant::now(), &server.burst("fetch_url", 8, fetch, || ())?))
}

fn idle_sessions(server: &mut Server, _: &Site) -> Result<String> {
    let sessions = (0..5000).map(|_| server.open_session()).collect::<Result<Vec<_>>>()?;
    let opened = sessions.iter().flatten().count();
    Ok(format!("{opened} opened and {} refused", sessions.len() - opened))
}

fn invalid_arguments(server: &mut Server, _: &Site) -> Result<String> {
    refusal(server, &format!(r#"{{"path":"a","edits":[{}0]}}"#, "0,".repeat(3_984_000)))
}

fn unknown_keys(server: &mut Server, _: &Site) -> Result<String> {
    let keys: Vec<_> = (0..1_000_000).map(|index| format!("\"k{index}\":0")).collect();
    refusal(server, &format!("{{{}}}", keys.join(",")))
}

fn refusal(server: &mut Server, arguments: &str) -> Result<String> {
    let time = seconds(|| {
        let answer = server.call("multi_edit_file", arguments)?;
        ensure!(answer == Answer::Invalid, "the answer was {answer:?}");
        Ok(())
    })?;
    Ok(format!("Refused in {}", duration(time)))
}

fn closed_input(server: &mut Server, site: &Site) -> Result<String> {
    let (lock, mut input) = (lock_root(site)?, server.process.stdin.take().context("no pipe")?);
    for id in 1..=1100 {
        let write = json!({"path": format!("{id}.txt"), "content": ""}).to_string();
        input.write_all(server::call(id, "write_file", &write, &json!({})).as_bytes())?;
    }
    drop(input);
    let start = Instant::now();
    let unlock = thread::spawn(move || {
        sleep(Duration::from_secs(3));
        drop(lock);
    });
    server.read_to_end()?;
    let time = duration(start.elapsed().as_secs_f64());
    ensure!(unlock.join().is_ok() && server.process.wait()?.success(), "the server failed");
    Ok(format!(
        "It exits after {time}, and {} files are written",
        fs::read_dir(&site.root)?.count()
    ))
}
