use tool_core::{Registry, toolset};

struct Library;

#[toolset]
impl Library {
}

fn main() {
    Registry::new().register_all(Library.into_tools()).unwrap();
}
