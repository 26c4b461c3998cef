//! Runs a script in QuickJS. It knows nothing of registries.

use std::cell::{Cell, RefCell};
use std::sync::mpsc::Receiver;

use rquickjs::context::EvalOptions;
use rquickjs::{Context, Ctx, Function, Object, Persistent, Promise, Runtime, Value};

use super::exception::{self, SOURCE_NAME, line_in};
use super::heap::Heap;
use super::host;
use crate::adapters::scripts::failure::Failure;
use crate::adapters::scripts::protocol::{Ending, Report, Request, Script};
use crate::adapters::scripts::source::returning_wrapped_value;

/// How much of its thread's stack a script may use.
pub(super) const MAX_STACK_BYTES: usize = 4 << 20;

// The callbacks do not own these, as they must be `Send` if any crate turns on the feature
// `parallel` of rquickjs.
thread_local! {
    /// The rejected promises that nothing has handled yet.
    static UNHANDLED: RefCell<Vec<Persistent<Value<'static>>>> = RefCell::default();
    /// Whether there are calls that the host has yet to run.
    static HAS_CALLS: Cell<bool> = const { Cell::new(false) };
}

/// Runs `script` and reports its end. `results` has the envelopes for each batch of its calls.
pub(super) fn run(script: &Script, results: &Receiver<Vec<String>>) -> ! {
    let context = new_context(script.max_memory_bytes);
    let ending = match &context {
        Ok(context) => context.with(|js| {
            drive(&js, script, results).unwrap_or_else(|error| Err(explain(&js, error)))
        }),
        Err(error) => Err(Failure::cannot_start(error)),
    };
    host::report(&Report::End(ending));
    // The host kills the process, which is quicker than freeing the heap.
    loop {
        std::thread::park();
    }
}

fn new_context(max_memory_bytes: usize) -> rquickjs::Result<Context> {
    let runtime = Runtime::new_with_alloc(Heap { free_bytes: max_memory_bytes })?;
    runtime.set_max_stack_size(MAX_STACK_BYTES);
    runtime.set_interrupt_handler(Some(Box::new(host::is_interrupted)));
    runtime.set_host_promise_rejection_tracker(Some(Box::new(|js, promise, _, is_handled| {
        note_rejection(Persistent::save(&js, promise), is_handled);
    })));
    Context::full(&runtime)
}

fn note_rejection(promise: Persistent<Value<'static>>, is_handled: bool) {
    UNHANDLED.with_borrow_mut(|unhandled| {
        if !is_handled {
            unhandled.push(promise);
        } else if let Some(index) = unhandled.iter().rposition(|other| *other == promise) {
            unhandled.remove(index);
        }
    });
}

fn explain(js: &Ctx<'_>, error: rquickjs::Error) -> Failure {
    match error {
        rquickjs::Error::Exception => exception::failure(&js.catch()),
        other => Failure::new(format!("the engine failed: {other}")),
    }
}

/// The outer error is the engine's, and mostly says that an exception waits in `js`.
fn drive(
    js: &Ctx<'_>,
    script: &Script,
    results: &Receiver<Vec<String>>,
) -> rquickjs::Result<Ending> {
    let prelude = install_prelude(js, &script.names)?;
    let (start, answer): (Function<'_>, Function<'_>) =
        (prelude.get("start")?, prelude.get("answer")?);
    host::report(&Report::Started);
    let function = match compile(js, &script.code) {
        Ok(function) => function,
        Err(failure) => return Ok(Err(failure)),
    };
    let main: Promise<'_> = start.call((function,))?;
    let returned = loop {
        if let Err(job) = js.drain_jobs() {
            return Err(js.throw(job.into_value(js)?));
        }
        let returned = main.result::<Option<String>>().transpose()?;
        if !HAS_CALLS.take() {
            break returned;
        }
        host::report(&Report::Waiting);
        let Ok(envelopes) = results.recv() else { break None };
        envelopes.into_iter().try_for_each(|envelope| answer.call::<_, ()>((envelope,)))?;
    };
    // A call that failed without an `await` must not pass for a success.
    if let Some(promise) = UNHANDLED.with_borrow(|unhandled| unhandled.first().cloned()) {
        promise.restore(js)?.get::<Promise<'_>>()?.result::<()>().transpose()?;
    }
    Ok(returned.ok_or_else(|| {
        Failure::new("it waits for a promise that nothing can settle; await only tool calls")
    }))
}

fn compile<'js>(js: &Ctx<'js>, code: &str) -> Result<Value<'js>, Failure> {
    if let Some(body) = returning_wrapped_value(code) {
        match async_function(js, &body) {
            Ok(function) => return Ok(function),
            Err(_) => drop(js.catch()),
        }
    }
    async_function(js, code).map_err(|error| {
        let mut failure = explain(js, error);
        if failure.cause.starts_with("SyntaxError") {
            failure.cause += "; write plain JavaScript, without types, `import` or `export`";
        }
        failure
    })
}

fn install_prelude<'js>(js: &Ctx<'js>, names: &[String]) -> rquickjs::Result<Object<'js>> {
    let queue_call = |name, arguments, stack: Option<String>| {
        let line = stack.as_deref().and_then(line_in);
        host::report(&Report::Call(Request { name, arguments, line }));
        HAS_CALLS.set(true);
    };
    let log = |line: rquickjs::String<'_>| {
        line.to_string_lossy().map(|line| host::report(&Report::Log(line)))
    };
    js.eval::<Function<'_>, _>(include_str!("prelude.js"))?.call((
        names.to_vec(),
        Function::new(js.clone(), queue_call)?,
        Function::new(js.clone(), log)?,
    ))
}

fn async_function<'js>(js: &Ctx<'js>, body: &str) -> rquickjs::Result<Value<'js>> {
    let mut options = EvalOptions::default();
    options.strict = false;
    options.filename = Some(SOURCE_NAME.into());
    // The body starts on the first line, so that its lines keep their numbers.
    js.eval_with_options(format!("(async function () {{{body}\n}})"), options)
}
