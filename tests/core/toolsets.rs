//! `#[toolset]`.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tool_core::{Context, DynTool, ToolCall, tool, toolset};

use crate::{call_in, registry_of};

#[derive(Default)]
struct Counter(AtomicU32);

#[toolset]
impl Counter {
    const STEP: u32 = 2;

    /// Counts up.
    #[tool(destructive = false)]
    async fn bump(&self, #[arg(default = Self::STEP)] by: u32) {
        self.0.fetch_add(by, Ordering::Relaxed);
    }

    /// Reads the count.
    #[tool(name = "count", read_only)]
    fn read(&self, #[context] cx: &Context) -> String {
        format!("{}{}", self.unmarked(), cx.call_id())
    }

    /// Needs no state.
    #[tool_core::tool]
    async fn version() -> &'static str {
        "1"
    }

    /// Is compiled out.
    #[cfg(any())]
    #[tool]
    async fn absent(&self, value: NoSuchType) {}

    fn unmarked(&self) -> u32 {
        self.0.load(Ordering::Relaxed)
    }
}

#[tokio::test]
async fn the_tools_share_one_value() {
    let tools = registry_of(Counter::default().into_tools());
    assert!(tools.tools().iter().map(DynTool::name).eq(["bump", "count", "version"]));
    call_in(&tools, "{}").await;
    assert_eq!(tools.execute(&ToolCall::new("count", "{}").with_id("!")).await.text(), "2!");
    assert_eq!(tools.execute(&ToolCall::new("version", "{}")).await.text(), "1");
}

#[tokio::test]
async fn the_host_can_keep_the_value() {
    let counter = Arc::new(Counter::default());
    call_in(&registry_of(counter.shared_tools()), r#"{"by":5}"#).await;
    assert_eq!(counter.unmarked(), 5);
}

#[tokio::test]
async fn a_toolset_can_be_generic_and_lend_its_result() {
    struct Shelf<T>(Vec<T>);

    #[toolset]
    impl<T> Shelf<T>
    where
        T: DeserializeOwned + Serialize + JsonSchema + PartialEq + Send + Sync + 'static,
    {
        /// Finds an item.
        #[tool]
        async fn find(&self, item: T) -> Option<&T> {
            self.0.iter().find(|it| **it == item)
        }
    }

    assert_eq!(
        call_in(&registry_of(Shelf(vec![4, 5]).into_tools()), r#"{"item":5}"#).await.text(),
        "5"
    );
}

mod more {
    use std::sync::Arc;

    use tool_core::{tool, toolset};

    #[toolset(name = owning_tools, prefix = "own_", tag = "owning")]
    impl super::Counter {
        /// Reads the count in a task of its own.
        #[tool(tag = "task")]
        async fn spawned(self: Arc<Self>) -> u32 {
            tokio::spawn(async move { self.unmarked() }).await.unwrap()
        }

        /// Reads the count on the blocking pool.
        #[tool(name = "lent")]
        fn borrowed(self: &Arc<Self>) -> u32 {
            self.unmarked()
        }
    }
}

#[tokio::test]
async fn named_blocks_share_the_value_across_modules() {
    let counter = Arc::new(Counter::default());
    let tools = registry_of([counter.shared_tools(), counter.owning_tools()].concat());
    call_in(&tools, "{}").await;
    for name in ["own_spawned", "own_lent"] {
        assert_eq!(tools.execute(&ToolCall::new(name, "{}")).await.text(), "2");
    }
    assert_eq!(tools.get("own_spawned").unwrap().tags(), ["owning", "task"]);
}

#[tokio::test]
async fn a_trait_object_has_a_toolset_with_default_hints_and_a_timeout() {
    use tool_core::{Hints, Toolset};

    trait Forge: Send + Sync {
        fn stars(&self) -> u32;
    }

    impl Forge for u32 {
        fn stars(&self) -> u32 {
            *self
        }
    }

    #[toolset(read_only, open_world = false, timeout_secs = 5)]
    impl dyn Forge {
        /// Counts the stars.
        #[tool]
        async fn count(&self) -> u32 {
            self.stars()
        }

        /// Adds a star.
        #[tool(destructive = false, timeout_secs = 9)]
        async fn star(&self) {}

        /// Deletes everything.
        #[tool(read_only = false)]
        async fn delete(&self) {}
    }

    let forge: Arc<dyn Forge> = Arc::new(7);
    let (tools, closed) = (forge.into_tools(), Hints::new().with_open_world(false));
    let settings = tools.iter().map(|tool| (tool.hints(), tool.timeout().unwrap().as_secs()));
    let meant =
        [(closed.with_read_only(true), 5), (closed.with_destructive(false), 9), (closed, 5)];
    assert_eq!(settings.collect::<Vec<_>>(), meant);
    assert_eq!(crate::call(&tools[0], "{}").await.text(), "7");
}

#[tokio::test]
async fn an_argument_may_have_a_generic_type_without_a_bound_for_threads() {
    struct Echo<T>(std::marker::PhantomData<fn() -> T>);

    #[toolset]
    impl<T: DeserializeOwned + JsonSchema + ToString> Echo<T> {
        /// Echoes.
        #[tool]
        async fn echo(&self, value: T) -> String {
            value.to_string()
        }
    }

    let tools = Echo::<u8>(std::marker::PhantomData).into_tools();
    assert_eq!(crate::call(&tools[0], r#"{"value": 3}"#).await.text(), "3");
}

#[test]
fn conditions_around_markers_and_in_lists_are_followed() {
    struct Shop;

    #[cfg_attr(test, toolset)]
    impl Shop {
        /// Sells.
        #[cfg_attr(test, tool)]
        #[cfg_attr(not(test), tool(name = "other"))]
        #[cfg_attr(any(test, unix), tool(idempotent), inline)]
        async fn sell(
            &self,
            #[cfg_attr(test, arg(default = 2), doc = "How many.")] count: u8,
        ) -> u8 {
            count
        }

        /// Is no tool here.
        #[cfg_attr(not(test), tool)]
        #[expect(dead_code, clippy::unused_self)]
        fn close(&self, #[cfg_attr(not(test), arg(default))] _now: bool) {}
    }

    /// Looks.
    #[cfg_attr(test, tool)]
    async fn look(#[cfg_attr(test, state)] _shop: &Shop) {}

    let [sell] = Shop.into_tools().try_into().unwrap();
    let count = &sell.schema().as_value()["properties"]["count"];
    assert!(sell.name() == "sell" && sell.hints().idempotent());
    assert!(count["default"] == 2 && count["description"] == "How many.");
    let listed = tool_core::tools![
        #[cfg(not(test))]
        Missing,
        #[cfg(test)]
        Look::new(Shop),
        sell
    ];
    assert_eq!(listed.iter().map(DynTool::name).collect::<Vec<_>>(), ["look", "sell"]);
}
