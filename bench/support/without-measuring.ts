// Signalbox has no setting that stops the measuring. So a benchmark's processes load this first, which takes the calls
// out of the worker's code as it is loaded. It needs Node 22.15 or later.
import * as modules from "node:module";

const CALLS =
  /^(\s*)(this\.parts\.times\.(?:starting|started|ended)\(|this\.checks\.afterJob\(|watchHttp\(\);)/gm;

type Loaded = { source?: unknown };
type Load = (url: string, context: object, next: (url: string, context: object) => Loaded) => Loaded;

(modules as unknown as { registerHooks(hooks: { load: Load }): void }).registerHooks({
  load(url, context, next) {
    const loaded = next(url, context);
    if (!url.includes("/dist/") || process.env.MEASURING === "on") return loaded;
    return { ...loaded, source: String(loaded.source).replace(CALLS, "$1false && $2") };
  },
});
