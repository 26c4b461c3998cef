//! Keeps one server running.

use std::future::pending;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::{Instant, timeout};

use super::catalog::Catalog;
use super::child::Child;
use super::config::{Address, ServerConfig};
use super::connection::Connection;
use super::event::{EventKind, Reporter};
use super::http;
use super::listing::{self, Listing};
use super::publisher::Publisher;
use super::status::{Server, Status};
use super::tasks::Tasks;

/// The wait before a new start doubles between these bounds while a server keeps failing.
const FIRST_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PAUSE: Duration = Duration::from_mins(5);

/// A server that ran this long is not one that keeps failing.
const STEADY: Duration = Duration::from_secs(30);

pub(super) struct Supervisor {
    config: ServerConfig,
    reporter: Reporter,
    server: Server,
    publisher: Publisher,
    tasks: Tasks,
    child: Option<Child>,
}

impl Supervisor {
    pub fn new(
        config: ServerConfig,
        reporter: Reporter,
        catalog: &Arc<Catalog>,
        tasks: &Tasks,
    ) -> Self {
        let server = Server::new(&config.name);
        let publisher = Publisher::new(&config, &reporter, &server, catalog);
        Self { config, reporter, server, publisher, tasks: tasks.clone(), child: None }
    }

    pub fn spawn(mut self) -> Server {
        let (server, Tasks { stop, running }) = (self.server.clone(), self.tasks.clone());
        running.spawn(async move {
            stop.run_until_cancelled(Box::pin(self.supervise())).await;
            self.server.set(Status::ShutDown);
            self.stop_child("").await;
        });
        server
    }

    async fn supervise(&mut self) {
        let (mut pause, mut last_report) = (FIRST_PAUSE, None);
        loop {
            let (kind, reason) = match self.start().await {
                Ok((connection, listing)) => {
                    last_report = None;
                    let since = Instant::now();
                    let reason = self.serve(connection, listing).await;
                    if since.elapsed() > STEADY {
                        pause = FIRST_PAUSE;
                    }
                    (EventKind::Disconnected, reason.into())
                }
                Err(reason) => (EventKind::Failed, reason),
            };
            let reason = self.stop_child(&reason).await;
            // The same failure is reported once. Its later lines are a log, which may hold times.
            let report = reason.lines().next().map(str::to_owned);
            if report != last_report {
                self.reporter.report(kind, &reason);
            }
            last_report = report;
            self.server.set(Status::Down(reason));
            let _nobody_called = timeout(pause, self.server.wanted()).await;
            self.server.set(Status::Starting);
            pause = (pause * 2).min(LONGEST_PAUSE);
        }
    }

    async fn start(&mut self) -> Result<(Connection, Listing), String> {
        let limit = self.config.startup_timeout;
        let starting = async {
            let connection = match self.open(self.config.is_legacy).await {
                // Some older servers exit at the request that asks for their revision.
                Err(_) if !self.config.is_legacy => {
                    self.stop_child("").await;
                    self.open(true).await
                }
                outcome => outcome,
            }?;
            connection.set_log_level().await;
            let listing = listing::list(&connection).await?;
            Ok((connection, listing))
        };
        timeout(limit, starting).await.unwrap_or_else(|_| {
            Err(format!("it did not list its tools within {limit:?}; raise its startup timeout"))
        })
    }

    async fn open(&mut self, is_legacy: bool) -> Result<Connection, String> {
        let Self { config, reporter, tasks, .. } = self;
        match &config.address {
            Address::Stdio(program) => {
                let (child, pipes) = Child::spawn(program, reporter)?;
                let child = self.child.insert(child);
                let pipes = Arc::new(Mutex::new(pipes));
                let lend = || Arc::clone(&pipes).try_lock_owned().map_err(|busy| busy.to_string());
                tokio::select! {
                    opened = Connection::open(lend, is_legacy, config, reporter, tasks) => opened,
                    () = child.exited() => Err("it closed the connection".into()),
                }
            }
            Address::Http(endpoint) => {
                let connect = || http::transport(endpoint).map(Box::new);
                Connection::open(connect, is_legacy, config, reporter, tasks).await
            }
        }
    }

    /// Offers the server's tools until the connection breaks, and says why it did.
    async fn serve(&mut self, connection: Connection, listing: Listing) -> &'static str {
        let connection = Arc::new(connection);
        let (revision, count) = (connection.revision(), listing.definitions.len());
        self.publisher.publish(listing.definitions);
        let message = format!("connected in revision {revision}; it lists {count} tools");
        self.reporter.report(EventKind::Connected, message);
        self.server.set(Status::Up(Arc::clone(&connection)));

        let exited = async {
            match &mut self.child {
                Some(child) => child.exited().await,
                None => pending().await,
            }
        };
        tokio::select! {
            () = connection.signals.broken.cancelled() => {}
            () = exited => connection.signals.broken.cancel(),
            never = self.publisher.follow(&connection, listing.fresh_for) => match never {},
            never = listing::stay_subscribed(&connection) => match never {},
        }
        // Over HTTP, the calls under way may still be answered.
        if self.child.is_some() {
            connection.close();
        }
        connection.signals.fault.get().unwrap_or(&"the connection was lost")
    }

    async fn stop_child(&mut self, reason: &str) -> String {
        match self.child.take() {
            Some(child) => child.stop(reason).await,
            None => reason.to_owned(),
        }
    }
}
