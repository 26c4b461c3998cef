use tool_core::{Registry, tool};

#[derive(serde::Serialize)]
struct Weather {
    celsius: f32,
}

/// Does its job.
#[tool]
async fn weather(#[state] _unit: &char) -> Weather {
    Weather { celsius: 20.0 }
}

fn main() {
    Registry::new().register_tool(Weather::new('C')).unwrap();
}
