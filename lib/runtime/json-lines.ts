import type { Readable } from "node:stream";

/** Hands on each whole line of a stream as JSON. A last line that a kill cut short is dropped. */
export function readJsonLines<Message>(
  stream: Readable,
  onMessage: (message: Message) => void,
  onGarbage: (line: string) => void = (): void => {},
): void {
  let pending = "";
  stream.setEncoding("utf8").on("data", (chunk: string) => {
    let start = 0;
    for (let end = chunk.indexOf("\n"); end >= 0; end = chunk.indexOf("\n", start)) {
      const line = pending + chunk.slice(start, end);
      pending = "";
      start = end + 1;
      let message: unknown;
      try {
        message = JSON.parse(line);
      } catch {
        message = undefined;
      }
      if (typeof message === "object" && message !== null) onMessage(message as Message);
      else onGarbage(line);
    }
    pending += chunk.slice(start);
  });
}
