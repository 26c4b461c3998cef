use tool_core::{tool, toolset};

struct Counter(std::cell::Cell<u8>);

#[toolset]
impl Counter {
    /// Reads.
    #[tool]
    async fn read(&self) -> u8 {
        self.0.get()
    }

    /// Resets.
    #[tool]
    fn reset(&self) {
        self.0.set(0);
    }
}

fn main() {
    tool_core::Registry::new().register_all(Counter(0.into()).into_tools()).unwrap();
}
