import { once } from "node:events";
import { connect, type Socket } from "node:net";

const CANCEL_BYTES = 16;
const CANCEL_CODE = 80_877_102;

interface SocketOptions {
  path?: string | false;
  /** In seconds. */
  connect_timeout?: number;
}

function isCancel(data: unknown): data is Uint8Array {
  return (
    data instanceof Uint8Array &&
    data.length === CANCEL_BYTES &&
    Buffer.from(data).readInt32BE(4) === CANCEL_CODE
  );
}

/**
 * The driver's socket behind a pooler. The driver closes its side as it sends a request to cancel a query, on which
 * PgBouncer 1.18 can crash. This one leaves the closing to the pooler, as libpq does. Under TLS it has no say.
 */
export async function poolerSocket(
  { path, connect_timeout }: SocketOptions,
  host: string,
  port: number,
): Promise<Socket> {
  const socket = path ? connect(path) : connect({ host, port, noDelay: true });
  // The driver cannot end an attempt that it did not make. It gives up first, with an error of its own.
  const timer = connect_timeout
    ? setTimeout(() => socket.destroy(new Error("Gave up connecting")), 2000 * connect_timeout).unref()
    : undefined;
  await once(socket, "connect").finally(() => clearTimeout(timer));
  const end = socket.end.bind(socket) as (data?: unknown) => Socket;
  return Object.assign(socket, {
    end: (data?: unknown) => (isCancel(data) ? (socket.write(data), socket) : end(data)),
  });
}
