// Gives a script `tools` and `console`. Nothing here is a guard: the limits are kept in Rust.
(names, queueCall, log) => {
  const { parse, stringify, rawJSON } = JSON;

  // Integers past 2^53 travel as BigInts, so that an id keeps its digits.
  BigInt.prototype.toJSON = function () {
    return rawJSON(String(this));
  };
  const isRounded = (value) => Number.isInteger(value) && !Number.isSafeInteger(value);
  const keepDigits = (_, value, { source }) =>
    isRounded(value) && /^-?\d+$/.test(source) ? BigInt(source) : value;
  const fromJson = (json) => parse(json, /\d{16}/.test(json) ? keepDigits : undefined);

  // JSON would write half a character as an escape that Rust refuses, NaN as `null`, and the others as `{}`.
  const spellOut = (_, value) => {
    if (typeof value === "string") return value.toWellFormed();
    if (typeof value === "number" && !Number.isFinite(value)) return String(value);
    if (value instanceof Error) return { message: value.message, ...value };
    if (value instanceof Map) return Object.fromEntries(value);
    if (value instanceof Set) return [...value];
    if (value instanceof Promise) throw new TypeError("a promise has no value yet; await it first");
    return value;
  };

  // JSON would change each of these without a word.
  const checkNumber = (key, value) => {
    if (isRounded(value) && Math.abs(value) <= 2 ** 64) {
      throw new RangeError(`\`${key}\` is past 2^53 and may have lost digits; write a BigInt, as in 123n`);
    }
    if (typeof value === "number" && !Number.isFinite(value)) {
      throw new RangeError(`\`${key}\` is ${value}, which no tool takes`);
    }
    return spellOut(key, value);
  };

  const waiting = [];
  const nextAnswer = () => new Promise((resolve) => waiting.push(resolve));
  const caller = (tool) => async (args) => {
    // Made now, while the stack still has the line of the call.
    const failure = new Error();
    queueCall(tool, stringify(args ?? {}, checkNumber), failure.stack);
    const { ok, data, error } = fromJson(await nextAnswer());
    if (!ok) throw Object.assign(failure, { tool }, error);
    return data;
  };

  // A wrong name goes to the registry too, which suggests the right one.
  const known = Object.fromEntries(names.map((name) => [name, caller(name)]));
  const isProbe = (key) => typeof key === "symbol" || key === "then" || key === "toJSON";
  globalThis.tools = new Proxy(known, {
    get: (_, key) => known[key] ?? (isProbe(key) ? undefined : caller(key)),
  });

  const show = (value) => {
    try {
      return typeof value === "object" ? stringify(value, spellOut) : String(value);
    } catch {
      return String(value);
    }
  };
  const print = (...values) => log(values.map(show).join(" ").toWellFormed());
  const printers = ["log", "info", "debug", "warn", "error", "table", "dir", "trace"];
  globalThis.console = Object.fromEntries(printers.map((name) => [name, print]));

  return {
    start: async (script) => stringify(await script(), spellOut),
    answer: (envelope) => waiting.shift()(envelope),
  };
};
