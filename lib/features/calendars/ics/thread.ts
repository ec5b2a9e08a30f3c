import { parentPort, workerData } from "node:worker_threads";
import { messageOf } from "../../../model/errors";
import { readIcs } from "./read-ics";
import type { IcsAnswer } from "./read-upload";

function answer({ text, now }: { text: string; now: Date }): IcsAnswer {
  try {
    return { reading: readIcs(text, now) };
  } catch (error) {
    return { refusal: messageOf(error) };
  }
}

parentPort?.postMessage(answer(workerData));
