//! The options that say how long a result may be.

use clap::Args;
use clap::builder::RangedU64ValueParser;
use tool_std::ToolboxBuilder;

#[derive(Args)]
#[expect(clippy::struct_field_names, reason = "they are the names of the flags")]
pub struct SizeOptions {
    /// The most text in a page of a file, a listing, a search or a fetched document
    /// [default: 51200, and 30,000 characters of a document; 32768 for serve]
    #[arg(long, value_name = "BYTES", value_parser = at_least(1024))]
    max_page_bytes: Option<usize>,

    /// The most of a command's output that a result shows [default: 30720]
    #[arg(long, value_name = "BYTES", value_parser = at_least(1024))]
    max_output_bytes: Option<usize>,

    /// The most lines in a page, or of a command's output in a result's text
    /// [default: 2000 for files and listings; 1800 for all under serve]
    #[arg(long, value_name = "LINES", value_parser = at_least(10))]
    max_lines: Option<usize>,
}

fn at_least(least: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..)
}

impl SizeOptions {
    pub fn extend(&mut self, later: &Self) {
        self.max_page_bytes = later.max_page_bytes.or(self.max_page_bytes);
        self.max_output_bytes = later.max_output_bytes.or(self.max_output_bytes);
        self.max_lines = later.max_lines.or(self.max_lines);
    }

    /// Gemini CLI cuts a result at 40,000 characters and opencode at 2,000 lines. These defaults
    /// leave room for an outline and a footer.
    pub fn default_to_what_clients_take(&mut self) {
        self.max_page_bytes.get_or_insert(32 << 10);
        self.max_lines.get_or_insert(1800);
    }

    /// A size for a registry's limit on results that cuts no page or output of these sizes.
    pub fn room_for_a_result(&self) -> usize {
        self.max_page_bytes.max(self.max_output_bytes).unwrap_or(0).saturating_add(8 << 10)
    }

    pub fn apply(&self, mut builder: ToolboxBuilder) -> ToolboxBuilder {
        if let Some(bytes) = self.max_page_bytes {
            builder = builder.max_read_bytes(bytes).max_fetch_page_bytes(bytes);
        }
        if let Some(lines) = self.max_lines {
            builder = builder.max_read_lines(lines).max_result_lines(lines);
        }
        self.max_output_bytes.into_iter().fold(builder, ToolboxBuilder::max_output_bytes)
    }
}
