import { afterAll } from "vitest";
import { stopProcesses } from "./processes";

// Registered before the test file's own hooks, so it runs after them.
afterAll(async () => {
  const leaked = await stopProcesses();
  if (leaked.length) throw new Error(`This file left processes running:\n${leaked.join("\n")}`);
});
