import { createInterface } from "node:readline/promises";
import { SignalboxError } from "../../model/errors";
import { say } from "./output";

/** Shows what is about to happen, and throws unless `--yes` or a person at the terminal agrees. */
export async function confirm(preview: string, { yes }: { yes?: boolean }): Promise<void> {
  say(preview);
  if (yes) return;
  if (!process.stdin.isTTY) throw new SignalboxError("invalid", "Nothing was done. Add --yes to go ahead.");

  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.once("close", () => resolve(""));
    terminal.question("Go ahead? [y/N] ").then(resolve, () => resolve(""));
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new SignalboxError("invalid", "Nothing was done.");
}
