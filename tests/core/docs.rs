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
/// The origin is at the top.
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
    assert_eq!(
        Draw.description(),
        "Draws a dot.\n\nNothing else is needed.\n\n## Notes\nThe origin is at the top."
    );
    let schema = Draw.schema().to_value();
    let described = ["colour", "x", "y"].map(|key| &schema["properties"][key]["description"]);
    assert_eq!(described, ["Its colour, by name. Or in hex.", "Its place.", "Its place."]);
}

#[test]
fn links_to_items_become_their_text_and_other_brackets_stay() {
    /// A [`Shape`], as [the guide](crate::guide) says.
    #[derive(serde::Deserialize, schemars::JsonSchema)]
    struct Shape {}

    /// Like [`draw`], [Shape], [`Vec::new`] and [this one][`Draw`], at `cells[Row]` or m[i][j].
    /// See [the site](https://example.com/a) and [1]. The size is [optional], in [0, 9].
    ///
    /// # Parameters
    /// - `size`: As in [`Shape::size()`](Self::size).
    ///
    /// [`Draw`]: crate::docs::Draw
    #[tool]
    #[expect(unused_variables)]
    async fn fill(size: u8, shape: Shape) {}

    let description = "Like `draw`, Shape, `Vec::new` and this one, at `cells[Row]` or m[i][j].\n\
                       See [the site](https://example.com/a) and [1]. The size is [optional], in [0, 9].";
    assert_eq!(Fill.description(), description);
    let schema = Fill.schema().to_value();
    let described = ["size", "shape"].map(|key| &schema["properties"][key]["description"]);
    assert_eq!(described, ["As in `Shape::size()`.", "A `Shape`, as the guide says."]);
}
