import type { CommandLine } from "../../cli/toolkit/command";
import { confirm } from "../../cli/toolkit/confirm";
import type { ReleasePreview } from "./model";
import type { routes } from "./routes";

function previewLines({ held, effects }: ReleasePreview): string[] {
  return held
    ? [`Held: ${held.reason}`, ...effects.map((effect) => `- ${effect}`)]
    : ["The engine is not held."];
}

export function commands(cli: CommandLine): void {
  const engine = cli.group<typeof routes>("engine");
  engine("release", "let a held database, such as a restored dump, start its jobs and deliveries")
    .option("--environment <name>", "the database's name from now on; by default that of the held nodes")
    .option("--dry-run", "only say what would happen")
    .option("--yes", "do not ask first")
    .json("print JSON")
    .run(async ({ call, printReply }, flags: { environment?: string; dryRun?: boolean; yes?: boolean }) => {
      const preview = await call("GET /engine/release", { query: { environment: flags.environment } });
      if (flags.dryRun) return printReply(preview, previewLines);
      // A script that runs this has made its choice. A person gets the chance to read the preview.
      if (preview.held)
        await confirm(previewLines(preview).join("\n"), { yes: flags.yes || !process.stdin.isTTY });
      const body = { environment: preview.environment.after ?? undefined };
      printReply(await call("POST /engine/release", { body }), ({ message }) => [message]);
    });
}
