//! Which hosts `fetch_url` contacts. `--allow-host` names a site as `127.0.0.1`, so as `localhost`
//! it can be reached but is not named.

use std::io::Write;
use std::sync::Barrier;

use serde_json::json;

use crate::provider::Provider;
use crate::run::Exec;
use crate::terminal::Terminal;
use crate::wire::{Call, calls, results, says, write_hello};
use server::{Server, ok, redirect, response};

#[expect(dead_code, reason = "the tests of fetch use the rest")]
#[path = "../fetch/server.rs"]
mod server;

fn site() -> Server {
    Server::new(|path, stream| {
        let unnamed = format!("http://localhost:{}", stream.local_addr()?.port());
        stream.write_all(&match path {
            "/away" => redirect(&format!("{unnamed}/page?secret")),
            "/robots.txt" => redirect(&format!("{unnamed}/rules")),
            "/rules" | "/missing" => response("404 Not Found", "", ""),
            _ => ok("text/plain", "a page"),
        })
    })
}

fn unnamed(site: &Server, path: &str) -> String {
    format!("http://localhost:{}{path}", site.port)
}

fn fetch(id: &'static str, url: &str) -> Call {
    (id, "fetch_url", json!({"url": url}))
}

fn one_turn(batch: &[Call]) -> Provider {
    Provider::new([calls("anthropic", batch), says("anthropic", "Done.")])
}

fn exec(provider: &Provider, site: &Server, flags: &[&str]) -> Exec {
    Exec::new(provider, "anthropic", &[&["--allow-host", &site.host()], flags].concat())
}

fn texts(provider: &Provider) -> Vec<String> {
    results("anthropic", &provider.requests()[1]).into_iter().map(|result| result.1).collect()
}

#[test]
fn the_user_is_asked_once_for_a_host_that_they_have_not_named() {
    for (typed, pages) in [("y\n", 3), ("n\n", 0)] {
        let site = site();
        let page = unnamed(&site, "/page");
        let provider = Provider::new([
            calls("anthropic", &[fetch("a", &page), fetch("b", &page.to_uppercase())]),
            calls("anthropic", &[fetch("c", &page)]),
            says("anthropic", "Done."),
        ]);
        let mut exec = exec(&provider, &site, &[]);
        let mut terminal = Terminal::start(&mut exec, "");
        let question = terminal.next_question().unwrap();
        assert!(question.contains(&page) && question.contains("every fetch from localhost."));
        assert!(site.seen().is_empty());
        terminal.finish_with(typed);
        let seen = site.seen();
        assert_eq!(seen.iter().filter(|path| path.eq_ignore_ascii_case("/page")).count(), pages);
        assert_eq!(seen.is_empty(), texts(&provider)[1].starts_with("denied: "));
    }
}

#[test]
fn without_a_terminal_only_named_hosts_are_contacted() {
    let site = site();
    let batch = [fetch("a", &site.url("/page")), fetch("b", &unnamed(&site, "/secret"))];
    let provider = one_turn(&batch);
    exec(&provider, &site, &["--system", "localhost, or http://localhost.test"])
        .run()
        .assert(1, &["to allow localhost", "--yes"]);
    assert_eq!(texts(&provider)[0], "a page");
    assert!(texts(&provider)[1].starts_with("denied: the user has not named localhost"));
    assert_eq!(site.seen(), ["/robots.txt", "/page"]);

    for flags in [
        &["--yes"][..],
        &["--allow-host", "localhost"],
        &["--system", "See [this](HTTP://LocalHost:1/a)."],
        &["--system", "Use http://localhost."],
    ] {
        let provider = one_turn(&batch);
        exec(&provider, &site, flags).run().assert(0, &[]);
        assert_eq!(texts(&provider), ["a page"; 2]);
    }
}

#[test]
fn a_host_in_the_prompt_stays_named_when_the_conversation_goes_on() {
    let (site, folder) = (site(), tempfile::tempdir().unwrap());
    let (page, file) = (unnamed(&site, "/page"), folder.path().join("chat.json"));
    let done = says("anthropic", "Done.");
    let provider = Provider::new([done.clone(), calls("anthropic", &[fetch("a", &page)]), done]);
    for prompt in [&format!("Remember {page}"), "Now read it"] {
        let flags = ["--model", "m", "--allow-host", &site.host(), "-p", prompt, "--conversation"];
        let mut exec = Exec::bare(&provider.url, &flags);
        exec.command.arg(&file);
        exec.run().assert(0, &[]);
    }
    assert!(site.seen().contains(&"/page".into()));
}

#[test]
fn a_redirect_leads_only_to_a_named_host() {
    let site = site();
    let batch = [fetch("a", &site.url("/away"))];
    let provider = one_turn(&batch);
    exec(&provider, &site, &[]).run().assert(0, &[]);
    let text = &texts(&provider)[0];
    assert!(text.starts_with("redirected: ") && text.contains(&unnamed(&site, "/page?secret")));
    assert_eq!(site.seen(), ["/robots.txt", "/away"]);

    let provider = one_turn(&batch);
    exec(&provider, &site, &["--system", "http://localhost"]).run().assert(0, &[]);
    assert!(texts(&provider)[0].starts_with("a page"));
}

#[test]
fn a_script_is_held_to_the_same_hosts() {
    let site = site();
    for (url, outcome) in [(site.url("/away"), "redirect"), (unnamed(&site, "/page"), "deferred: ")]
    {
        let code = format!("return await tools.fetch_url({{url: '{url}'}})");
        let provider = one_turn(&[("a", "run_script", json!({"code": code}))]);
        exec(&provider, &site, &["--scripts"]).run();
        assert!(texts(&provider)[0].contains(outcome), "{:?}", texts(&provider));
    }
    assert_eq!(site.seen(), ["/robots.txt", "/away"]);
}

#[test]
fn the_fetches_of_a_turn_run_side_by_side_also_after_a_question() {
    let all_have_come = Barrier::new(3);
    let site = Server::new(move |path, stream| {
        if path == "/page" {
            all_have_come.wait();
        }
        stream.write_all(&ok("text/plain", "a page"))
    });
    let (named, other) = (site.url("/page"), unnamed(&site, "/page"));
    let provider = one_turn(&[fetch("a", &named), fetch("b", &other), fetch("c", &named)]);
    let mut exec = exec(&provider, &site, &[]);
    let mut terminal = Terminal::start(&mut exec, "");
    terminal.next_question().unwrap();
    terminal.finish_with("y\n");
    assert_eq!(texts(&provider), ["a page"; 3]);
}

#[test]
fn a_failed_fetch_skips_nothing() {
    let site = site();
    let provider = one_turn(&[
        fetch("a", &site.url("/missing")),
        write_hello(),
        fetch("b", &site.url("/page")),
    ]);
    let mut exec = exec(&provider, &site, &["--yes"]);
    exec.run().assert(0, &["404"]);
    assert!(exec.hello().is_some());
    assert_eq!(texts(&provider)[2], "a page");
}

#[test]
fn read_only_leaves_it_out_unless_it_is_named_and_then_still_asks() {
    let site = site();
    for (flags, code, start) in [
        (&["--read-only"][..], 0, "unknown_tool: "),
        (&["--read-only", "--tools", "fetch_url"], 1, "denied: "),
    ] {
        let provider = one_turn(&[fetch("a", &unnamed(&site, "/page"))]);
        exec(&provider, &site, flags).run().assert(code, &[]);
        assert!(texts(&provider)[0].starts_with(start), "{:?}", texts(&provider));
    }
    assert!(site.seen().is_empty());
}
