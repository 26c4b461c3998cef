//! The library as plain Rust, with or without its feature.

use downstream_library::{Forge, NotFound, Repo, Store};

struct Two;

impl Store for Two {
    fn titles(&self, _: &Repo) -> Result<Vec<String>, NotFound> {
        Ok(vec!["a crash".into(), "a wish".into()])
    }
}

#[test]
fn the_methods_stay_methods() {
    let repo = Repo { owner: "ada".into(), name: "notes".into() };
    assert_eq!(Forge(Two).count_issues(&repo, "crash"), Ok(1));
}
