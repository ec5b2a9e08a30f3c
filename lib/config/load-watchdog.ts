// A thread of the loading process. It keeps running when the user's code spins on the main one.
import { Session } from "node:inspector";
import { workerData } from "node:worker_threads";

const { timeoutMs, parent } = workerData as { timeoutMs: number; parent: number };

setTimeout(() => {
  const session = new Session();
  session.connectToMainThread();
  // This interrupts the main thread, so the function sees the stack of whatever is running there.
  session.post("Runtime.evaluate", { expression: "signalboxOnDeadline()" });
}, timeoutMs);

setInterval(() => {
  if (process.ppid !== parent) process.kill(-process.pid, "SIGKILL");
}, 250);
