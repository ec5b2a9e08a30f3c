import { once } from "node:events";
import type { AddressInfo, Server } from "node:net";
import { errorCode } from "../../../db/faults";
import { messageOf, SignalboxError } from "../../model/errors";

export function listenError(error: unknown, host: string, port: number, flag = "--port"): SignalboxError {
  return new SignalboxError(
    "unavailable",
    errorCode(error) === "EADDRINUSE"
      ? `Port ${port} on ${host} is already in use. Stop what holds it, or choose another with ${flag}.`
      : `Cannot listen on port ${port} of ${host}: ${messageOf(error)}. Check --host and ${flag}.`,
  );
}

function hostInUrl(host: string): string {
  if (host === "0.0.0.0" || host === "::") return "localhost";
  return host.includes(":") ? `[${host}]` : host;
}

/** Returns the server's URL, with no slash at the end. */
export async function listen(server: Server, host: string, port: number, flag?: string): Promise<string> {
  try {
    await once(server.listen(port, host), "listening");
    return `http://${hostInUrl(host)}:${(server.address() as AddressInfo).port}`;
  } catch (error) {
    throw listenError(error, host, port, flag);
  }
}
