import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";

/** Listens for a moment and returns the port, or throws what a real server would meet. */
export async function tryPort(host: string, port: number): Promise<number> {
  const server = createServer((socket) => socket.destroy());
  await once(server.listen(port, host), "listening");
  const address = server.address() as AddressInfo;
  await once(server.close(), "close");
  return address.port;
}

/** A port that is free on loopback now: the preferred one if possible. */
export function freePort(preferred = 0): Promise<number> {
  return tryPort("127.0.0.1", preferred).catch(() => tryPort("127.0.0.1", 0));
}
