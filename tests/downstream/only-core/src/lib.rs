//! Tools in a crate that lists only `tool-core`, shadows the prelude and denies every warning.
#![forbid(unsafe_code)]
#![deny(
    warnings,
    missing_docs,
    missing_debug_implementations,
    unused_qualifications,
    unreachable_pub,
    unused_results,
    clippy::pedantic
)]

/// Tools beside names that mean something else here.
pub mod shadowed {
    use tool_core::{tool, toolset, Context};

    macro_rules! shadow {
        ($($name:ident)*) => {$(
            #[allow(dead_code)]
            struct $name;
        )*};
    }
    shadow!(Result Ok Err Option Some None Box String Vec Arc Into Default Clone Send Sync);

    /// Greets someone.
    #[tool(read_only, title = "Greeting")]
    pub async fn greet(
        #[state] greeting: &str,
        #[context] cx: &Context,
        /// Whom to greet.
        #[arg(default = "world", length(min = 1), pattern = "^[a-z]+$")]
        name: &str,
        #[arg(default, range(max = 3))] marks: usize,
    ) -> std::string::String {
        std::future::ready(format!("{greeting} {name}{}{}", "!".repeat(marks), cx.call_id())).await
    }

    /// A counter that never moves.
    #[derive(Debug)]
    pub struct Counter(pub u8);

    #[toolset]
    impl Counter {
        /// Reads the counter.
        #[tool]
        #[must_use]
        pub fn read(&self) -> u8 {
            self.0
        }

        /// Does not exist.
        #[cfg(any())]
        #[tool(name = "read")]
        pub fn missing(&self, value: NoSuchType) {}
    }
}

macro_rules! scaling_tool {
    ($name:ident, $parameter:ident: $type:ty, $factor:expr, $doc:literal) => {
        #[doc = concat!("Multiplies by ", $doc, ".")]
        #[tool_core::tool]
        #[must_use]
        pub fn $name(#[arg(default = $factor)] by: u32, $parameter: $type) -> u32 {
            $parameter.iter().sum::<u32>() * by
        }
    };
}

scaling_tool!(double, values: &[u32], 2, "two");

/// Is on its way out.
#[tool_core::tool]
#[deprecated = "use `double`"]
pub fn old() {}

#[cfg(test)]
mod tests {
    use std::pin::pin;
    use std::task::{Context, Poll, Waker};

    use tool_core::{Registry, ToolCall, ToolDescription};

    use super::shadowed::{Counter, Greet};

    #[test]
    fn the_tools_register_and_one_that_never_waits_needs_no_runtime() {
        let mut tools = Registry::new();
        tools.register_tool(Greet::new("hello")).unwrap();
        tools.register_tool(super::Double).unwrap();
        tools.register_all(Counter(1).into_tools()).unwrap();
        assert_eq!(tools.tools().len(), 3);
        assert_eq!(super::Double.description(), "Multiplies by two.");

        let call = ToolCall::new("greet", r#"{"marks": 2}"#);
        let result = std::future::Future::poll(
            pin!(tools.execute(&call)),
            &mut Context::from_waker(Waker::noop()),
        );
        assert_eq!(result.map(|it| it.text().to_owned()), Poll::Ready("hello world!!".into()));
    }
}
