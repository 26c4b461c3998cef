//! The options of `fetch_url`.

use clap::Args;
use tool_std::ToolboxBuilder;

#[derive(Args)]
#[expect(clippy::doc_markdown, reason = "this is help text")]
pub struct FetchOptions {
    /// Let fetch_url, and commands under --allow-domain, reach this host although its address is not public (repeatable)
    #[arg(long, value_name = "HOST[:PORT]")]
    pub allow_host: Vec<String>,

    /// Let fetch_url fetch what a site's robots.txt forbids
    #[arg(long)]
    ignore_robots_txt: bool,

    /// Send fetch_url's requests through this HTTP or HTTPS proxy
    #[arg(long, value_name = "URL")]
    fetch_proxy: Option<String>,
}

impl FetchOptions {
    pub fn extend(&mut self, later: Self) {
        self.allow_host.extend(later.allow_host);
        self.ignore_robots_txt |= later.ignore_robots_txt;
        self.fetch_proxy = later.fetch_proxy.or(self.fetch_proxy.take());
    }

    pub fn apply(&self, builder: ToolboxBuilder) -> ToolboxBuilder {
        let builder = builder.respect_robots_txt(!self.ignore_robots_txt);
        let builder = self.fetch_proxy.iter().fold(builder, ToolboxBuilder::fetch_proxy);
        self.allow_host.iter().fold(builder, ToolboxBuilder::allow_host)
    }
}
