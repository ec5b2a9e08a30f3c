// The few pieces of PostgreSQL's wire protocol that sharing one backend needs. A message is a type byte, a
// length that counts itself, and a body.

const HEAD = 5;

export const typeOf = (message: Buffer): string => String.fromCharCode(message[0] ?? 0);
export const bodyOf = (message: Buffer): Buffer => message.subarray(HEAD);

export function int32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeInt32BE(value);
  return bytes;
}

/** Strings get the NUL that ends them. */
export function message(type: string, ...parts: (string | Buffer)[]): Buffer {
  const body = Buffer.concat(
    parts.map((part) => (typeof part === "string" ? Buffer.from(`${part}\0`) : part)),
  );
  return Buffer.concat([Buffer.from(type), int32(body.length + 4), body]);
}

export function fatal(code: string, text: string): Buffer {
  return message("E", "SFATAL", "VFATAL", `C${code}`, `M${text}`, "");
}

/** The size of the message that `bytes` starts with, once its head is there. */
export function sizeOfFirst(bytes: Buffer): number | undefined {
  return bytes.length < HEAD ? undefined : 1 + bytes.readUInt32BE(1);
}

/** The whole messages in `bytes`, and the start of the next. */
export function split(bytes: Buffer): { messages: Buffer[]; rest: Buffer } {
  const messages: Buffer[] = [];
  let rest = bytes;
  for (let size = sizeOfFirst(rest); size !== undefined && size <= rest.length; size = sizeOfFirst(rest)) {
    if (size < HEAD) throw new Error("a message is shorter than its own head");
    messages.push(rest.subarray(0, size));
    rest = rest.subarray(size);
  }
  return { messages, rest };
}

/** The NUL-terminated string at `offset`, and the offset past it. */
export function stringAt(body: Buffer, offset: number): [text: string, next: number] {
  const end = body.indexOf(0, offset);
  if (end < 0) throw new Error("a string has no end");
  return [body.toString("utf8", offset, end), end + 1];
}

/** The first column of a DataRow. */
export function firstColumn(row: Buffer): string {
  return bodyOf(row).toString("utf8", 6, 6 + Math.max(0, bodyOf(row).readInt32BE(2)));
}
