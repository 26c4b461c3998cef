//! What a model reads of a doc comment, as authors really write them.

use tool_core::{ToolDescription, tool};

/// Draws a dot.
///
/// # Arguments
///
///  * `colour` - Its colour,
///    by name.
///
///    Or in hex.
///  * `x`, `y` - Its place.
///
/// Nothing else is needed.
///
/// ## Notes
/// For Rust readers still.
///
/// # Examples
/// ~~~ignore
/// # hidden();
/// shown();
/// ~~~
#[tool]
async fn draw(colour: &str, x: u8, y: u8) -> String {
    format!("{colour} {x} {y}")
}

#[test]
fn bullets_can_be_indented_long_or_shared_and_fences_can_be_tildes() {
    assert_eq!(Draw.description(), "Draws a dot.");
    let schema = Draw.schema().to_value();
    let described = ["colour", "x", "y"].map(|key| &schema["properties"][key]["description"]);
    assert_eq!(described, ["Its colour, by name. Or in hex.", "Its place.", "Its place."]);
}
