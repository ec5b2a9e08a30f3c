import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { packageRoot } from "../../db/package-root";
import { BASE_PATH_GLOBAL } from "../model/api/url";
import type { Service } from "../runtime/service";
import type { RenderPage } from "../server/http/request-listener";
import { servePrefixed } from "./prefix-pages";
import { asPage, keepFaultsFatal } from "./uncaught-faults";

export interface Pages extends Service {
  render: RenderPage;
}

const UNBUILT: Pages = {
  async render(_request, response): Promise<void> {
    response.writeHead(503, { "content-type": "text/plain; charset=utf-8" });
    response.end("The console's pages have not been built: run npm run build. The API works without them.\n");
  },
  async stop(): Promise<void> {},
};

/** Next says how long its config took to load, and no option turns that off. */
async function withoutTimingLine(prepare: () => Promise<void>): Promise<void> {
  const { log } = console;
  console.log = (...parts: unknown[]): void => {
    if (!/Running next\.config\S* took/.test(parts.join(" "))) log(...parts);
  };
  try {
    await prepare();
  } finally {
    console.log = log;
  }
}

/** The prebuilt Next application. */
export async function openPages(basePath: string): Promise<Pages> {
  const dir = packageRoot();
  if (!existsSync(join(dir, ".next", "BUILD_ID"))) return UNBUILT;

  process.env.NEXT_TELEMETRY_DISABLED = "1";
  Object.assign(globalThis, { [BASE_PATH_GLOBAL]: basePath });
  keepFaultsFatal();
  const { default: next } = await import("next");
  // Next answers upgrade requests on whichever server it is given, past our guard. This one never listens.
  const app = next({ dev: false, dir, quiet: true, httpServer: createServer() });
  await withoutTimingLine(() => app.prepare());
  const handle = app.getRequestHandler();
  return {
    render(request, response): Promise<void> {
      if (basePath) servePrefixed(request, response, basePath);
      return asPage(() => handle(request, response));
    },
    stop: () => app.close(),
  };
}
