//! QuickJS, on the script's own thread. It knows nothing of registries.

use rquickjs::context::EvalOptions;
use rquickjs::{Ctx, Exception, Function, Object, Promise, Runtime, Value};

use super::Limits;
use super::failure::{Failure, SOURCE_NAME, line_in};
use super::guard::{Guard, Request, first_unhandled};
use super::log::Log;
use super::source::returning_wrapped_value;
use crate::Context;

pub(super) struct Script {
    pub code: String,
    /// The keys of `tools`.
    pub names: Vec<String>,
    pub limits: Limits,
    pub log: Log,
    /// Interrupts the script once it is cancelled.
    pub stop: Context,
}

/// The JSON of what a script returned, if it returned anything.
pub(super) type Ending = Result<Option<String>, Failure>;

impl Script {
    /// Runs the script to its end. Whenever it can only wait, `exchange` turns its calls into the
    /// envelopes of their results, or gives `None` to stop it.
    pub fn run(&self, exchange: impl FnMut(Vec<Request>) -> Option<Vec<String>>) -> Ending {
        let cannot_start = |error| Failure::new(format!("the engine cannot start: {error}"));
        let runtime = Runtime::new().map_err(cannot_start)?;
        let context = rquickjs::Context::full(&runtime).map_err(cannot_start)?;
        let guard = Guard::install(&runtime, self.limits, self.stop.clone());
        context.with(|js| {
            let ending = self.drive(&js, &guard, exchange);
            let ending = ending.unwrap_or_else(|error| Err(self.explain(&js, error)));
            guard.finish().map_or(ending, Err)
        })
    }

    fn explain(&self, js: &Ctx<'_>, error: rquickjs::Error) -> Failure {
        match error {
            rquickjs::Error::Exception => Failure::thrown(&js.catch(), &self.limits),
            other => Failure::new(format!("the engine failed: {other}")),
        }
    }

    /// The outer error is the engine's, and mostly says that an exception waits in `js`.
    fn drive(
        &self,
        js: &Ctx<'_>,
        guard: &Guard,
        mut exchange: impl FnMut(Vec<Request>) -> Option<Vec<String>>,
    ) -> rquickjs::Result<Ending> {
        let prelude = self.install_prelude(js, guard)?;
        let (start, answer): (Function<'_>, Function<'_>) =
            (prelude.get("start")?, prelude.get("answer")?);
        let function = match self.compile(js) {
            Ok(function) => function,
            Err(failure) => return Ok(Err(failure)),
        };
        let main: Promise<'_> = start.call((function,))?;
        let returned = loop {
            if let Err(job) = js.drain_jobs() {
                return Err(js.throw(job.into_value(js)?));
            }
            let returned = main.result::<Option<String>>().transpose()?;
            let Some(requests) = guard.take_requests() else { break returned };
            let Some(envelopes) = exchange(requests) else { break None };
            envelopes.into_iter().try_for_each(|envelope| answer.call::<_, ()>((envelope,)))?;
        };
        // A call that failed without an `await` must not pass for a success.
        if let Some(promise) = first_unhandled() {
            promise.restore(js)?.get::<Promise<'_>>()?.result::<()>().transpose()?;
        }
        Ok(returned.ok_or_else(|| {
            Failure::new("it waits for a promise that nothing can settle; await only tool calls")
        }))
    }

    fn compile<'js>(&self, js: &Ctx<'js>) -> Result<Value<'js>, Failure> {
        if let Some(body) = returning_wrapped_value(&self.code) {
            match async_function(js, &body) {
                Ok(function) => return Ok(function),
                Err(_) => drop(js.catch()),
            }
        }
        async_function(js, &self.code).map_err(|error| {
            let mut failure = self.explain(js, error);
            if failure.cause.starts_with("SyntaxError") {
                failure.cause += "; write plain JavaScript, without types, `import` or `export`";
            }
            failure
        })
    }

    fn install_prelude<'js>(&self, js: &Ctx<'js>, guard: &Guard) -> rquickjs::Result<Object<'js>> {
        let (queue, watch, log) = (guard.clone(), guard.clone(), self.log.clone());
        let queue_call = move |js: Ctx<'_>, name, arguments, stack: Option<String>| {
            let request = Request { name, arguments, line: stack.as_deref().and_then(line_in) };
            let is_queued = queue.queue(request);
            if is_queued { Ok(()) } else { Err(Exception::throw_internal(&js, "over a limit")) }
        };
        let write_line =
            move |line: rquickjs::String<'_>| line.to_string_lossy().map(|line| log.write(&line));
        js.eval::<Function<'_>, _>(include_str!("prelude.js"))?.call((
            self.names.clone(),
            Function::new(js.clone(), queue_call)?,
            Function::new(js.clone(), write_line)?,
            Function::new(js.clone(), move || watch.must_stop())?,
        ))
    }
}

fn async_function<'js>(js: &Ctx<'js>, body: &str) -> rquickjs::Result<Value<'js>> {
    let mut options = EvalOptions::default();
    options.strict = false;
    options.filename = Some(SOURCE_NAME.into());
    // The body starts on the first line, so that its lines keep their numbers.
    js.eval_with_options(format!("(async function () {{{body}\n}})"), options)
}
