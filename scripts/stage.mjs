import { spawnSync } from "node:child_process";

/** Prints a line for a stage of the setup, runs it, and returns whether it succeeded. Only a failure shows its output. */
export function runStage(title, command, args, options) {
  console.log(title);
  const { status, signal, error, stdout, stderr } = spawnSync(command, args, {
    ...options,
    stdio: ["ignore", "pipe", "pipe"],
    encoding: "utf8",
    maxBuffer: Infinity,
  });
  if (status === 0) return true;
  const cause = error?.message ?? (signal ? `it was ended by ${signal}` : `it exited with ${status}`);
  console.error(`${stdout ?? ""}${stderr ?? ""}\nThat stage failed: ${cause}.`);
  return false;
}
