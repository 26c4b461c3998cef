//! The options that say how long a result may be.

use clap::Args;
use clap::builder::RangedU64ValueParser;
use tool_std::ToolboxBuilder;

#[derive(Args)]
pub struct SizeOptions {
    /// The most that a result shows of a file, listing, search, diff, fetched document or command's
    /// output [default: 32768]
    #[arg(long, visible_alias = "max-page-bytes", overrides_with = "max_output_bytes")]
    #[arg(value_name = "BYTES", value_parser = at_least(1024))]
    max_output_bytes: Option<usize>,

    /// The most lines of the same [default: 1800]
    #[arg(long, value_name = "LINES", value_parser = at_least(10))]
    max_lines: Option<usize>,
}

fn at_least(least: u64) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(least..)
}

impl SizeOptions {
    pub fn extend(&mut self, later: &Self) {
        self.max_output_bytes = later.max_output_bytes.or(self.max_output_bytes);
        self.max_lines = later.max_lines.or(self.max_lines);
    }

    /// A size for a registry's limit on results that leaves room for a footer and notes.
    pub fn room_for_a_result(&self) -> usize {
        self.max_output_bytes.unwrap_or(0).saturating_add(8 << 10)
    }

    pub fn apply(&self, builder: ToolboxBuilder) -> ToolboxBuilder {
        let builder = self.max_lines.into_iter().fold(builder, ToolboxBuilder::max_result_lines);
        self.max_output_bytes.into_iter().fold(builder, ToolboxBuilder::max_output_bytes)
    }
}
