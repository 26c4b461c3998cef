//! The real `tool-std exec`, against a provider on a loopback port.

#[cfg(target_os = "linux")]
mod approval;
mod contract;
mod conversation;
mod failures;
#[cfg(target_os = "linux")]
mod fetching;
mod going_on;
mod images;
mod live;
mod mounted;
mod provider;
mod resuming;
mod run;
#[cfg(target_os = "linux")]
mod scripted_server;
mod search;
#[cfg(target_os = "linux")]
mod secrets;
mod servers;
#[cfg(target_os = "linux")]
mod terminal;
mod wire;
