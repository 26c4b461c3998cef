//! A shared library that runs a script as it is loaded, and prints the result.
#![cfg(all(feature = "scripts", target_os = "linux"))]
#![expect(unsafe_code, reason = "only the loader can run a library in a program that ignores it")]

use tool_core::scripts::RunScript;
use tool_core::{Registry, ToolCall};

// SAFETY: the loader calls each pointer in this section as a C function.
#[used]
#[unsafe(link_section = ".init_array")]
static CONSTRUCTOR: extern "C" fn() = run_script;

extern "C" fn run_script() {
    let (mut tools, call) = (Registry::new(), ToolCall::new("run_script", r#"{"code": "1"}"#));
    tools.register_tool(RunScript::new()).unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    println!("{}", runtime.block_on(tools.execute(&call)).text());
}
