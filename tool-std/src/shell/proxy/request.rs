//! The request with which a client opens a connection to the proxy.

use httparse::Status;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use url::{Host, Position, Url};

const LONGEST_HEAD: usize = 64 * 1024;
/// Headers that are meant for the proxy, or that it writes itself.
const NOT_PASSED_ON: [&str; 5] =
    ["connection", "host", "keep-alive", "proxy-authorization", "proxy-connection"];

pub(super) struct Request {
    pub(super) host: Host,
    pub(super) port: u16,
    pub(super) is_tunnel: bool,
    /// What the server is sent first. All that follows passes through unread.
    pub(super) first_bytes: Vec<u8>,
}

impl Request {
    pub(super) async fn read(client: &mut TcpStream) -> Option<Self> {
        let mut bytes = Vec::with_capacity(4096);
        while bytes.len() < LONGEST_HEAD && client.read_buf(&mut bytes).await.ok()? > 0 {
            let mut headers = [httparse::EMPTY_HEADER; 100];
            let mut head = httparse::Request::new(&mut headers);
            if let Status::Complete(length) = head.parse(&bytes).ok()? {
                return Self::new(&head, &bytes[length..]);
            }
        }
        None
    }

    fn new(head: &httparse::Request<'_, '_>, rest: &[u8]) -> Option<Self> {
        let (method, target, version) = (head.method?, head.path?, head.version?);
        if method == "CONNECT" {
            let (host, port) = target.rsplit_once(':')?;
            let (host, port) = (Host::parse(host).ok()?, port.parse().ok()?);
            return Some(Self { host, port, is_tunnel: true, first_bytes: rest.to_vec() });
        }
        let url = Url::parse(target).ok().filter(|url| url.scheme() == "http")?;
        let (authority, path) = (
            &url[Position::BeforeHost..Position::AfterPort],
            &url[Position::BeforePath..Position::AfterQuery],
        );
        // The connection leads to this server alone, so the client must not use it again.
        let mut first_bytes = format!(
            "{method} {path} HTTP/1.{version}\r\nHost: {authority}\r\nConnection: close\r\n"
        )
        .into_bytes();
        for header in &*head.headers {
            if !NOT_PASSED_ON.iter().any(|name| header.name.eq_ignore_ascii_case(name)) {
                first_bytes.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
            }
        }
        first_bytes.extend([b"\r\n", rest].concat());
        let (host, port) = (url.host()?.to_owned(), url.port_or_known_default()?);
        Some(Self { host, port, is_tunnel: false, first_bytes })
    }
}
