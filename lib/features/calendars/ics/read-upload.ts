import { SignalboxError } from "../../../model/errors";
import { inThread } from "../../../runtime/in-thread";
import type { IcsReading } from "../model/calendar";

export type IcsAnswer = { reading: IcsReading } | { refusal: string };

const LIMITS = { heapMb: 512, withinMs: 60_000 };

/** `readIcs` in a thread, since one rule can keep it busy for seconds. */
export async function readUpload(bytes: Uint8Array, now: Date): Promise<IcsReading> {
  const text = new TextDecoder().decode(bytes);
  const answer = await inThread<IcsAnswer>("read-ics.js", { text, now }, LIMITS);
  if (answer && "reading" in answer) return answer.reading;
  throw new SignalboxError("invalid", answer?.refusal ?? "The file is too large to read.");
}
