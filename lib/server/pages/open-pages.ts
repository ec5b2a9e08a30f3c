import type Next from "next";
import type * as NextConfig from "next/dist/server/config";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { packageRoot } from "../../../db/package-root";
import { BASE_PATH_GLOBAL } from "../../model/api/url";
import type { Service } from "../../runtime/service";
import type { RenderPage } from "../http/request-listener";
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

/**
 * Next would compile next.config.ts, or else find the config of the application that has installed us. So it is given
 * the one that the build stored, as its own standalone server is, and keeps that in its cache.
 */
async function loadBuiltConfig(dir: string, requireBuilt: NodeJS.Require): Promise<void> {
  const { config } = JSON.parse(readFileSync(join(dir, ".next", "required-server-files.json"), "utf8"));
  const nextConfig = requireBuilt("next/dist/server/config") as typeof NextConfig;
  process.env.__NEXT_PRIVATE_STANDALONE_CONFIG = JSON.stringify({ ...config, output: undefined });
  // A task that runs Next for its own ends must not inherit it.
  await nextConfig
    .default("phase-production-server", dir)
    .finally(() => delete process.env.__NEXT_PRIVATE_STANDALONE_CONFIG);
}

/** The prebuilt Next application. */
export async function openPages(basePath: string): Promise<Pages> {
  const dir = packageRoot();
  if (!existsSync(join(dir, ".next", "BUILD_ID"))) return UNBUILT;

  process.env.NEXT_TELEMETRY_DISABLED = "1";
  Object.assign(globalThis, { [BASE_PATH_GLOBAL]: basePath });
  keepFaultsFatal();
  // The build keeps its own copy of Next beside the pages.
  const requireBuilt = createRequire(join(dir, ".next", "package.json"));
  const next = requireBuilt("next") as typeof Next;
  // Next answers upgrade requests on whichever server it is given, past our guard. This one never listens.
  const app = next({ dev: false, dir, quiet: true, httpServer: createServer() });
  await loadBuiltConfig(dir, requireBuilt);
  await app.prepare();
  const handle = app.getRequestHandler();
  return {
    render(request, response): Promise<void> {
      if (basePath) servePrefixed(request, response, basePath);
      return asPage(() => handle(request, response));
    },
    stop: () => app.close(),
  };
}
