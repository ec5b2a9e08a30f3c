import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { SignalboxError } from "../../model/errors";

/** Asks twice at a terminal, without echo, or takes the first line of standard input. Never an argument: `ps` shows those. */
export async function readPassword(): Promise<string> {
  const terminal = Boolean(process.stdin.isTTY);
  const silent = new Writable({ write: (_chunk, _encoding, done): void => done() });
  const reader = createInterface({ input: process.stdin, output: silent, terminal, historySize: 0 });
  const lines = reader[Symbol.asyncIterator]();

  async function ask(prompt: string): Promise<string> {
    if (terminal) process.stderr.write(prompt);
    const line = await lines.next();
    if (terminal) process.stderr.write("\n");
    if (!line.done) return line.value;
    throw new SignalboxError("invalid", "No password was given. Type it at the prompt, or pipe it in.");
  }

  try {
    const password = await ask("Password: ");
    if (terminal && password !== (await ask("Repeat it: "))) {
      throw new SignalboxError("invalid", "The two passwords differ, so nothing was done.");
    }
    return password;
  } finally {
    reader.close();
  }
}
