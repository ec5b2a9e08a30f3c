import { parentPort, workerData } from "node:worker_threads";
import { readSheet } from "./read-sheet";

parentPort?.postMessage(await readSheet(workerData));
