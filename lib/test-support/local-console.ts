import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { features } from "../features";
import { createLog } from "../runtime/logger";
import { openContext } from "../server/context";
import { createRequestListener, type RenderPage } from "../server/http/request-listener";
import { loadRoutes } from "../server/routes";
import { createApiClient, type ApiClient } from "./api-client";
import { TEST_TOKEN } from "./cli";

export interface LocalConsole {
  url: string;
  token: string;
  /** As the admin. */
  api: ApiClient;
  stop(): Promise<void>;
}

/** A console in the test's own process, which starts in milliseconds. Without `renderPage`, every page that it admits is blank. */
export async function startLocalConsole(
  databaseUrl: string,
  env: NodeJS.Dict<string> = {},
  renderPage: RenderPage = async (_request, out) => void out.end(),
): Promise<LocalConsole> {
  const context = await openContext({
    databaseUrl,
    features,
    token: TEST_TOKEN,
    env,
    log: createLog("console"),
  });
  const server = createServer(createRequestListener(context, await loadRoutes(features), renderPage));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    token: TEST_TOKEN,
    api: createApiClient(url, TEST_TOKEN),
    async stop(): Promise<void> {
      server.close().closeAllConnections();
      await context.stop();
    },
  };
}
