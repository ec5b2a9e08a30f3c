import type { ReleasePreview, ReleaseReceipt } from "../../features/hold/model";
import { confirm } from "../confirm";
import { withApi, type ApiFlags } from "../local-api";
import { printReply } from "../print";

interface Flags extends ApiFlags {
  environment?: string;
  dryRun?: boolean;
  yes?: boolean;
}

function previewLines({ held, effects }: ReleasePreview): string[] {
  return held
    ? [`Held: ${held.reason}`, ...effects.map((effect) => `- ${effect}`)]
    : ["The engine is not held."];
}

export function release(flags: Flags): Promise<void> {
  return withApi(flags, async (api) => {
    const query = { environment: flags.environment };
    const preview = await api.call<ReleasePreview>("GET /engine/release", { query });
    if (flags.dryRun) return printReply(flags, preview, previewLines);
    // A script that runs this has made its choice. A person gets the chance to read the preview.
    if (preview.held)
      await confirm(previewLines(preview).join("\n"), { yes: flags.yes || !process.stdin.isTTY });
    const body = { environment: preview.environment.after ?? undefined };
    const receipt = await api.call<ReleaseReceipt>("POST /engine/release", { body });
    printReply(flags, receipt, ({ message }) => [message]);
  });
}
