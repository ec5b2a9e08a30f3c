import { createApiClient, type ApiClient } from "./api-client";
import type { LocalConsole } from "./local-console";

const PASSWORD = "a long enough password";

/** Adds a user with the role analyst, and returns a client that is signed in as them. */
export async function addAnalyst({ url, api }: LocalConsole, name: string): Promise<ApiClient> {
  await api.post("/users", { name, role: "analyst", password: PASSWORD });
  const { headers } = await createApiClient(url).request("POST", "/session", { name, password: PASSWORD });
  const cookie = headers
    .getSetCookie()
    .map((each) => each.split(";")[0])
    .join("; ");
  return createApiClient(url, undefined, { cookie });
}

export async function addAnalystToken({ url, api }: LocalConsole, name: string): Promise<ApiClient> {
  return createApiClient(url, (await api.post("/tokens", { name, role: "analyst" })).token);
}
