import type { Redactor } from "../../model/masking/redactor";

const PART_BYTES = 128 * 1024;
/** Put after a part, it is masked too if the part ends inside a secret's value. */
const MARK = ',"end of the part"';

const [QUOTE, BACKSLASH, COMMA, NEWLINE] = Buffer.from('"\\,\n');
const [OPENERS, CLOSERS] = [[...Buffer.from("[{")], [...Buffer.from("]}")]];

/** Finds where JSON, or lines of it, can be cut without parting a string, or a key from its value. */
class Cuts {
  private inString = false;
  private escaped = false;
  private depth = 0;

  /** The last such place in the next chunk, or -1. */
  lastIn(chunk: Uint8Array): number {
    let last = -1;
    for (let at = 0; at < chunk.length; at++) {
      const byte = chunk[at] ?? 0;
      if (this.escaped) this.escaped = false;
      else if (byte === QUOTE) this.inString = !this.inString;
      else if (this.inString) this.escaped = byte === BACKSLASH;
      else if (byte === COMMA || (byte === NEWLINE && this.depth === 0)) last = at;
      else if (OPENERS.includes(byte)) this.depth += 1;
      else if (CLOSERS.includes(byte)) this.depth -= 1;
    }
    return last;
  }
}

/** Undefined if the part ends inside a secret, whose rest the next part would show. */
function redactPart(part: Buffer, redactor: Redactor, mark: string): Buffer | undefined {
  const text = part.toString() + mark;
  const redacted = redactor.data(text);
  if (redacted === text) return part;
  return redacted.endsWith(mark) ? Buffer.from(redacted.slice(0, redacted.length - mark.length)) : undefined;
}

/** Redacts a JSON file a part at a time. A part grows only to hold one long string, or one secret's whole value. */
export async function* redactFile(
  chunks: AsyncIterable<Uint8Array>,
  redactor: Redactor,
): AsyncGenerator<Buffer> {
  const cuts = new Cuts();
  let held: Uint8Array[] = [];
  let [heldBytes, enoughBytes] = [0, PART_BYTES];
  for await (const chunk of chunks) {
    const cut = cuts.lastIn(chunk);
    heldBytes += chunk.length;
    if (cut >= 0 && heldBytes >= enoughBytes) {
      const part = redactPart(Buffer.concat([...held, chunk.subarray(0, cut)]), redactor, MARK);
      if (part) {
        yield part;
        [held, heldBytes, enoughBytes] = [[chunk.subarray(cut)], chunk.length - cut, PART_BYTES];
        continue;
      }
      enoughBytes = 2 * heldBytes;
    }
    held.push(chunk);
  }
  yield redactPart(Buffer.concat(held), redactor, "") ?? Buffer.alloc(0);
}
