use tool_core::{Registry, tool};

struct Shelf;

#[tool(name = "my job", readonly)]
async fn job(
    #[arg(range(min = 9, max = 1))] _n: u8,
    _text: &mut String,
    _shelf: Shelf,
) {}

fn main() {
    Registry::new().register_tool(Job).unwrap();
}
